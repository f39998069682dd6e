#include "replay/target/target.h"

#include "replay/target/common/union_views.h"
#include "replay/target/location.h"
#include "replay/target/mysql/mysql.h"
#include "replay/target/postgres/postgres.h"
#include "replay/target/sqlite/sqlite.h"

Target *target_open(const char *location, Error *err)
{
    static Target *(*const drivers[])(const char *, Error *) = {[DIALECT_POSTGRES] = postgres_open,
                                                                [DIALECT_MYSQL] = mysql_target_open,
                                                                [DIALECT_SQLITE] = sqlite_open};
    TargetLocation parsed;
    Arena arena = {0};
    Target *target = target_location_parse(location, &arena, &parsed, err)
                         ? drivers[parsed.engine](parsed.text, err)
                         : NULL;

    arena_free(&arena);
    if (target)
        target->timeout_ms = TARGET_DEFAULT_TIMEOUT_MS;
    if (target && !target->ops->read_parents)
        union_views_install(target);
    return target;
}

void target_close(Target *target)
{
    if (target)
        target->ops->close(target);
}
