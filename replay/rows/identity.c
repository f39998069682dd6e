#include "replay/rows/identity.h"

/* Empty if a change cannot find a row by this index. */
static ColumnList key_columns(const Table *table, const Index *index, Arena *arena, bool *generated)
{
    uint16_t *places = arena_alloc(arena, index->part_count, sizeof *places);

    for (size_t i = 0; i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);
        if (place >= 0 && *table->columns[place].generated)
            *generated = true;
        if (place < 0 || *table->columns[place].generated)
            return (ColumnList){0};
        places[i] = (uint16_t)place;
    }
    return (ColumnList){places, index->part_count};
}

Identity identity_of(const Table *table, Arena *arena)
{
    uint16_t *stored = arena_alloc(arena, table->column_count, sizeof *stored);
    ColumnList *uniques = arena_alloc(arena, table->index_count, sizeof *uniques);
    Identity identity = {.stored.places = stored, .uniques = uniques};

    for (size_t i = 0; i < table->column_count; i++)
        if (!*table->columns[i].generated)
            stored[identity.stored.count++] = (uint16_t)i;
    if (table->primary_key)
        identity.primary = key_columns(table, table->primary_key, arena, &identity.generated_key);
    for (size_t i = 0; i < table->index_count; i++) {
        const Index *index = &table->indexes[i];
        if (!index->unique || index->deferrable || *index->predicate)
            continue;
        uniques[identity.unique_count] = key_columns(table, index, arena, &identity.generated_key);
        identity.unique_count += uniques[identity.unique_count].count > 0;
    }
    return identity;
}

const ColumnList *identity_key(const Identity *identity, const Cell *before)
{
    if (identity->primary.count && row_has_key(before, identity->primary))
        return &identity->primary;
    for (size_t i = 0; i < identity->unique_count; i++)
        if (row_has_key(before, identity->uniques[i]))
            return &identity->uniques[i];
    return NULL;
}
