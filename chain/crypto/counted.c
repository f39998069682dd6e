#include "chain/crypto/counted.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

void counted_bytes(Buffer *out, Slice item)
{
    buffer_printf(out, "%zu:", item.size);
    buffer_append(out, item.data, item.size);
    buffer_putc(out, '\n');
}

void counted_number(Buffer *out, int64_t item)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, item);
    counted_bytes(out, slice_of(text));
}

void counted_hex(Buffer *out, Slice item)
{
    buffer_printf(out, "%zu:", 2 * item.size);
    text_hex_encode(item, out);
    buffer_putc(out, '\n');
}

void counted_list(Buffer *out, const char *const *items)
{
    for (; *items; items++)
        counted_bytes(out, slice_of(*items));
}
