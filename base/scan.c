#include "base/scan.h"

Slice scan_until(Slice *text, char separator)
{
    const char *found = text->size ? memchr(text->data, separator, text->size) : NULL;
    Slice piece = *text;

    if (!found) {
        text->size = 0;
        return piece;
    }
    piece.size = (size_t)(found - text->data);
    *text = (Slice){found + 1, text->size - piece.size - 1};
    return piece;
}

bool scan_skip_caseless(Slice *text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (text->size < size || !slice_is_caseless((Slice){text->data, size}, prefix))
        return false;
    *text = slice_from(*text, size);
    return true;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Slice scan_trim_end(Slice text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

Slice scan_trim(Slice text)
{
    while (text.size && is_blank(text.data[0]))
        text = slice_from(text, 1);
    return scan_trim_end(text);
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
        return (unsigned)((c | 0x20) - 'a' + 10);
    return 16;
}

bool scan_number(Slice text, unsigned base, uint64_t *out)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = digit_value(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *out = value;
    return text.size > 0;
}

bool scan_integer(Slice text, int64_t *out)
{
    bool negative = scan_skip(&text, "-");
    uint64_t magnitude;

    if (!negative)
        scan_skip(&text, "+");
    if (!scan_number(text, 10, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}
