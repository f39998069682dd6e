#include "base/buffer.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"

char *buffer_reserve(Buffer *buffer, size_t extra)
{
    size_t needed = buffer->size + extra + 1;

    if (!buffer->data || needed > buffer->capacity) {
        size_t grown = buffer->capacity + buffer->capacity / 2 + 64;
        buffer->capacity = needed > grown ? needed : grown;
        buffer->data = mem_resize(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->size] = '\0';
    }
    return buffer->data + buffer->size;
}

void buffer_advance(Buffer *buffer, size_t size)
{
    assert(size < buffer->capacity - buffer->size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    char *end = buffer_reserve(buffer, size);

    if (size)
        memcpy(end, data, size);
    buffer_advance(buffer, size);
}

void buffer_puts(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_putc(Buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer_advance(buffer, 1);
}

void buffer_vprintf(Buffer *buffer, const char *fmt, va_list args)
{
    va_list measured;

    va_copy(measured, args);
    size_t size = (size_t)vsnprintf(NULL, 0, fmt, measured);
    va_end(measured);
    vsnprintf(buffer_reserve(buffer, size), size + 1, fmt, args);
    buffer_advance(buffer, size);
}

void buffer_printf(Buffer *buffer, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(buffer, fmt, args);
    va_end(args);
}

void buffer_truncate(Buffer *buffer, size_t size)
{
    assert(size == 0 || size < buffer->capacity);
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

Slice buffer_slice(const Buffer *buffer)
{
    return (Slice){buffer_text(buffer), buffer->size};
}

char *buffer_take(Buffer *buffer)
{
    char *text = buffer->data ? buffer->data : mem_strdup("");

    *buffer = (Buffer){0};
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_wipe(Buffer *buffer)
{
    if (buffer->data)
        explicit_bzero(buffer->data, buffer->capacity);
    buffer_free(buffer);
}
