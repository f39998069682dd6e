#include "base/utf8.h"

#include "base/scan.h"
#include "base/text.h"

/* 10xxxxxx */
static bool continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

bool utf8_is_valid(Slice text)
{
    for (size_t i = 0, size; i < text.size; i += size) {
        size = (unsigned char)text.data[i] < 0x80 ? 1 : text_utf8_char(slice_from(text, i));
        if (size == 0)
            return false;
    }
    return true;
}

/* Takes off the bytes that continue a character, eight at a time. */
size_t utf8_count(Slice text)
{
    const uint64_t ones = UINT64_MAX / 255; /* the lowest bit of each byte */
    size_t count = text.size, i = 0;

    for (uint64_t word; i + sizeof word <= text.size; i += sizeof word) {
        memcpy(&word, text.data + i, sizeof word);
        uint64_t continuing = word >> 7 & ~word >> 6 & ones;
        count -= continuing * ones >> 56; /* the product sums the bytes in its highest */
    }
    for (; i < text.size; i++)
        count -= continues(text.data[i]);
    return count;
}

size_t utf8_offset(Slice text, size_t count)
{
    size_t at = 0;

    for (; at < text.size; at++)
        if (!continues(text.data[at]) && count-- == 0)
            break;
    return at;
}

Slice utf8_cut(Slice text, size_t limit_bytes)
{
    if (text.size <= limit_bytes)
        return text;
    text.size = limit_bytes;
    while (text.size > 0 && continues(text.data[text.size]))
        text.size--;
    return text;
}

bool utf8_is_ascii(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > 0x7f)
            return false;
    return true;
}
