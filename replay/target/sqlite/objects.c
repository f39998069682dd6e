#include "replay/target/sqlite/objects.h"

#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/common/views.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"

bool sqlite_create_table(Sqlite *lite, const SqliteLayout *layout, const char *name, Error *err)
{
    Buffer columns = {0};

    for (size_t i = 0; i < layout->columns.count; i++)
        buffer_printf(&columns, "%s\n  %s", i ? "," : "", layout->columns.items[i]);
    if (layout->columns.count == 0)
        buffer_puts(&columns, SQLITE_FILLER_COLUMN);
    bool ok = sqlite_run(lite, err, "CREATE TABLE \"%w\" (%s%s\n)", name, buffer_text(&columns),
                         layout->constraints);
    buffer_free(&columns);
    return ok;
}

bool sqlite_skip_checks(Sqlite *lite, bool skip, Error *err)
{
    bool ok = lite->skips_checks == skip ||
              sqlite_run(lite, err, "PRAGMA ignore_check_constraints = %d", skip);

    lite->skips_checks = ok ? skip : lite->skips_checks;
    return ok;
}

/* An index has its own name, or a made-up one where something else had that. */
static bool find_index(Sqlite *lite, const char *table, const SqliteIndex *index, Arena *arena,
                       const char **name, bool *exists, Error *err)
{
    const char *spare = sqlite_made_up_name("index", table, index->name, arena);
    Names found;
    bool ok = sqlite_query(lite, arena, &found, err,
                           "SELECT name, type = 'index' AND tbl_name = %Q COLLATE NOCASE"
                           " AND name IN (%Q, %Q) FROM sqlite_master"
                           " WHERE name COLLATE NOCASE IN (%Q, %Q) ORDER BY 2 DESC",
                           table, index->name, spare, index->name, spare);

    *exists = found.count > 0 && text_equal(found.items[1], "1");
    if (*exists)
        *name = found.items[0];
    else if (found.count > 0 || sqlite_is_reserved_name(index->name))
        *name = spare;
    else
        *name = index->name;
    return ok;
}

bool sqlite_create_index(Sqlite *lite, const char *table, const SqliteIndex *index, Fault *fault,
                         Error *err)
{
    Arena arena = {0};
    Buffer sql = {0};
    const char *name;
    bool exists;
    bool ok = find_index(lite, table, index, &arena, &name, &exists, err);

    if (ok && !exists) {
        buffer_puts(&sql, index->unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
        sql_name(name, &sql);
        buffer_puts(&sql, " ON ");
        sql_name(table, &sql);
        buffer_printf(&sql, " %s", index->body);
        ok = sqlite_try(lite, buffer_text(&sql), fault, err);
    }
    buffer_free(&sql);
    arena_free(&arena);
    return ok || WRAP(err, "index %s", index->name);
}

bool sqlite_drop_index(Sqlite *lite, const char *table, const SqliteIndex *index, Error *err)
{
    Arena arena = {0};
    const char *name;
    bool exists;
    bool ok = find_index(lite, table, index, &arena, &name, &exists, err) &&
              (!exists || sqlite_run(lite, err, "DROP INDEX \"%w\"", name));

    arena_free(&arena);
    return ok;
}

bool sqlite_drop(Sqlite *lite, const char *name, Error *err)
{
    Arena arena = {0};
    Names found;
    bool ok = sqlite_query(lite, &arena, &found, err,
                           "SELECT type FROM sqlite_master WHERE name = %Q COLLATE NOCASE"
                           " AND type IN ('table', 'view')",
                           name) &&
              (found.count == 0 || sqlite_run(lite, err, "DROP %s \"%w\"", found.items[0], name));

    arena_free(&arena);
    return ok;
}

bool sqlite_drop_views(Sqlite *lite, const Schema *schema, Error *err)
{
    Arena arena = {0};
    Names views;
    bool ok = sqlite_query(lite, &arena, &views, err,
                           "SELECT name FROM sqlite_master WHERE type = 'view'");

    for (size_t i = 0; ok && i < schema->view_count; i++)
        if (names_contain(views, schema->views[i].name))
            ok = sqlite_drop(lite, schema->views[i].name, err);
    arena_free(&arena);
    return ok;
}

/* SQLite takes any view that parses, so it is tried first as a query. */
static bool create_view(void *context, const ViewDraft *view, bool *made, Error *err)
{
    Sqlite *lite = context;

    *made = sqlite_run(lite, err, "SELECT * FROM (%s) LIMIT 0", view->sql) &&
            sqlite_run(lite, err, "CREATE VIEW \"%w\" AS %s", view->name, view->sql);
    return *made || err->kind == ERROR_REFUSED;
}

bool sqlite_create_views(Sqlite *lite, const Schema *schema, const Schema *known, Error *err)
{
    if (lite->format->abilities.rows_only)
        return true;

    Arena arena = {0};
    ViewDrafts views = views_translate(schema, known, DIALECT_SQLITE, &arena);
    bool ok = views_make(views, create_view, lite, &arena, err);
    if (ok)
        views_warn(views);
    arena_free(&arena);
    return ok;
}
