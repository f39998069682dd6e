#include "store/url.h"

#include <ctype.h>
#include <stdlib.h>

#include <curl/curl.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"

static const char *part_of(CURLU *parsed, CURLUPart which, Arena *arena)
{
    char *text = NULL;

    curl_url_get(parsed, which, &text, 0);
    const char *kept = arena_strdup(arena, text ? text : "");
    curl_free(text);
    return kept;
}

bool url_parse(const char *text, Arena *arena, Url *out)
{
    CURLU *parsed = curl_url();
    const char *authority = url_after_scheme(text);
    const char *path = authority + strcspn(authority, "/?");
    Buffer escaped = {0};

    buffer_append(&escaped, text, (size_t)(path - text));
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        buffer_printf(&escaped, *c <= ' ' || *c == 0x7f || *c == '#' ? "%%%02X" : "%c", *c);
    /* libcurl would pass over a third slash, and take the path for the host. */
    bool ok = authority != text && path != authority &&
              curl_url_set(parsed, CURLUPART_URL, buffer_text(&escaped),
                           CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS) == CURLUE_OK;
    const char *port = part_of(parsed, CURLUPART_PORT, arena);
    const char *zone = part_of(parsed, CURLUPART_ZONEID, arena);

    *out = (Url){.scheme = part_of(parsed, CURLUPART_SCHEME, arena),
                 .host = part_of(parsed, CURLUPART_HOST, arena),
                 .port = *port ? (int)strtol(port, NULL, 10) : -1,
                 .path = part_of(parsed, CURLUPART_PATH, arena),
                 .query = part_of(parsed, CURLUPART_QUERY, arena)};
    if (*out->host == '[')
        out->host = arena_printf(arena, "%.*s%s%s", (int)strlen(out->host) - 2, out->host + 1,
                                 *zone ? "%" : "", zone);
    buffer_free(&escaped);
    curl_url_cleanup(parsed);
    return ok;
}

char *url_http_host(const char *url)
{
    Arena arena = {0};
    Url parts;
    bool ok = url_parse(url, &arena, &parts) &&
              (text_equal(parts.scheme, "http") || text_equal(parts.scheme, "https"));
    char *host = ok ? mem_strdup(parts.host) : NULL;

    arena_free(&arena);
    return host;
}

/* libcurl takes a size of 0 for a C string, and gives NULL only when it is out of memory. */
static void encode(Slice text, Buffer *out)
{
    char *encoded = curl_easy_escape(NULL, text.size ? text.data : "", (int)text.size);

    buffer_puts(out, mem_checked(encoded));
    curl_free(encoded);
}

void url_encode(const char *text, Buffer *out)
{
    encode(slice_of(text), out);
}

void url_encode_path(const char *text, Buffer *out)
{
    for (const char *slash; (slash = strchr(text, '/')); text = slash + 1) {
        encode((Slice){text, (size_t)(slash - text)}, out);
        buffer_putc(out, '/');
    }
    url_encode(text, out);
}

void url_add_parameter(Buffer *query, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(query, "%s%s=", query->size && !text_ends_with(query->data, "?") ? "&" : "",
                  name);
    url_encode(value, query);
}

void url_decode(Slice text, Buffer *out)
{
    char *encoded = mem_strndup(text.data, text.size);
    int size;
    char *decoded = mem_checked(curl_easy_unescape(NULL, encoded, 0, &size));

    for (int i = 0; i < size; i++) {
        if (decoded[i])
            buffer_putc(out, decoded[i]);
        else
            buffer_puts(out, "%00");
    }
    curl_free(decoded);
    free(encoded);
}

bool url_query_value(const char *query, const char *name, Buffer *out)
{
    for (Slice rest = slice_of(query); rest.size;) {
        Slice parameter = scan_until(&rest, '&');
        if (!slice_is(scan_until(&parameter, '='), name))
            continue;
        char *value = mem_strndup(parameter.data, parameter.size);
        for (char *plus = value; (plus = strchr(plus, '+'));)
            *plus = ' ';
        url_decode(slice_of(value), out);
        free(value);
        return true;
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
