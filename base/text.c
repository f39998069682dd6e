#include "base/text.h"

#include <inttypes.h>

#include <openssl/evp.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/utf8.h"

bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);

    return size >= suffix_size && text_equal(text + size - suffix_size, suffix);
}

void text_hex_write(Slice bytes, char *out)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = digits[(unsigned char)bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 15];
    }
}

void text_hex_encode(Slice bytes, Buffer *out)
{
    text_hex_write(bytes, buffer_reserve(out, bytes.size * 2));
    buffer_advance(out, bytes.size * 2);
}

bool text_hex_decode(Slice hex, Buffer *out)
{
    uint64_t byte;

    if (hex.size % 2)
        return false;
    for (size_t i = 0; i < hex.size; i += 2) {
        if (!scan_number((Slice){hex.data + i, 2}, 16, &byte))
            return false;
        buffer_putc(out, (char)byte);
    }
    return true;
}

void text_base64_encode(Slice bytes, Buffer *out)
{
    unsigned char *end = (unsigned char *)buffer_reserve(out, (bytes.size + 2) / 3 * 4);

    buffer_advance(
        out, (size_t)EVP_EncodeBlock(end, (const unsigned char *)bytes.data, (int)bytes.size));
}

void text_base64url_encode(Slice bytes, Buffer *out)
{
    size_t start = out->size;

    text_base64_encode(bytes, out);
    buffer_truncate(out, start + strcspn(out->data + start, "="));
    for (char *c = out->data + start; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
}

bool text_base64_decode_into(Slice base64, char *room, size_t *size)
{
    size_t padding = 0;

    *size = 0;
    if (base64.size % 4)
        return false;
    if (base64.size == 0)
        return true;
    while (padding < 2 && base64.data[base64.size - 1 - padding] == '=')
        padding++;
    /* OpenSSL takes '=' anywhere, and skips white space at either end. */
    bool ok = !memchr(base64.data, '=', base64.size - padding) &&
              EVP_DecodeBlock((unsigned char *)room, (const unsigned char *)base64.data,
                              (int)base64.size) == (int)(base64.size / 4 * 3);
    *size = ok ? base64.size / 4 * 3 - padding : 0;
    return ok;
}

bool text_base64_decode(Slice base64, Buffer *out)
{
    size_t size;
    bool ok = text_base64_decode_into(base64, buffer_reserve(out, base64.size / 4 * 3), &size);

    buffer_advance(out, size);
    return ok;
}

/* C0, DEL or C1. c is a valid character. */
static bool is_control(const unsigned char *c)
{
    return c[0] < 0x20 || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0);
}

void text_printable(Slice text, Buffer *out)
{
    for (size_t i = 0; i < text.size;) {
        const unsigned char *c = (const unsigned char *)text.data + i;
        size_t size = utf8_char_size((Slice){text.data + i, text.size - i});

        if (size == 0 || is_control(c)) {
            buffer_printf(out, "\\x%02x", c[0]);
            size = 1;
        } else {
            buffer_append(out, c, size);
        }
        i += size;
    }
}

size_t text_fold_at(const char *text, size_t room)
{
    if (strlen(text) <= room)
        return strlen(text);
    const char *space = memrchr(text, ' ', room + 1);
    return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void text_quote(Slice text, char quote, Buffer *out)
{
    buffer_putc(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote)
            buffer_putc(out, quote);
        buffer_putc(out, text.data[i]);
    }
    buffer_putc(out, quote);
}

void text_byte_size(uint64_t size_bytes, Buffer *out)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)size_bytes / 1024;
    size_t unit = 0;

    if (size_bytes < 1024) {
        buffer_printf(out, "%" PRIu64 " B", size_bytes);
        return;
    }
    for (; size >= 1024 && unit + 1 < ARRAY_LEN(units); unit++)
        size /= 1024;
    buffer_printf(out, "%.*f %s", size < 10 ? 1 : 0, size, units[unit]);
}
