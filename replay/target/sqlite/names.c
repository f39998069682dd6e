#include "replay/target/sqlite/names.h"

#include "base/digest.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"

const char *sqlite_table_name(const Sqlite *lite, const Table *table, Arena *arena)
{
    const char *name = lite->format->name(table->schema, table->name, arena);

    return lite->table_prefix ? arena_printf(arena, "%s%s", lite->table_prefix, name) : name;
}

const char *sqlite_column_name(const Sqlite *lite, const char *name, Arena *arena)
{
    return lite->format->name(NULL, name, arena);
}

const char *sqlite_quoted_column(const Sqlite *lite, const char *name, Arena *arena)
{
    Buffer quoted = {0};

    sql_name(sqlite_column_name(lite, name, arena), &quoted);
    return arena_take(arena, &quoted);
}

const char *sqlite_hashed_name(const char *kind, const char *table, const char *text, Arena *arena)
{
    const char *both = arena_printf(arena, "%zu %s%s", strlen(table), table, text);

    return arena_printf(arena, "tailrace_%s_%.16s", kind, digest_text(slice_of(both)).text);
}

bool sqlite_is_reserved_name(const char *name)
{
    return strncasecmp(name, "sqlite_", strlen("sqlite_")) == 0;
}

bool sqlite_check_names(const Sqlite *lite, const Schema *schema, Error *err)
{
    return lite->format->check_names(schema, err);
}

bool sqlite_check_bare_names(const Schema *schema, Error *err)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (sqlite_is_reserved_name(schema->tables[i].name))
            return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_OTHER_KIND,
                        "table %s: SQLite keeps names that start with sqlite_ for itself",
                        schema->tables[i].name);
    return check_bare_names(schema, "SQLite", false, err);
}
