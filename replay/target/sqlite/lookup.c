#include "replay/target/sqlite/lookup.h"

#include "replay/target/common/sets.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"

enum { LOOKUP_COLUMN_LIMIT = 32 };

/* Whether the first parts of the index are all of match, or all of a unique one are in match. */
static bool serves(const Table *table, const Index *index, ColumnList match)
{
    bool unique = index->unique || index == table->primary_key;
    size_t leading = 0;

    if (*index->predicate)
        return false;
    for (size_t i = 0; i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);

        if (place < 0)
            return false;
        if (leading == i && column_list_find(match, (size_t)place) >= 0)
            leading++;
    }
    return leading == match.count || (unique && leading == index->part_count);
}

static bool has_lookup(const Sqlite *lite, const Table *table, ColumnList match)
{
    if (table->primary_key && serves(table, table->primary_key, match))
        return true;
    for (size_t i = 0; i < table->index_count; i++) {
        const Index *index = &table->indexes[i];

        if (layout_keeps_index(&lite->format->abilities, table, index) &&
            serves(table, index, match))
            return true;
    }
    return false;
}

/* Made at the first need, so that a table which only grows never pays for one. */
bool sqlite_ensure_lookup(Sqlite *lite, const Table *table, ColumnList match, Error *err)
{
    if (match.count == 0 || lite->transaction != WRITING || has_lookup(lite, table, match))
        return true;

    Arena arena = {0};
    Buffer parts = {0};
    const char *stored = sqlite_table_name(lite, table, &arena);
    for (size_t i = 0; i < match.count && i < LOOKUP_COLUMN_LIMIT; i++) {
        const Column *column = &table->columns[match.places[i]];

        buffer_puts(&parts, i ? ", " : "");
        buffer_puts(&parts, sqlite_quoted_column(lite, column->name, &arena));
    }
    const char *name = sqlite_hashed_name("find", stored, buffer_text(&parts), &arena);
    bool ok = map_get(&lite->lookups, slice_of(name)) ||
              sqlite_run(lite, err, "CREATE INDEX IF NOT EXISTS \"%w\" ON \"%w\" (%s)", name,
                         stored, buffer_text(&parts));
    map_put(&lite->lookups, slice_of(name), ok ? lite : NULL);
    buffer_free(&parts);
    arena_free(&arena);
    return ok;
}
