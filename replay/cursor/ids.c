#include "replay/cursor/ids.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/scan.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/target/traits.h"

void id_range_join(IdRange *range, IdRange other)
{
    range->low = MIN(range->low, other.low);
    range->high = MAX(range->high, other.high);
}

void id_range_note(IdRange *range, Cell cell)
{
    int64_t value;

    if (cell.state == CELL_SET && scan_integer(cell_slice(cell), &value))
        id_range_join(range, (IdRange){value, value});
}

const char *seen_ids_name(const Schema *schema, const Table *table, const Column *column,
                          Arena *arena)
{
    const Table *owner = column_is_counter(column) ? table : NULL;

    for (size_t depth = 0; table->parent && depth < schema->table_count; depth++) {
        table = schema_table(schema, table->schema, table->parent);
        int place = table ? table_column(table, column->name) : -1;
        if (place < 0)
            break;
        if (column_is_counter(&table->columns[place]))
            owner = table;
    }
    return owner ? names_of_column(owner, slice_of(column->name), arena) : NULL;
}

/* The place of the first item that is not before column. */
static size_t place_of(const SeenIds *ids, const char *column)
{
    size_t low = 0, high = ids->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strcmp(ids->items[middle]->column, column) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL unless a value was seen. */
static const IdRange *find(const SeenIds *ids, const char *column)
{
    size_t place = ids && column ? place_of(ids, column) : 0;
    const SeenId *item = ids && column && place < ids->count ? ids->items[place] : NULL;

    return item && text_equal(item->column, column) && item->range.low <= item->range.high
               ? &item->range
               : NULL;
}

IdRange *seen_ids_range(SeenIds *ids, const char *column, Arena *arena)
{
    size_t place = place_of(ids, column);

    if (place < ids->count && text_equal(ids->items[place]->column, column))
        return &ids->items[place]->range;
    /* The room doubles each time the count reaches a power of two. */
    if ((ids->count & (ids->count - 1)) == 0) {
        SeenId **items = (SeenId **)arena_alloc(arena, MAX(2 * ids->count, 1), sizeof(SeenId *));

        for (size_t i = 0; i < ids->count; i++)
            items[i] = ids->items[i];
        ids->items = items;
    }
    for (size_t i = ids->count++; i > place; i--)
        ids->items[i] = ids->items[i - 1];
    ids->items[place] = arena_alloc(arena, 1, sizeof(SeenId));
    *ids->items[place] = (SeenId){arena_strdup(arena, column), ID_RANGE_EMPTY};
    return &ids->items[place]->range;
}

void seen_ids_join(SeenIds *ids, const SeenIds *from, Arena *arena)
{
    for (size_t i = 0; from && i < from->count; i++)
        id_range_join(seen_ids_range(ids, from->items[i]->column, arena), from->items[i]->range);
}

void seen_ids_rename(SeenIds *ids, const Schema *schema, const Rename *rename, Arena *arena)
{
    const Table *table = schema_table(schema, rename->schema, rename->table);

    for (size_t i = 0; table && rename->kind != RENAME_LABEL && i < table->column_count; i++) {
        const char *column = table->columns[i].name;
        const IdRange *range = find(ids, names_of_column(table, slice_of(column), arena));
        Table renamed = *table;

        if (rename->kind == RENAME_TABLE)
            renamed.name = rename->to;
        else if (text_equal(column, rename->from))
            column = rename->to;
        if (range)
            id_range_join(
                seen_ids_range(ids, names_of_column(&renamed, slice_of(column), arena), arena),
                *range);
    }
}

void seen_ids_keep(SeenIds *ids, const Schema *schema)
{
    Arena scratch = {0};
    Map counters = {0};
    size_t count = 0;

    if (!ids || ids->count == 0)
        return;
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        for (const Column *c = t->columns; c < t->columns + t->column_count; c++)
            if (column_is_counter(c))
                map_put(&counters, slice_of(names_of_column(t, slice_of(c->name), &scratch)), ids);
    for (size_t i = 0; i < ids->count; i++)
        if (map_get(&counters, slice_of(ids->items[i]->column)))
            ids->items[count++] = ids->items[i];
    ids->count = count;
    map_free(&counters);
    arena_free(&scratch);
}

Sequences seen_ids_add_to(const SeenIds *ids, const Schema *schema, Sequences sequences,
                          Arena *arena)
{
    size_t room = sequences.count, count = sequences.count;

    for (size_t i = 0; i < schema->table_count; i++)
        for (size_t k = 0; k < schema->tables[i].column_count; k++)
            room += column_is_counter(&schema->tables[i].columns[k]);
    Sequence *all = arena_alloc(arena, room, sizeof *all);
    for (size_t i = 0; i < sequences.count; i++)
        all[i] = sequences.items[i];
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        for (const Column *c = t->columns; c < t->columns + t->column_count; c++) {
            const IdRange *range =
                column_is_counter(c) ? find(ids, seen_ids_name(schema, t, c, arena)) : NULL;

            if (range)
                all[count++] = (Sequence){t->schema,
                                          "",
                                          "",
                                          t->name,
                                          c->name,
                                          .min_value = range->low,
                                          .last_value = range->high,
                                          .is_called = true,
                                          .last_value_valid = true};
        }
    }
    return (Sequences){all, count};
}
