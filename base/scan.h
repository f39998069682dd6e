/* base/scan.h: takes a Slice apart. Nothing is copied. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Takes what comes before separator, or all that is left, and passes over the separator. */
Slice scan_until(Slice *text, char separator);
/* text less the spaces, tabs and line ends at its end. */
Slice scan_trim_end(Slice text);
/* The same at both ends. */
Slice scan_trim(Slice text);
/* All of text as an unsigned number in base 10 or 16. False if it is empty or does not fit. */
bool scan_number(Slice text, unsigned base, uint64_t *out);
/* The same for a decimal number, which may have a sign. */
bool scan_integer(Slice text, int64_t *out);

static inline Slice slice_from(Slice text, size_t offset)
{
    return (Slice){text.data + offset, text.size - offset};
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Passes over prefix if it is there. */
static inline bool scan_skip(Slice *text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (text->size == 0 || text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = (Slice){text->data + size, text->size - size};
    return true;
}

/* The same, whatever the case of its ASCII letters. */
bool scan_skip_caseless(Slice *text, const char *prefix);

/* Passes the digits that text starts with, and returns them. */
static inline Slice scan_digits(Slice *text)
{
    Slice digits = {text->data, 0};

    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = slice_from(*text, digits.size);
    return digits;
}
