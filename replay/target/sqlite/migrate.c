/* From one schema to another. What SQLite must do follows from comparing the two layouts. */
#include "base/text.h"
#include "replay/target/common/convert.h"
#include "replay/target/common/notes.h"
#include "replay/target/diff.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/rebuild.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"
#include "replay/target/traits.h"

static bool has_index(const SqliteLayout *layout, const SqliteIndex *index)
{
    for (size_t i = 0; i < layout->index_count; i++) {
        const SqliteIndex *other = &layout->indexes[i];

        if (text_equal(other->name, index->name) && other->unique == index->unique &&
            text_equal(other->body, index->body))
            return true;
    }
    return false;
}

/* ADD COLUMN takes only a plain literal for a default; the others are in parentheses. */
static bool can_append(Sqlite *lite, const Table *table, const Column *column, Arena *arena)
{
    const char *fill = sqlite_default(lite, table, column, arena);

    return fill && *fill != '(' && !*column->generated && !column_is_counter(column) &&
           (column->nullable || !text_equal(fill, "NULL"));
}

static bool only_appends(Sqlite *lite, const Table *from, const Table *to, const SqliteLayout *old,
                         const SqliteLayout *new, Arena *arena)
{
    if (to->column_count < from->column_count || !text_equal(old->primary_key, new->primary_key) ||
        old->constraint_count != new->constraint_count)
        return false;
    for (size_t i = 0; i < old->constraint_count; i++)
        if (!text_equal(old->constraints[i].clause, new->constraints[i].clause))
            return false;
    for (size_t i = 0; i < from->column_count; i++)
        if (!text_equal(old->columns.items[i], new->columns.items[i]) ||
            !text_equal(from->columns[i].generated, to->columns[i].generated) ||
            convert_respells(&from->columns[i].type, &to->columns[i].type))
            return false;
    for (size_t i = from->column_count; i < to->column_count; i++)
        if (!can_append(lite, to, &to->columns[i], arena))
            return false;
    return true;
}

static bool change_columns(Sqlite *lite, const Table *from, const Table *to,
                           const SqliteLayout *old, const SqliteLayout *new, Arena *arena,
                           Fault *fault, Error *err)
{
    bool appends = old && only_appends(lite, from, to, old, new, arena);
    Names stored;

    if (appends && from->column_count == to->column_count)
        return true;
    if (!sqlite_query(lite, arena, &stored, err, "SELECT name FROM pragma_table_xinfo(%Q)",
                      new->name))
        return false;
    if (stored.count == 0)
        return sqlite_drop(lite, new->name, err) && sqlite_create_table(lite, new, new->name, err);
    if (!appends)
        return sqlite_rebuild(lite, from, to, old, new, stored, fault, err);
    for (size_t i = from->column_count; i < to->column_count; i++)
        if (!names_contain(stored, sqlite_column_name(lite, to->columns[i].name, arena)) &&
            !sqlite_run(lite, err, "ALTER TABLE \"%w\" ADD COLUMN %s", new->name,
                        new->columns.items[i]))
            return false;
    return true;
}

/* A table that from lacks may be there all the same, made by hand; it is then rebuilt. */
static bool migrate_table(Sqlite *lite, const Table *from, const Table *to, Fault *fault,
                          Error *err)
{
    Arena arena = {0};
    SqliteLayout old = {0}, new;

    if (!sqlite_layout(lite, to, &arena, &new, err)) {
        arena_free(&arena);
        return false;
    }
    /* Fails only for a table made by hand, which is then rebuilt like a new one. */
    if (from && !sqlite_layout(lite, from, &arena, &old, err)) {
        from = NULL;
        old = (SqliteLayout){0};
    }
    bool ok = true;
    for (size_t i = 0; ok && i < old.index_count; i++)
        if (!has_index(&new, &old.indexes[i]))
            ok = sqlite_drop_index(lite, old.name, &old.indexes[i], err);
    ok = ok &&
         change_columns(lite, from ? from : to, to, from ? &old : NULL, &new, &arena, fault, err);
    for (size_t i = 0; ok && !fault->kind && i < new.index_count; i++)
        if (!has_index(&old, &new.indexes[i]))
            ok = sqlite_create_index(lite, new.name, &new.indexes[i], fault, err);
    if (ok && !fault->kind)
        notes_log(new.notes, &old.notes);
    arena_free(&arena);
    return ok || WRAP(err, "changing %s", to->name);
}

static bool migrate_all(Sqlite *lite, const Schema *from, const Schema *to, Fault *fault,
                        Error *err)
{
    Arena arena = {0};
    bool ok = sqlite_drop_changed_views(lite, from, to, err);

    for (size_t i = 0; ok && i < from->table_count; i++) {
        const Table *table = &from->tables[i];

        if (!schema_table(to, table->schema, table->name))
            ok = sqlite_drop(lite, sqlite_table_name(lite, table, &arena), err);
    }
    for (size_t i = 0; ok && !fault->kind && i < to->table_count; i++) {
        const Table *table = &to->tables[i];
        const Table *former = schema_table(from, table->schema, table->name);

        if (!former || !diff_same_table(former, table))
            ok = migrate_table(lite, former, table, fault, err);
        fault->set = fault->kind ? i : 0;
    }
    arena_free(&arena);
    return ok && (fault->kind || sqlite_create_views(lite, to, from, err));
}

bool sqlite_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                    Fault *fault, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Undo undo;

    (void)sequences;
    *fault = (Fault){0};
    if (!sqlite_check_names(lite, to, err) || !sqlite_enter(lite, &undo, err))
        return false;
    map_free(&lite->lookups);
    bool ok = migrate_all(lite, from, to, fault, err);
    return sqlite_leave(lite, undo, ok, fault, err);
}
