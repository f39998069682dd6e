#include "store/escape.h"

#include <stdlib.h>

#include "base/text.h"

static bool is_escaped(const char *key, size_t index, KeyEscape kind)
{
    unsigned char c = (unsigned char)key[index];

    if (kind == ESCAPE_NONE)
        return false;
    if (c == '/')
        return index >= 2 && key[index - 1] == '.' && key[index - 2] == '.';
    if (kind == ESCAPE_GCS)
        return c == '\n' || c == '\r';
    return c < ' ' || (kind == ESCAPE_AZURE && strchr("\"#%?\\\x7f", c));
}

void escape_key(const char *key, KeyEscape kind, Buffer *out)
{
    for (size_t i = 0; key[i]; i++) {
        if (is_escaped(key, i, kind))
            buffer_printf(out, "__0x%x__", (unsigned)key[i]);
        else
            buffer_putc(out, key[i]);
    }
}

/* Azure's set includes the others'. */
size_t escape_plain_size(const char *key)
{
    size_t size = 0;

    while (key[size] && !is_escaped(key, size, ESCAPE_AZURE))
        size++;
    return size;
}

void escape_undo(char *key)
{
    size_t size = 0;

    for (const char *next = key; *next; size++) {
        char *end = NULL;
        unsigned long code = text_starts_with(next, "__0x") ? strtoul(next + 4, &end, 16) : 0;
        char first = *next;

        key[size] = (char)code;
        if (code > 0 && code < 0x80 && text_starts_with(end, "__") &&
            is_escaped(key, size, ESCAPE_AZURE)) {
            next = end + 2;
        } else {
            key[size] = first;
            next++;
        }
    }
    key[size] = '\0';
}
