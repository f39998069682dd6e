#include "replay/rows/decode.h"

#include "replay/hints.h"

RowDecoder row_decoder(const Table *table, Arena *arena)
{
    RowDecoder decoder = {.table = table,
                          .names = arena_alloc(arena, table->column_count, sizeof(Slice)),
                          .places = arena_alloc(arena, table->column_count, sizeof(uint16_t))};

    for (size_t i = 0; i < table->column_count; i++)
        decoder.names[i] = slice_of(table->columns[i].name);
    return decoder;
}

static int place_of_field(RowDecoder *decoder, size_t number, Slice name)
{
    size_t count = decoder->table->column_count;

    if (number < count && slice_equal(decoder->names[decoder->places[number]], name))
        return decoder->places[number];
    for (size_t place = 0; place < count; place++) {
        if (!slice_equal(decoder->names[place], name))
            continue;
        if (number < count)
            decoder->places[number] = (uint16_t)place;
        return (int)place;
    }
    return -1;
}

bool row_decode(RowDecoder *decoder, Image image, Arena *cells, Cell *row, Error *err)
{
    const Table *table = decoder->table;

    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        int place = place_of_field(decoder, i, field->name);

        if (place < 0)
            return FAIL(err, ERROR_DAMAGED, HINT_VERIFY,
                        "a row of %s names column \"%.*s\", which its definition lacks",
                        table->name, (int)field->name.size, field->name.data);

        const Column *column = &table->columns[place];
        if (!*column->generated &&
            !cell_from_field(field, &column->type, table->dialect, false, cells, &row[place], err))
            return WRAP(err, "%s.%s", table->name, column->name);
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (row[i].state == CELL_ABSENT && !*table->columns[i].generated)
            return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a row of %s lacks column \"%s\"",
                        table->name, table->columns[i].name);
    return true;
}
