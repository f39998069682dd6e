#include "base/utf8.h"

#include <utf8proc.h>

#include "base/scan.h"

size_t utf8_char_size(Slice text)
{
    utf8proc_int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text.data,
                                             (utf8proc_ssize_t)text.size, &character);

    return size > 0 ? (size_t)size : 0;
}

/* The same for the character at offset. Most text is ASCII, which is not worth a call. */
static size_t size_at(Slice text, size_t offset)
{
    return (unsigned char)text.data[offset] < 0x80 ? 1 : utf8_char_size(slice_from(text, offset));
}

static size_t next_offset(Slice text, size_t offset)
{
    size_t size = size_at(text, offset);

    return offset + (size ? size : 1);
}

bool utf8_is_valid(Slice text)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        size = size_at(text, at);
        if (size == 0)
            return false;
    }
    return true;
}

bool utf8_is_ascii(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > 0x7f)
            return false;
    return true;
}

size_t utf8_count(Slice text)
{
    size_t count = 0;

    for (size_t at = 0; at < text.size; at = next_offset(text, at))
        count++;
    return count;
}

size_t utf8_offset(Slice text, size_t count)
{
    size_t at = 0;

    for (; count > 0 && at < text.size; count--)
        at = next_offset(text, at);
    return at;
}

Slice utf8_cut(Slice text, size_t limit_bytes)
{
    size_t at = 0;

    if (text.size <= limit_bytes)
        return text;
    while (next_offset(text, at) <= limit_bytes)
        at = next_offset(text, at);
    return (Slice){text.data, at};
}
