/* base/buffer.h: borrowed bytes (Slice) and owned, growing bytes (Buffer). */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *data;
    size_t size;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

static inline bool slice_equal(Slice a, Slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(Slice slice, const char *text)
{
    return slice_equal(slice, slice_of(text));
}

/* Whatever the case of its ASCII letters. */
static inline bool slice_is_caseless(Slice slice, const char *text)
{
    return slice.size == strlen(text) &&
           (slice.size == 0 || strncasecmp(slice.data, text, slice.size) == 0);
}

/* A zeroed Buffer is empty and ready. Every function here leaves a NUL after the last byte. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

/* Makes room for extra bytes and returns where they go; buffer_advance then counts them. */
char *buffer_reserve(Buffer *buffer, size_t extra) __attribute__((returns_nonnull));
void buffer_advance(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_puts(Buffer *buffer, const char *text);
void buffer_putc(Buffer *buffer, char c);
void buffer_printf(Buffer *buffer, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(Buffer *buffer, const char *fmt, va_list args)
    __attribute__((format(printf, 2, 0)));
/* Keeps the first size bytes, and the memory. */
void buffer_truncate(Buffer *buffer, size_t size);
/* Never NULL. */
const char *buffer_text(const Buffer *buffer);
Slice buffer_slice(const Buffer *buffer);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take(Buffer *buffer);
void buffer_free(Buffer *buffer);
/* The same for one that holds a secret, which is overwritten first. */
void buffer_wipe(Buffer *buffer);
