/* chain/chunk/slices.h: reading a slice from the front. */
#pragma once

#include "base/buffer.h"

static inline Slice slice_from(Slice text, size_t offset)
{
    return (Slice){text.data + offset, text.size - offset};
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Passes prefix, if text starts with it. */
static inline bool slice_take(Slice *text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = slice_from(*text, size);
    return true;
}

/* Passes the digits that text starts with, and returns them. */
static inline Slice slice_take_digits(Slice *text)
{
    Slice digits = {text->data, 0};

    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = slice_from(*text, digits.size);
    return digits;
}
