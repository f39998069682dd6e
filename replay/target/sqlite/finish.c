/* Readying the file for writers. Foreign keys are declared all along, and act for any connection
 * that turns them on, so none has to be added. What was left out is tried again, and the
 * counters move. */
#include <stdlib.h>

#include "replay/target/common/counters.h"
#include "replay/target/sqlite/constraints.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"

static bool move_counter(Sqlite *lite, const Table *table, const Column *column,
                         Sequences sequences, int64_t margin, Arena *arena, SequenceMove *out,
                         Error *err)
{
    Names found;

    if (!sqlite_query(lite, arena, &found, err,
                      "SELECT max(\"%w\"), (SELECT seq FROM sqlite_sequence WHERE name = %Q)"
                      " FROM \"%w\"",
                      column->name, table->name, table->name))
        return false;
    int64_t highest = strtoll(found.items[0], NULL, 10);
    int64_t used = strtoll(found.items[1], NULL, 10);
    int64_t next = counter_next_value(table, column, sequences, highest > 0 ? highest : 0, margin);
    if (used >= next)
        next = used < INT64_MAX ? used + 1 : used;
    *out = counter_move(table, column, (uint64_t)next, arena);
    return sqlite_raise_counter(lite, table->name, next - 1, err);
}

/* A check that the table lacks goes in if the rows now allow it. A foreign key has never been tried
 * against them, so it may also have to go: in PostgreSQL, a row without its parent shows a key that
 * is NOT VALID or NOT ENFORCED. MySQL enforces its keys whatever old rows it holds. */
static bool settle_constraints(Sqlite *lite, const Schema *schema, const Table *table,
                               const SqliteLayout *layout, const char *definition, Arena *arena,
                               Error *err)
{
    for (size_t i = 0; i < layout->constraint_count; i++) {
        const SqliteConstraint *constraint = &layout->constraints[i];
        const ForeignKey *key = constraint->key;
        bool is_declared = sqlite_declares(definition, constraint);
        bool is_barred =
            key && layout_foreign_key_obstacle(&lite->format->abilities, schema, table, key, arena);
        bool needs_trial = key ? !is_barred && table->dialect != DIALECT_MYSQL : !is_declared;

        if (needs_trial &&
            !sqlite_rows_break(lite, table, layout->name, constraint, &is_barred, err)) {
            if (err->kind != ERROR_REFUSED)
                return false;
        } else if (is_declared == is_barred &&
                   !sqlite_set_constraint(lite, layout->name, constraint, !is_barred, err)) {
            return false;
        }
    }
    return true;
}

static bool complete_table(Sqlite *lite, const Schema *schema, const Table *table,
                           const Map *definitions, Error *err)
{
    Arena arena = {0};
    SqliteLayout layout;
    bool ok = true;

    if (sqlite_layout(lite, table, &arena, &layout, err)) {
        const char *definition = map_get(definitions, slice_of(layout.name));

        /* An index that still cannot be made stays on the list of what is left out. */
        for (size_t i = 0; ok && definition && i < layout.index_count; i++)
            ok = sqlite_create_index(lite, layout.name, &layout.indexes[i], &(Fault){0}, err) ||
                 err->kind == ERROR_REFUSED;
        ok = ok && (!definition ||
                    settle_constraints(lite, schema, table, &layout, definition, &arena, err));
    }
    arena_free(&arena);
    return ok || WRAP(err, "table %s", table->name);
}

bool sqlite_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    SequenceMove *moves = arena_alloc(arena, schema->table_count, sizeof *moves);
    Map definitions = {0};
    bool has_counters;

    *out = (SequenceMoves){.items = moves};
    lite->is_fresh = false;
    bool ok = sqlite_read_definitions(lite, &definitions, err);
    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = complete_table(lite, schema, &schema->tables[i], &definitions, err);
    map_free(&definitions);
    if (!ok || !sqlite_create_views(lite, schema, schema, err) ||
        !sqlite_has_table(lite, "sqlite_sequence", &has_counters, err))
        return false;
    for (size_t i = 0; has_counters && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const Column *column = sqlite_counter(table);

        if (column &&
            !move_counter(lite, table, column, sequences, margin, arena, &moves[out->count++], err))
            return false;
    }
    return true;
}
