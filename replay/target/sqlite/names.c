#include "replay/target/sqlite/names.h"

#include <ctype.h>

#include "base/digest.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"

/* Scratch names are escaped, so that no two collide and none is reserved. */
static void escape(const char *name, Buffer *out)
{
    buffer_putc(out, '.');
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (islower(*c) || isdigit(*c) || *c == '_')
            buffer_putc(out, (char)*c);
        else
            buffer_printf(out, "%%%02x", *c);
}

const char *sqlite_table_name(const Sqlite *lite, const Table *table, Arena *arena)
{
    Buffer name = {0};

    if (!lite->scratch)
        return table->name;
    escape(table->schema, &name);
    escape(table->name, &name);
    return arena_take(arena, &name);
}

const char *sqlite_column_name(const Sqlite *lite, const char *name, Arena *arena)
{
    Buffer escaped = {0};

    if (!lite->scratch)
        return name;
    escape(name, &escaped);
    return arena_take(arena, &escaped);
}

const char *sqlite_quoted_column(const Sqlite *lite, const char *name, Arena *arena)
{
    Buffer quoted = {0};

    sql_name(sqlite_column_name(lite, name, arena), &quoted);
    return arena_take(arena, &quoted);
}

const char *sqlite_made_up_name(const char *kind, const char *table, const char *text, Arena *arena)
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
    if (lite->scratch)
        return true;
    for (size_t i = 0; i < schema->table_count; i++)
        if (sqlite_is_reserved_name(schema->tables[i].name))
            return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_OTHER_KIND,
                        "table %s: SQLite keeps names that start with sqlite_ for itself",
                        schema->tables[i].name);
    return check_bare_names(schema, "SQLite", err);
}
