/* Renames a table, a column or a label. SQLite itself carries indexes, triggers and views along. */
#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/target/common/relabel.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

/* The scratch target keeps every value as a blob. */
static bool update_label(Target *target, const Table *table, const Column *column,
                         const Rename *rename, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Arena arena = {0};
    const char *name = sqlite_quoted_column(lite, column->name, &arena);
    bool ok = sqlite_run(lite, err,
                         "UPDATE \"%w\" SET %s = CASE typeof(%s) WHEN 'blob' THEN CAST(%Q AS BLOB)"
                         " ELSE %Q END WHERE CAST(%s AS TEXT) = %Q",
                         sqlite_table_name(lite, table, &arena), name, name, rename->to, rename->to,
                         name, rename->from);

    arena_free(&arena);
    return ok;
}

/* The names of our lookup indexes derive from those of the table and its columns. They are made
 * again at the next need. */
static bool drop_lookups(Sqlite *lite, const char *table, Arena *arena, Error *err)
{
    Names lookups;
    bool ok = sqlite_query(
        lite, arena, &lookups, err,
        "SELECT name FROM pragma_index_list(%Q) WHERE name GLOB 'tailrace_find_*'", table);

    map_free(&lite->lookups);
    for (size_t i = 0; ok && i < lookups.count; i++)
        ok = sqlite_run(lite, err, "DROP INDEX \"%w\"", lookups.items[i]);
    return ok;
}

static bool rename_table(Sqlite *lite, const Table *old, const Table *now, Arena *arena, Error *err)
{
    const char *from = sqlite_table_name(lite, old, arena),
               *to = sqlite_table_name(lite, now, arena);
    SqliteLayout before, after;
    Names stored;

    if (!sqlite_layout(lite, old, arena, &before, err) ||
        !sqlite_layout(lite, now, arena, &after, err) ||
        !sqlite_query(lite, arena, &stored, err, "SELECT name FROM pragma_index_list(%Q)", from))
        return false;
    /* An index from MySQL, or one whose own name was taken, has a name that derives from its
     * table's. SQLite cannot rename an index, so it is made again. */
    for (size_t i = 0; i < before.index_count; i++)
        if ((!names_contain(stored, before.indexes[i].name) ||
             !text_equal(before.indexes[i].name, after.indexes[i].name)) &&
            !sqlite_drop_index(lite, from, &before.indexes[i], err))
            return false;
    /* SQLite takes a name that differs only in case for the same one. */
    if (strcasecmp(from, to) == 0) {
        if (!sqlite_run(lite, err, "ALTER TABLE \"%w\" RENAME TO tailrace_renaming", from))
            return false;
        from = "tailrace_renaming";
    }
    if (!sqlite_run(lite, err, "ALTER TABLE \"%w\" RENAME TO \"%w\"", from, to))
        return false;
    for (size_t i = 0; i < after.index_count; i++)
        if (!sqlite_create_index(lite, to, &after.indexes[i], NULL, err))
            return false;
    return true;
}

static bool rename_in_catalog(Sqlite *lite, const Schema *schema, const Rename *rename,
                              bool name_lives_on, Arena *arena, Error *err)
{
    const Table *old = schema_table(schema, rename->schema, rename->table);
    const Schema *renamed = renames_apply(schema, (Renames){rename, 1}, arena);
    const char *stored = sqlite_table_name(lite, old, arena);

    if (!drop_lookups(lite, stored, arena, err))
        return false;

    /* The legacy rule leaves views as they are, which is right if another table takes the name.
     * With a writable schema, a view that is broken already does not fail the statement. */
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, name_lives_on, NULL);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    bool ok = rename->kind == RENAME_TABLE
                  ? rename_table(lite, old, &renamed->tables[old - schema->tables], arena, err)
                  : sqlite_run(lite, err, "ALTER TABLE \"%w\" RENAME COLUMN %s TO %s", stored,
                               sqlite_quoted_column(lite, rename->from, arena),
                               sqlite_quoted_column(lite, rename->to, arena));
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 0, NULL);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, 1, NULL);
    return ok;
}

bool sqlite_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
                   Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Arena arena = {0};
    Undo undo;

    if (rename->kind == RENAME_LABEL)
        return relabel_rows(target, schema, rename, update_label, err);
    if (!sqlite_enter(lite, &undo, err))
        return false;
    bool ok = rename_in_catalog(lite, schema, rename, name_lives_on, &arena, err);
    arena_free(&arena);
    return sqlite_leave(lite, undo, ok, &(Fault){0}, err);
}

enum { ASIDE_TABLE, ASIDE_INDEX, ASIDE_SQL, ASIDE_WIDTH };

/* Views go by name, so only indexes have to be moved. */
bool sqlite_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                      Names *aside, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    SqliteLayout layout;
    Names rows = {0};
    Undo undo;

    (void)schema;
    if (!sqlite_enter(lite, &undo, err))
        return false;
    bool ok = sqlite_layout(lite, table, arena, &layout, err) &&
              sqlite_query(lite, arena, &rows, err,
                           "SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'index'"
                           " AND tbl_name = %Q COLLATE NOCASE AND sql IS NOT NULL"
                           " AND name NOT GLOB 'tailrace_*'",
                           layout.name);
    for (size_t i = 0; ok && i < rows.count; i += ASIDE_WIDTH) {
        const char *const *row = &rows.items[i];

        if (sqlite_defines_index(table, &layout, row[ASIDE_INDEX], arena))
            continue;
        *aside = names_append(*aside, (Names){row, ASIDE_WIDTH}, arena);
        ok = sqlite_run(lite, err, "DROP INDEX \"%w\"", row[ASIDE_INDEX]);
    }
    return sqlite_leave(lite, undo, ok, &(Fault){0}, err);
}

bool sqlite_put_back(Target *target, const Schema *schema, Names aside, Error *err)
{
    (void)schema;
    for (size_t i = 0; i + ASIDE_WIDTH <= aside.count; i += ASIDE_WIDTH) {
        const char *const *row = &aside.items[i];
        Fault fault = {0};
        bool made = sqlite_try(sqlite_of(target), row[ASIDE_SQL], &fault, err);

        if (!made && err->kind != ERROR_REFUSED)
            return false;
        if (!made || fault.kind)
            log_warn("table %s: your index %s does not fit the new table, and is dropped: %s; it "
                     "was: %s",
                     row[ASIDE_TABLE], row[ASIDE_INDEX], made ? fault.detail : err->message,
                     row[ASIDE_SQL]);
    }
    return true;
}
