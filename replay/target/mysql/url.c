#include "replay/target/mysql/url.h"

#include <strings.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/url.h"

#define FORM_HINT \
    "write mysql://user:password@host:port/database, with %XX for any of @ : / ? % in a part"

enum { DEFAULT_PORT = 3306, PORT_LIMIT = 65535 };

static bool malformed(const char *what, Error *err)
{
    return FAIL(err, ERROR_USAGE, FORM_HINT, "the MySQL URL %s", what);
}

/* Takes what comes before any of stops, and decodes it. An empty part is NULL. */
static const char *take(const char **at, const char *stops, Arena *arena)
{
    Slice part = {*at, strcspn(*at, stops)};
    Buffer text = {0};

    *at += part.size;
    url_decode(part, &text);
    return part.size ? arena_take(arena, &text) : NULL;
}

static bool skip(const char **at, char c)
{
    bool found = **at == c;

    *at += found;
    return found;
}

static bool parse_address(const char **at, Arena *arena, MydbUrl *out, Error *err)
{
    bool bracketed = skip(at, '[');
    uint64_t number = DEFAULT_PORT;

    out->host = take(at, bracketed ? "]" : ":/?", arena);
    if (bracketed && !skip(at, ']'))
        return malformed("has a [ with no ]", err);
    const char *port = skip(at, ':') ? take(at, "/?", arena) : NULL;
    if (port && (!scan_number(slice_of(port), 10, &number) || number < 1 || number > PORT_LIMIT))
        return malformed("has a port that is not a number from 1 to 65535", err);
    out->port = (unsigned)number;
    return true;
}

static bool parse_tls(const char *value, MydbUrl *out, Error *err)
{
    static const struct {
        const char *name;
        int tls;
    } modes[] = {
        {"disabled", TLS_DISABLED},    {"false", TLS_DISABLED},
        {"preferred", TLS_PREFERRED},  {"required", TLS_REQUIRED},
        {"skip-verify", TLS_REQUIRED}, {"true", TLS_VERIFIED},
        {"verify_ca", TLS_VERIFIED},   {"verify_identity", TLS_VERIFIED},
    };

    for (size_t i = 0; value && i < ARRAY_LEN(modes); i++)
        if (strcasecmp(modes[i].name, value) == 0) {
            out->tls = modes[i].tls;
            return true;
        }
    return FAIL(err, ERROR_USAGE, "use disabled, preferred, required or verify_identity",
                "the MySQL URL has an unknown ssl-mode");
}

/* Where the option of that name goes, or NULL. */
static const char **path_option(MydbUrl *url, const char *name)
{
    if (text_equal(name, "socket"))
        return &url->socket;
    if (text_equal(name, "ssl-ca"))
        return &url->tls_ca;
    if (text_equal(name, "ssl-cert"))
        return &url->tls_cert;
    return text_equal(name, "ssl-key") ? &url->tls_key : NULL;
}

static bool parse_options(const char *at, Arena *arena, MydbUrl *out, Error *err)
{
    bool has_mode = false;

    while (skip(&at, '?') || skip(&at, '&')) {
        const char *name = take(&at, "=&", arena);
        const char *value = skip(&at, '=') ? take(&at, "&", arena) : NULL;

        if (!name)
            continue;
        if (text_equal(name, "ssl-mode") || text_equal(name, "tls")) {
            has_mode = true;
            if (!parse_tls(value, out, err))
                return false;
            continue;
        }
        const char **field = path_option(out, name);
        if (!field)
            return FAIL(err, ERROR_USAGE,
                        "the options are socket, ssl-mode, ssl-ca, ssl-cert and ssl-key",
                        "the MySQL URL has an unknown option");
        *field = value;
    }
    if (out->tls_ca && !has_mode)
        out->tls = TLS_VERIFIED;
    return true;
}

bool mydb_parse_url(const char *text, Arena *arena, MydbUrl *out, Error *err)
{
    const char *rest = strstr(text, "://");

    *out = (MydbUrl){0};
    if (!rest)
        return malformed("does not start with mysql://", err);
    rest += strlen("://");
    const char *last_at = strrchr(rest, '@');
    const char *login = arena_strndup(arena, rest, last_at ? (size_t)(last_at - rest) : 0);
    const char *address = last_at ? last_at + 1 : rest, *at = address;
    int user_size = (int)strcspn(login, ":");

    out->user = take(&login, ":", arena);
    out->password = skip(&login, ':') ? take(&login, "", arena) : NULL;
    if (!parse_address(&at, arena, out, err))
        return false;
    out->database = skip(&at, '/') ? take(&at, "/?", arena) : NULL;
    out->shown = arena_printf(arena, "%.*s%s%.*s", (int)(rest - text) + user_size, text,
                              user_size ? "@" : "", (int)(at - address), address);
    skip(&at, '/');
    if (!out->database || (*at && *at != '?'))
        return malformed("does not name one database", err);
    return parse_options(at, arena, out, err);
}
