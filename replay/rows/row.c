#include "replay/rows/row.h"

#include <assert.h>

#include "base/digest.h"
#include "base/mem.h"

enum { DESCRIBED_VALUE_BYTES = 60, DESCRIBED_ROW_BYTES = 400 };
/* A packed cell is its state, its size, its bytes, and the NUL that every Cell has after them. */
enum { CELL_HEADER_BYTES = 1 + sizeof(uint32_t) };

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

uint64_t row_hash(const Cell *row, ColumnList columns)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < columns.count; i++)
        hash = digest_quick(cell_slice(row[columns.places[i]]), hash);
    return hash;
}

void row_pack(const Cell *row, ColumnList columns, Buffer *out)
{
    size_t size = columns.count * (CELL_HEADER_BYTES + 1);

    for (size_t i = 0; i < columns.count; i++)
        size += row[columns.places[i]].size;

    char *next = buffer_reserve(out, size);
    for (size_t i = 0; i < columns.count; i++) {
        const Cell *cell = &row[columns.places[i]];

        *next = (char)cell->state;
        memcpy(next + 1, &cell->size, sizeof cell->size);
        next += CELL_HEADER_BYTES;
        if (cell->size)
            memcpy(next, cell->data, cell->size);
        next += cell->size;
        *next++ = '\0';
    }
    buffer_advance(out, size);
}

Slice row_unpack(Slice packed, ColumnList columns, Cell *row)
{
    const char *next = packed.data;

    for (size_t i = 0; i < columns.count; i++) {
        Cell *cell = &row[columns.places[i]];

        *cell = (Cell){.data = next + CELL_HEADER_BYTES, .state = (CellState)*next};
        memcpy(&cell->size, next + 1, sizeof cell->size);
        next = cell->data + cell->size + 1;
    }
    assert(next <= packed.data + packed.size);
    return (Slice){next, packed.size - (size_t)(next - packed.data)};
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
