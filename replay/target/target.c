#include "replay/target/target.h"

#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/mysql/mysql.h"
#include "replay/target/postgres/postgres.h"
#include "replay/target/sqlite/sqlite.h"

static const char forms_hint[] =
    "give postgres://..., mysql://..., sqlite:PATH, or a path that ends in .db or .sqlite";

static const struct {
    const char *prefix;
    bool keeps_prefix;
    Target *(*open)(const char *location, Error *err);
} drivers[] = {
    {"postgres://", true, postgres_open},  {"postgresql://", true, postgres_open},
    {"mysql://", true, mysql_target_open}, {"mariadb://", true, mysql_target_open},
    {"sqlite://", false, sqlite_open},     {"sqlite:", false, sqlite_open},
};

static bool names_sqlite_file(const char *path)
{
    const char *ending = strrchr(path, '.');

    return ending && (strcasecmp(ending, ".db") == 0 || strcasecmp(ending, ".sqlite") == 0 ||
                      strcasecmp(ending, ".sqlite3") == 0);
}

static Target *open_driver(const char *location, Error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(drivers); i++) {
        if (!text_starts_with(location, drivers[i].prefix))
            continue;
        const char *rest = location + strlen(drivers[i].prefix);
        if (*rest || drivers[i].keeps_prefix)
            return drivers[i].open(drivers[i].keeps_prefix ? location : rest, err);
    }
    /* What is not understood may hold a password, so it is shown only if it looks like a path. */
    if (strstr(location, "://"))
        error_set(err, ERROR_USAGE, forms_hint, "unknown kind of target \"%.*s://\"",
                  (int)strcspn(location, ":@= "), location);
    else if (names_sqlite_file(location))
        return sqlite_open(location, err);
    else if (strpbrk(location, "=@"))
        error_set(err, ERROR_USAGE, forms_hint, "the target is neither a URL nor a SQLite file");
    else
        error_set(err, ERROR_USAGE, forms_hint, "\"%s\" is neither a URL nor a SQLite file",
                  location);
    return NULL;
}

Target *target_open(const char *location, Error *err)
{
    Target *target = open_driver(location, err);

    if (target)
        target->timeout_ms = TARGET_DEFAULT_TIMEOUT_MS;
    return target;
}

void target_close(Target *target)
{
    if (target)
        target->ops->close(target);
}
