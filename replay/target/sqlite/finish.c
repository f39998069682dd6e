/* Readying the file for writers. Foreign keys are declared all along, and act for any connection
 * that turns them on, so only the counters have to move. */
#include <stdlib.h>

#include "replay/target/common/counters.h"
#include "replay/target/sqlite/layout.h"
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
    return sqlite_run(lite, err, "DELETE FROM sqlite_sequence WHERE name = %Q", table->name) &&
           sqlite_run(lite, err, "INSERT INTO sqlite_sequence VALUES (%Q, %lld)", table->name,
                      (long long)(next - 1));
}

bool sqlite_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    SequenceMove *moves = arena_alloc(arena, schema->table_count, sizeof *moves);
    bool has_counters;

    *out = (SequenceMoves){.items = moves};
    lite->is_fresh = false;
    if (!sqlite_has_table(lite, "sqlite_sequence", &has_counters, err))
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
