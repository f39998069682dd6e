#include "replay/target/sqlite/many.h"

#include <assert.h>

#include "base/text.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"

enum { TABLES_AT_A_TIME = 64, FEW_TABLES = 4 * TABLES_AT_A_TIME };

#define FIELDS "type, name, tbl_name, rootpage, sql"
/* SQLite's own tables stay, such as the one for counters, and so does the seed's journal. */
#define MOVABLE "tbl_name NOT GLOB 'sqlite_*' AND tbl_name <> 'tailrace_seed'"

/* Leaves in sqlite_master only the tables of schema from first to end; or, if schema is NULL,
 * everything. Rows keep their order, in which a table comes before its indexes. */
static bool show_only(Sqlite *lite, const Schema *schema, size_t first, size_t end, Error *err)
{
    Arena arena = {0};
    bool ok = sqlite_run(lite, err, "PRAGMA writable_schema = ON") &&
              sqlite_run(lite, err,
                         "INSERT INTO temp.tailrace_aside SELECT " FIELDS
                         " FROM main.sqlite_master WHERE " MOVABLE " ORDER BY rowid") &&
              sqlite_run(lite, err, "DELETE FROM main.sqlite_master WHERE " MOVABLE);
    Buffer names = {0};

    for (size_t i = first; schema && i < end && i < schema->table_count; i++) {
        buffer_puts(&names, i > first ? ", " : "tbl_name IN (");
        text_quote(slice_of(sqlite_table_name(lite, &schema->tables[i], &arena)), '\'', &names);
    }
    buffer_puts(&names, schema ? ")" : "1");
    ok = ok &&
         sqlite_run(lite, err,
                    "INSERT INTO main.sqlite_master SELECT " FIELDS
                    " FROM temp.tailrace_aside WHERE %s ORDER BY rowid",
                    names.data) &&
         sqlite_run(lite, err, "DELETE FROM temp.tailrace_aside WHERE %s", names.data);
    buffer_free(&names);
    arena_free(&arena);
    return sqlite_reload_schema(lite, ok, err);
}

bool sqlite_for_each_table(Sqlite *lite, const Schema *schema, SqliteTableStep step, void *context,
                           Error *err)
{
    bool ok = true;

    assert(lite->transaction == WRITING && !lite->hides_tables);
    lite->hides_tables = schema->table_count > FEW_TABLES;
    if (lite->hides_tables)
        ok = sqlite_run(
            lite, err,
            "CREATE TEMP TABLE tailrace_aside (type, name COLLATE NOCASE, tbl_name COLLATE NOCASE, "
            "rootpage, sql, UNIQUE (name, type), UNIQUE (tbl_name, name, type))");
    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = (!lite->hides_tables || i % TABLES_AT_A_TIME != 0 ||
              show_only(lite, schema, i, i + TABLES_AT_A_TIME, err)) &&
             step(lite, i, context, err);
    if (ok && lite->hides_tables)
        ok = show_only(lite, NULL, 0, 0, err) &&
             sqlite_run(lite, err, "DROP TABLE temp.tailrace_aside");
    lite->hides_tables = false;
    return ok;
}

/* Pragmas find a name by its hash, where a query of sqlite_master would read every row. */
bool sqlite_name_is_taken(Sqlite *lite, const char *name, bool *out, Error *err)
{
    Arena arena = {0};
    Names shown, hidden = {0};
    bool ok =
        sqlite_query(
            lite, &arena, &shown, err,
            "SELECT 1 FROM pragma_index_info(%Q) UNION ALL SELECT 1 FROM pragma_table_info(%Q)",
            name, name) &&
        (!lite->hides_tables ||
         sqlite_query(lite, &arena, &hidden, err,
                      "SELECT 1 FROM temp.tailrace_aside WHERE name = %Q AND type <> 'trigger'",
                      name));

    *out = shown.count + hidden.count > 0;
    arena_free(&arena);
    return ok;
}
