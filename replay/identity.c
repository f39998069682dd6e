#include "replay/identity.h"

enum { DESCRIBED_VALUE_BYTES = 60, DESCRIBED_ROW_BYTES = 400 };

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

bool row_has(const Cell *row, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++)
        if (row[columns.places[i]].state == CELL_ABSENT)
            return false;
    return true;
}

bool row_has_key(const Cell *row, ColumnList key)
{
    for (size_t i = 0; i < key.count; i++)
        if (row[key.places[i]].state != CELL_SET)
            return false;
    return true;
}

bool rows_agree(const Cell *a, const Cell *b, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++)
        if (!cell_equal(a[columns.places[i]], b[columns.places[i]]))
            return false;
    return true;
}

bool row_changes(const Cell *before, const Cell *after, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        uint16_t place = columns.places[i];
        if (after[place].state != CELL_ABSENT && !cell_equal(before[place], after[place]))
            return true;
    }
    return false;
}

void row_describe(const Table *table, const Cell *row, ColumnList columns, Buffer *out)
{
    size_t start = out->size;

    for (size_t i = 0; i < columns.count; i++) {
        const Column *column = &table->columns[columns.places[i]];
        if (row[columns.places[i]].state == CELL_ABSENT)
            continue;
        if (out->size - start > DESCRIBED_ROW_BYTES) {
            buffer_puts(out, ", ...");
            return;
        }
        buffer_printf(out, "%s%s=", out->size > start ? ", " : "", column->name);
        cell_describe(row[columns.places[i]], &column->type, DESCRIBED_VALUE_BYTES, out);
    }
}

Cell *row_copy(const Table *table, const Cell *row, Arena *arena)
{
    Cell *copy = arena_copy(arena, row, table->column_count, sizeof *copy);

    for (size_t i = 0; i < table->column_count; i++)
        if (row[i].state == CELL_SET)
            copy[i].data = arena_strndup(arena, row[i].data, row[i].size);
    return copy;
}

bool row_note_found(void *context, const Cell *row, Error *err)
{
    (void)row, (void)err;
    *(bool *)context = true;
    return true;
}
