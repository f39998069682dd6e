#include "replay/target/postgres/wire/url.h"

#include <libpq-fe.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/url.h"

#define DEFAULT_CONNECT_TIMEOUT_S 10

/* A server that vanishes is given up within about a minute. The URL overrides these. */
static const char *const defaults[][2] = {
    {"fallback_application_name", "tailrace"},
    {"keepalives_idle", "30"},
    {"keepalives_interval", "10"},
    {"keepalives_count", "3"},
};

static bool malformed(Error *err)
{
    return FAIL(err, ERROR_USAGE,
                "write postgres://USER:PASSWORD@HOST:PORT/DATABASE with libpq's parameters, and "
                "percent-encode any @ / ? or % in a part",
                "the target is not a valid PostgreSQL URL");
}

/* Copies url without the one parameter that libpq does not know. */
static const char *take_schema(const char *url, Arena *arena, Buffer *rest)
{
    /* A password may hold a ?, and a parameter's value an @. */
    const char *user_end = strchr(url, '@');
    bool has_user = user_end && !memchr(url, '=', (size_t)(user_end - url));
    const char *query = strchr(has_user ? user_end : url, '?');
    Slice pairs = slice_of(query ? query + 1 : "");
    Buffer schema = {0};
    char separator = '?';

    buffer_append(rest, url, query ? (size_t)(query - url) : strlen(url));
    while (pairs.size > 0) {
        Slice pair = scan_until(&pairs, '&');

        if (scan_skip(&pair, "schema=")) {
            buffer_truncate(&schema, 0);
            url_decode(pair, &schema);
        } else if (pair.size > 0) {
            buffer_putc(rest, separator);
            buffer_append(rest, pair.data, pair.size);
            separator = '&';
        }
    }
    const char *name = arena_take(arena, &schema);
    return *name ? name : NULL;
}

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    for (; options->keyword; options++)
        if (options->val && text_equal(options->keyword, keyword))
            return options->val;
    return "";
}

/* An unescaped @ or / in a password spills it into the parts that messages show. */
static bool password_spilled(const char *url, const PQconninfoOption *options)
{
    const char *host = option(options, "host");
    const char *port = option(options, "port");
    const char *authority = strstr(url, "://") + 3;
    const char *path = authority + strcspn(authority, "/");

    return (*host && strchr(host + 1, '@')) || port[strspn(port, "0123456789,")] ||
           memchr(path, '@', strcspn(path, "?"));
}

static const char *public_name(const PQconninfoOption *options, Arena *arena)
{
    const char *user = option(options, "user");
    const char *port = option(options, "port");

    return arena_printf(arena, "postgres://%s%s%s%s%s/%s", user, *user ? "@" : "",
                        option(options, "host"), *port ? ":" : "", port, option(options, "dbname"));
}

static int64_t connect_timeout_ms(const PQconninfoOption *options)
{
    const char *text = option(options, "connect_timeout");

    if (!*text)
        text = getenv("PGCONNECT_TIMEOUT");
    int64_t seconds = text ? strtol(text, NULL, 10) : 0;
    return 1000 * (seconds > 0 && seconds < INT32_MAX ? seconds : DEFAULT_CONNECT_TIMEOUT_S);
}

static void list_options(const PQconninfoOption *options, Arena *arena, PgUrl *out)
{
    size_t room = ARRAY_LEN(defaults) + 2, count = 0;

    for (const PQconninfoOption *o = options; o->keyword; o++)
        room++;
    const char **keywords = arena_alloc(arena, room, sizeof *keywords);
    const char **values = arena_alloc(arena, room, sizeof *values);
    for (; count < ARRAY_LEN(defaults); count++) {
        keywords[count] = defaults[count][0];
        values[count] = defaults[count][1];
    }
    for (; options->keyword; options++) {
        if (!options->val)
            continue;
        keywords[count] = arena_strdup(arena, options->keyword);
        values[count++] = arena_strdup(arena, options->val);
    }
    keywords[count] = "client_encoding";
    values[count] = "UTF8";
    out->keywords = keywords;
    out->values = values;
}

bool pg_url_parse(const char *url, Arena *arena, PgUrl *out, Error *err)
{
    Buffer rest = {0};

    if (!text_starts_with(url, "postgres://") && !text_starts_with(url, "postgresql://"))
        return malformed(err);
    out->schema = take_schema(url, arena, &rest);
    PQconninfoOption *options = PQconninfoParse(buffer_text(&rest), NULL);
    bool ok = options && !password_spilled(url, options);
    if (ok) {
        list_options(options, arena, out);
        out->name = public_name(options, arena);
        out->connect_timeout_ms = connect_timeout_ms(options);
    }
    PQconninfoFree(options);
    buffer_free(&rest);
    return ok || malformed(err);
}
