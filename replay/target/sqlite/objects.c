/* Making and dropping tables, indexes and views. */
#include <stdlib.h>
#include <strings.h>

#include "base/digest.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/views.h"
#include "replay/target/sqlite/driver.h"

enum { LOOKUP_COLUMN_LIMIT = 32 };

bool sqlite_create_table(Sqlite *lite, const SqliteLayout *layout, const char *name, Error *err)
{
    Buffer columns = {0};

    for (size_t i = 0; i < layout->columns.count; i++)
        buffer_printf(&columns, "%s\n  %s", i ? "," : "", layout->columns.items[i]);
    /* PostgreSQL allows a table with no columns, and SQLite does not. */
    if (layout->columns.count == 0)
        buffer_puts(&columns, "tailrace_none");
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

/* A name of ours that stands for this table and text. The caller frees it. */
static char *made_up_name(const char *kind, const char *table, const char *text)
{
    char *both = mem_printf("%zu %s%s", strlen(table), table, text);
    Digest digest = digest_of(slice_of(both));
    char hex[65];

    free(both);
    digest_hex(&digest, hex);
    return mem_printf("tailrace_%s_%.16s", kind, hex);
}

/* An index has its own name, or a made-up one where something else had that. */
static bool find_index(Sqlite *lite, const char *table, const SqliteIndex *index, Arena *arena,
                       const char **name, bool *exists, Error *err)
{
    char *spare = made_up_name("index", table, index->name);
    Names found;
    bool ok = sqlite_query(lite, arena, &found, err,
                           "SELECT name, type = 'index' AND tbl_name = %Q COLLATE NOCASE"
                           " AND name IN (%Q, %Q) FROM sqlite_master"
                           " WHERE name COLLATE NOCASE IN (%Q, %Q) ORDER BY 2 DESC",
                           table, index->name, spare, index->name, spare);

    *exists = found.count > 0 && text_equal(found.items[1], "1");
    if (*exists)
        *name = found.items[0];
    else if (found.count > 0 || strncasecmp(index->name, "sqlite_", strlen("sqlite_")) == 0)
        *name = arena_strdup(arena, spare);
    else
        *name = index->name;
    free(spare);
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
        portable_name(name, &sql);
        buffer_puts(&sql, " ON ");
        portable_name(table, &sql);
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
    if (lite->scratch)
        return true;

    Arena arena = {0};
    ViewDrafts views = views_translate(schema, known, DIALECT_SQLITE, &arena);
    bool ok = views_make(views, create_view, lite, &arena, err);
    if (ok)
        views_warn(views);
    arena_free(&arena);
    return ok;
}

bool sqlite_ignores_case(const Table *table, const Column *column)
{
    return table->dialect == DIALECT_MYSQL && text_ends_with(column->type.collation, "_ci");
}

void sqlite_lookup_term(const Sqlite *lite, const Table *table, const Column *column, bool any_case,
                        Buffer *out)
{
    Arena arena = {0};
    const char *name = sqlite_quoted_column(lite, column->name, &arena);

    /* lower() also reads the scratch target's blobs, to which no collation applies. */
    if (any_case && sqlite_ignores_case(table, column))
        buffer_printf(out, "rtrim(lower(CAST(%s AS TEXT)))", name);
    else
        buffer_puts(out, name);
    arena_free(&arena);
}

/* Whether the first parts of the index are all of match, or all of a unique one are in match. */
static bool serves(const Index *index, bool unique, const Table *table, ColumnList match)
{
    size_t used = 0;

    if (*index->predicate || !portable_is_ordered(index))
        return false;
    for (size_t i = 0; i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);

        if (place < 0)
            return false;
        used += used == i && portable_list_find(match, (size_t)place) >= 0;
    }
    return used == match.count || (unique && used == index->part_count);
}

static bool has_lookup(const Sqlite *lite, const Table *table, ColumnList match)
{
    if (table->primary_key && serves(table->primary_key, true, table, match))
        return true;
    for (size_t i = 0; i < table->index_count; i++) {
        const Index *index = &table->indexes[i];

        if ((index->unique || !lite->scratch) && serves(index, index->unique, table, match))
            return true;
    }
    return false;
}

/* Made at the first need, so that a table which only grows never pays for one. */
bool sqlite_ensure_lookup(Sqlite *lite, const Table *table, ColumnList match, bool any_case,
                          Error *err)
{
    if (match.count == 0 || lite->transaction != WRITING ||
        (!any_case && has_lookup(lite, table, match)))
        return true;

    Arena arena = {0};
    Buffer parts = {0};
    const char *stored = sqlite_table_name(lite, table, &arena);
    for (size_t i = 0; i < match.count && i < LOOKUP_COLUMN_LIMIT; i++) {
        const Column *column = &table->columns[match.places[i]];

        buffer_puts(&parts, i ? ", " : "");
        sqlite_lookup_term(lite, table, column, any_case, &parts);
    }
    char *name = made_up_name("find", stored, buffer_text(&parts));
    bool ok = map_get(&lite->lookups, slice_of(name)) ||
              sqlite_run(lite, err, "CREATE INDEX IF NOT EXISTS \"%w\" ON \"%w\" (%s)", name,
                         stored, buffer_text(&parts));
    map_put(&lite->lookups, slice_of(name), ok ? lite : NULL);
    free(name);
    buffer_free(&parts);
    arena_free(&arena);
    return ok;
}
