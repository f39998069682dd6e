#include "store/url.h"

#include <ctype.h>
#include <stdlib.h>

static void encode(const char *text, const char *kept, Buffer *out)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if ((*c < 0x80 && isalnum(*c)) || strchr(kept, *c))
            buffer_putc(out, (char)*c);
        else
            buffer_printf(out, "%%%02X", *c);
    }
}

void url_encode(const char *text, Buffer *out)
{
    encode(text, "-._~", out);
}

void url_encode_path(const char *text, Buffer *out)
{
    encode(text, "-._~/", out);
}

/* The byte that an escape at index stands for, or 0. */
static char escape_at(Slice text, size_t index)
{
    if (text.data[index] != '%' || index + 2 >= text.size)
        return 0;
    char digits[3] = {text.data[index + 1], text.data[index + 2], '\0'};
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        return 0;
    return (char)strtol(digits, NULL, 16);
}

static void decode(Slice text, char plus, Buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        char escaped = escape_at(text, i);
        if (escaped) {
            buffer_putc(out, escaped);
            i += 2;
        } else if (text.data[i] == '+') {
            buffer_putc(out, plus);
        } else {
            buffer_putc(out, text.data[i]);
        }
    }
}

void url_decode(Slice text, Buffer *out)
{
    decode(text, '+', out);
}

void url_decode_form(Slice text, Buffer *out)
{
    decode(text, ' ', out);
}

bool url_query_value(const char *query, const char *name, Buffer *out)
{
    while (*query) {
        size_t size = strcspn(query, "&");
        size_t name_size = strcspn(query, "&=");
        if (slice_is((Slice){query, name_size}, name)) {
            if (name_size < size)
                url_decode_form((Slice){query + name_size + 1, size - name_size - 1}, out);
            return true;
        }
        query += size + (query[size] == '&');
    }
    return false;
}

char *url_without_secrets(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *rest = scheme_end ? scheme_end + 3 : url;
    Buffer clean = {0};

    buffer_append(&clean, url, (size_t)(rest - url));
    /* People paste passwords that hold a bare slash, so after "user:" any later @ ends one. */
    size_t authority_size = strcspn(rest, "/");
    const char *at =
        memrchr(rest, '@', memchr(rest, ':', authority_size) ? strlen(rest) : authority_size);
    const char *query = strchr(rest, '?');
    if (at && query && query < at) {
        /* Either side of the @ may be the secret. */
        buffer_puts(&clean, "...");
        return buffer_take(&clean);
    }
    if (at)
        rest = at + 1;
    buffer_append(&clean, rest, strcspn(rest, "?"));
    return buffer_take(&clean);
}

bool url_is_word(const char *text)
{
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c >= 0x80 || (!isalnum((unsigned char)*c) && !strchr("-._", *c)))
            return false;
    return *text != '\0';
}
