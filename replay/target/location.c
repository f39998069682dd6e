#include "replay/target/location.h"

#include <ctype.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/url.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t\r\n"

static const char forms_hint[] =
    "give postgres://..., mysql://..., sqlite:PATH, or a path that ends in .db or .sqlite";

/* Beside our own, the schemes that Rails, Django, SQLAlchemy and JDBC put in a DATABASE_URL. */
static const struct {
    const char *typed, *scheme;
    Dialect engine;
} schemes[] = {
    {"postgres", "postgres", DIALECT_POSTGRES},
    {"postgresql", "postgresql", DIALECT_POSTGRES},
    {"pgsql", "postgres", DIALECT_POSTGRES},
    {"psql", "postgres", DIALECT_POSTGRES},
    {"postgis", "postgres", DIALECT_POSTGRES},
    {"mysql", "mysql", DIALECT_MYSQL},
    {"mysql2", "mysql", DIALECT_MYSQL},
    {"mariadb", "mariadb", DIALECT_MYSQL},
    {"sqlite", "", DIALECT_SQLITE},
    {"sqlite3", "", DIALECT_SQLITE},
};

/* The keywords that a libpq connection string is likely to open with. libpq checks the rest. */
static const char *const libpq_keywords[] = {
    "host",     "hostaddr",    "port",    "dbname",          "user",
    "password", "passfile",    "service", "sslmode",         "options",
    "schema",   "sslrootcert", "sslcert", "connect_timeout", "application_name",
};

static bool names_sqlite_file(const char *path)
{
    const char *ending = strrchr(path, '.');

    return ending && (strcasecmp(ending, ".db") == 0 || strcasecmp(ending, ".sqlite") == 0 ||
                      strcasecmp(ending, ".sqlite3") == 0);
}

/* The keyword that opens text, if an equals sign follows it; *rest is then what follows that. */
static Slice read_keyword(const char *text, const char **rest)
{
    Slice keyword = {text, strspn(text, LETTERS "_")};
    const char *equals = text + keyword.size + strspn(text + keyword.size, BLANKS);

    *rest = equals + (*equals == '=');
    return *equals == '=' ? keyword : (Slice){text, 0};
}

static bool is_libpq_string(const char *text)
{
    const char *rest;
    Slice keyword = read_keyword(text, &rest);

    for (size_t i = 0; i < ARRAY_LEN(libpq_keywords); i++)
        if (slice_is(keyword, libpq_keywords[i]))
            return true;
    return false;
}

/* libpq cannot read this itself, since sluice adds the keyword "schema". */
static bool convert_libpq_string(const char *text, Arena *arena, TargetLocation *out, Error *err)
{
    Buffer query = {0};
    bool ok = true;

    while (ok && *text) {
        Slice keyword = read_keyword(text, &text);
        Buffer value = {0};

        text += strspn(text, BLANKS);
        bool quoted = *text == '\'';
        for (text += quoted; *text && (quoted ? *text != '\'' : !strchr(BLANKS, *text)); text++) {
            text += *text == '\\' && text[1];
            buffer_putc(&value, *text);
        }
        ok = keyword.size > 0 && (!quoted || *text == '\'');
        text += ok && quoted;
        text += strspn(text, BLANKS);
        url_add_parameter(&query, arena_slice(arena, keyword).data, arena_take(arena, &value));
    }
    *out = (TargetLocation){DIALECT_POSTGRES,
                            arena_printf(arena, "postgres:///?%s", arena_take(arena, &query))};
    return ok || FAIL(err, ERROR_USAGE,
                      "write host=HOST dbname=NAME user=USER, with a value that holds a space in "
                      "single quotes",
                      "the target is not a valid PostgreSQL connection string");
}

/* Go's driver takes "[user[:password]@][tcp(host:port)|unix(path)]/database[?options]", with
 * nothing in the password escaped. Returns where the part after the login starts, or NULL. */
static const char *find_go_address(const char *text)
{
    const char *found = NULL;

    for (const char *at = text; at; at = strchr(at, '@') ? strchr(at, '@') + 1 : NULL)
        if (((text_starts_with(at, "tcp(") || text_starts_with(at, "unix(")) && strstr(at, ")/")))
            found = at;
    return found;
}

static void convert_go_dsn(const char *text, const char *address, Arena *arena, TargetLocation *out)
{
    const char *login = arena_strndup(arena, text, (size_t)(address - text) - (address > text));
    const char *colon = strchr(login, ':'), *open = strchr(address, '(') + 1;
    const char *close = strstr(open, ")/"),
               *place = arena_strndup(arena, open, (size_t)(close - open));
    bool is_socket = text_starts_with(address, "unix(");
    Buffer url = {0};

    buffer_puts(&url, "mysql://");
    url_encode(arena_strndup(arena, login, strcspn(login, ":")), &url);
    if (colon) {
        buffer_putc(&url, ':');
        url_encode(colon + 1, &url);
    }
    buffer_printf(&url, "%s%s%s", *login ? "@" : "", is_socket ? "" : place, close + 1);
    if (is_socket) {
        buffer_puts(&url, strchr(close, '?') ? "&socket=" : "?socket=");
        url_encode(place, &url);
    }
    *out = (TargetLocation){DIALECT_MYSQL, arena_take(arena, &url)};
}

/* Passes "jdbc:" before the scheme, and a driver's name after it, as in "mysql+pymysql". */
static bool read_url(const char *text, Arena *arena, TargetLocation *out)
{
    text += strncasecmp(text, "jdbc:", strlen("jdbc:")) == 0 ? strlen("jdbc:") : 0;

    Slice scheme = {text, strspn(text, LETTERS "0123456789")};
    const char *rest = text + strspn(text, LETTERS "0123456789+_");

    for (size_t i = 0; *rest == ':' && i < ARRAY_LEN(schemes); i++) {
        bool has_slashes = text_starts_with(rest, "://");
        const char *body = rest + (has_slashes ? strlen("://") : 1);

        if (!slice_is_caseless(scheme, schemes[i].typed) ||
            (!has_slashes && schemes[i].engine != DIALECT_SQLITE))
            continue;
        *out = (TargetLocation){schemes[i].engine, body};
        if (out->engine == DIALECT_MYSQL && find_go_address(body))
            convert_go_dsn(body, find_go_address(body), arena, out);
        else if (out->engine != DIALECT_SQLITE)
            out->text = arena_printf(arena, "%s://%s", schemes[i].scheme, body);
        return true;
    }
    return false;
}

/* Some other kind of connection string, which must not become the name of a new file. */
static bool looks_like_login(const char *text)
{
    const char *at = strrchr(text, '@'), *equals = strchr(text, '=');

    return strcasestr(text, "password=") || strcasestr(text, "pwd=") ||
           (at && memchr(text, ':', (size_t)(at - text))) ||
           (equals && strpbrk(equals, " ;") && strchr(strpbrk(equals, " ;"), '='));
}

bool target_location_parse(const char *typed, Arena *arena, TargetLocation *out, Error *err)
{
    const char *start = typed + strspn(typed, BLANKS);
    size_t size = strlen(start);

    while (size > 0 && strchr(BLANKS, start[size - 1]))
        size--;

    const char *text = arena_strndup(arena, start, size);
    if (read_url(text, arena, out))
        return true;
    if (is_libpq_string(text))
        return convert_libpq_string(text, arena, out, err);
    if (find_go_address(text)) {
        convert_go_dsn(text, find_go_address(text), arena, out);
        return true;
    }
    *out = (TargetLocation){DIALECT_SQLITE, typed};
    if (strncasecmp(text, "file://", strlen("file://")) == 0 && names_sqlite_file(text)) {
        Buffer path = {0};
        url_decode(slice_of(url_after_scheme(text)), &path);
        out->text = arena_take(arena, &path);
        return true;
    }
    /* What is not understood may hold a password, so it is shown only if it looks like a path. */
    if (strstr(text, "://"))
        return FAIL(err, ERROR_USAGE, forms_hint, "unknown kind of target \"%.*s://\"",
                    (int)strcspn(text, ":@= "), text);
    if (names_sqlite_file(text) && !looks_like_login(text)) {
        out->text = names_sqlite_file(typed) ? typed : text;
        return true;
    }
    if (strpbrk(text, "=@"))
        return FAIL(err, ERROR_USAGE, forms_hint, "the target is neither a URL nor a SQLite file");
    return FAIL(err, ERROR_USAGE, forms_hint, "\"%s\" is neither a URL nor a SQLite file", text);
}
