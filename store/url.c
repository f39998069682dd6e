#include "store/url.h"

#include <ctype.h>

#include "base/scan.h"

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
    uint64_t byte;

    if (text.data[index] != '%' || index + 2 >= text.size)
        return 0;
    return scan_number((Slice){text.data + index + 1, 2}, 16, &byte) ? (char)byte : (char)0;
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

bool url_query_value(const char *query, const char *name, Buffer *out)
{
    for (Slice rest = slice_of(query); rest.size;) {
        Slice parameter = scan_until(&rest, '&');
        if (slice_is(scan_until(&parameter, '='), name)) {
            decode(parameter, ' ', out);
            return true;
        }
    }
    return false;
}

const char *url_after_scheme(const char *url)
{
    const char *separator = strstr(url, "://");

    return separator ? separator + strlen("://") : url;
}

bool url_is_https(const char *url)
{
    Slice rest = slice_of(url);

    return scan_skip_caseless(&rest, "https:");
}

char *url_without_secrets(const char *url)
{
    const char *rest = url_after_scheme(url);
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
