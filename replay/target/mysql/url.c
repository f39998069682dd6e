#include "replay/target/mysql/url.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/url.h"

#define FORM_HINT \
    "write mysql://user:password@host:port/database, with %XX for any of @ : / ? % in a part"

enum { DEFAULT_PORT = 3306 };

static bool malformed(const char *what, Error *err)
{
    return FAIL(err, ERROR_USAGE, FORM_HINT, "the MySQL URL %s", what);
}

/* An empty part is NULL. */
static const char *decoded(Slice part, Arena *arena)
{
    Buffer text = {0};

    url_decode(part, &text);
    return part.size ? arena_take(arena, &text) : NULL;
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
        {"disable", TLS_DISABLED},     {"require", TLS_REQUIRED},
        {"verify-full", TLS_VERIFIED},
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
    if (text_equal(name, "socket") || text_equal(name, "unixsocket"))
        return &url->socket;
    if (text_equal(name, "sslca"))
        return &url->tls_ca;
    if (text_equal(name, "sslcert"))
        return &url->tls_cert;
    return text_equal(name, "sslkey") ? &url->tls_key : NULL;
}

/* Each client spells an option its own way: ssl-mode, ssl_mode, sslMode. */
static const char *plain_name(const char *name, Arena *arena)
{
    Buffer plain = {0};

    for (; *name; name++)
        if (*name != '-' && *name != '_')
            buffer_putc(&plain, (char)tolower((unsigned char)*name));
    return arena_take(arena, &plain);
}

/* These tell another client library how to talk and how to hand values over. We set all that
 * ourselves, so a URL that was copied from an application may keep them. */
static bool is_for_another_client(const char *name)
{
    static const char *const names[] = {"charset",
                                        "collation",
                                        "encoding",
                                        "characterencoding",
                                        "useunicode",
                                        "parsetime",
                                        "loc",
                                        "timezone",
                                        "servertimezone",
                                        "timeout",
                                        "connecttimeout",
                                        "readtimeout",
                                        "writetimeout",
                                        "multistatements",
                                        "interpolateparams",
                                        "allownativepasswords",
                                        "allowpublickeyretrieval",
                                        "maxallowedpacket",
                                        "clientfoundrows",
                                        "reconnect",
                                        "autoreconnect",
                                        "pool"};

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool parse_options(Slice query, Arena *arena, MydbUrl *out, Error *err)
{
    bool has_mode = false;

    while (query.size) {
        Slice pair = scan_until(&query, '&');
        const char *name = decoded(scan_until(&pair, '='), arena);
        const char *value = decoded(pair, arena);

        if (!name)
            continue;
        name = plain_name(name, arena);
        if (is_for_another_client(name))
            continue;
        if (text_equal(name, "user") || text_equal(name, "password"))
            return malformed("has its login among the options", err);
        if (text_equal(name, "sslmode") || text_equal(name, "tls")) {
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
    /* People paste passwords that hold any of @ / ? #, which no URL parser takes. So the login is
     * all that comes before the last @, and only what follows it is parsed. */
    const char *last_at = strrchr(rest, '@');
    const char *address = last_at ? last_at + 1 : rest;
    Slice login = {rest, last_at ? (size_t)(last_at - rest) : 0};
    Slice user = scan_until(&login, ':');
    bool has_host = strcspn(address, ":/?") > 0; /* a URL for the local socket has none */
    Url url;

    if (!url_parse(arena_printf(arena, "mysql://%s%s", has_host ? "" : "localhost", address), arena,
                   &url) ||
        url.port == 0)
        return malformed("has a malformed host, or a port that is not a number from 1 to 65535",
                         err);
    out->user = decoded(user, arena);
    out->password = decoded(login, arena);
    out->host = has_host ? url.host : NULL;
    out->port = url.port > 0 ? (unsigned)url.port : DEFAULT_PORT;

    Slice path = slice_of(url.path);
    scan_skip(&path, "/");
    out->database = decoded(scan_until(&path, '/'), arena);
    if (!out->database || path.size)
        return malformed("does not name one database", err);
    size_t shown_size = strcspn(address, "?");
    shown_size -= address[shown_size - 1] == '/';
    out->shown = arena_printf(arena, "%.*s%s%.*s", (int)((size_t)(rest - text) + user.size), text,
                              user.size ? "@" : "", (int)shown_size, address);
    return parse_options(slice_of(url.query), arena, out, err);
}
