#include "replay/target/sqlite/objects.h"

#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/common/views.h"
#include "replay/target/sqlite/many.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"

bool sqlite_create_table(Sqlite *lite, const SqliteLayout *layout, const char *name, Error *err)
{
    Buffer columns = {0};

    for (size_t i = 0; i < layout->columns.count; i++)
        buffer_printf(&columns, "%s\n  %s", i ? "," : "", layout->columns.items[i]);
    if (layout->columns.count == 0)
        buffer_puts(&columns, SQLITE_FILLER_COLUMN);
    buffer_puts(&columns, layout->primary_key);
    for (size_t i = 0; i < layout->constraint_count; i++)
        buffer_puts(&columns, layout->constraints[i].clause);
    bool ok = sqlite_run(lite, err, "CREATE TABLE \"%w\" (%s\n)", name, buffer_text(&columns));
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

bool sqlite_find_index(Sqlite *lite, const char *table, const char *name, Arena *arena,
                       const char **stored, bool *unique, Error *err)
{
    Names found;
    bool ok =
        sqlite_query(lite, arena, &found, err,
                     "SELECT name, \"unique\" FROM pragma_index_list(%Q) WHERE name IN (%Q, %Q)",
                     table, name, sqlite_hashed_name("index", table, name, arena));

    *stored = found.count ? found.items[0] : NULL;
    *unique = found.count && text_equal(found.items[1], "1");
    return ok;
}

bool sqlite_defines_index(const Table *table, const SqliteLayout *layout, const char *stored,
                          Arena *arena)
{
    for (const SqliteIndex *own = layout->indexes; own < layout->indexes + layout->index_count;
         own++)
        if (strcasecmp(own->name, stored) == 0 ||
            text_equal(sqlite_hashed_name("index", layout->name, own->name, arena), stored))
            return true;
    for (size_t i = 0; i < table->index_count; i++)
        if (strcasecmp(table->indexes[i].name, stored) == 0)
            return true;
    return table->primary_key && strcasecmp(table->primary_key->name, stored) == 0;
}

bool sqlite_create_index(Sqlite *lite, const char *table, const SqliteIndex *index, Fault *fault,
                         Error *err)
{
    Arena arena = {0};
    Buffer sql = {0};
    const char *stored;
    bool unique, is_taken = sqlite_is_reserved_name(index->name);
    bool ok = sqlite_find_index(lite, table, index->name, &arena, &stored, &unique, err) &&
              (stored || is_taken || sqlite_name_is_taken(lite, index->name, &is_taken, err));

    if (ok && !stored) {

        buffer_puts(&sql, index->unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
        sql_name(is_taken ? sqlite_hashed_name("index", table, index->name, &arena) : index->name,
                 &sql);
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
    bool unique;
    bool ok = sqlite_find_index(lite, table, index->name, &arena, &name, &unique, err) &&
              (!name || sqlite_run(lite, err, "DROP INDEX \"%w\"", name));

    arena_free(&arena);
    return ok;
}

bool sqlite_raise_counter(Sqlite *lite, const char *table, int64_t used, Error *err)
{
    if (!sqlite_run(lite, err, "UPDATE sqlite_sequence SET seq = max(seq, %lld) WHERE name = %Q",
                    (long long)used, table))
        return false;
    return sqlite3_changes(lite->db) > 0 ||
           sqlite_run(lite, err, "INSERT INTO sqlite_sequence VALUES (%Q, %lld)", table,
                      (long long)used);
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

/* Only a view that tailrace made is dropped here. One that the operator wrote under the name of a
 * view of the source's stays for as long as the source has that view. */
bool sqlite_drop_changed_views(Sqlite *lite, const Schema *from, const Schema *to, Error *err)
{
    Arena arena = {0};
    ViewDrafts old = views_translate(from, NULL, DIALECT_SQLITE, &arena);
    ViewDrafts new = views_translate(to, NULL, DIALECT_SQLITE, &arena);
    bool ok = true;

    for (size_t i = 0; ok && i < old.count; i++) {
        const ViewDraft *view = &old.items[i];
        const View *successor = views_find(to, view->name);
        const char *query = successor ? new.items[successor - to->views].sql : NULL;
        Names found;

        if (successor && (!view->sql || (query && text_equal(query, view->sql))))
            continue;
        ok = sqlite_query(lite, &arena, &found, err,
                          "SELECT sql FROM sqlite_master WHERE type = 'view' AND name = %Q",
                          view->name);
        if (ok && found.count && (!successor || text_ends_with(found.items[0], view->sql)))
            ok = sqlite_drop(lite, view->name, err);
    }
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
    Names stored = {0};
    bool ok =
        views.count == 0 || sqlite_query(lite, &arena, &stored, err,
                                         "SELECT name FROM sqlite_master WHERE type = 'view'");

    for (size_t i = 0; i < views.count; i++)
        if (names_contain(stored, views.items[i].name))
            views.items[i] = (ViewDraft){.name = views.items[i].name, .made = true};
    ok = ok && views_make(views, create_view, lite, &arena, err);
    if (ok)
        views_warn(views);
    arena_free(&arena);
    return ok;
}
