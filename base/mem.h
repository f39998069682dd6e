/* base/mem.h: allocation that aborts on failure. Bound every size read from a chain first. */
#pragma once

#include <stddef.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MIB ((size_t)1 << 20)

/* Returns what a library allocated, or ends the process if that is NULL. */
void *mem_checked(void *memory) __attribute__((returns_nonnull));

/* Zeroed. Release all of these with free(). */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *mem_strdup(const char *text) __attribute__((returns_nonnull));
char *mem_strndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *mem_printf(const char *fmt, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Hands back to the system the whole pages within a part of a large allocation. That part may hold
 * anything afterwards; it can still be written to, and is freed with the rest. */
void mem_discard(const void *part, size_t size);

/* Makes room for item number count in an array that only this function has grown. */
void *mem_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Appends to such an array. */
#define ARRAY_PUSH(items, count, ...)                                    \
    ((items) = mem_grow((items), (count), sizeof(__typeof__(*(items)))), \
     (items)[(count)] = (__VA_ARGS__), (void)(count)++)
