#include "replay/proof/source.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/hints.h"

enum { DEFAULT_BUDGET_MIB = 256, SHARES_IN_BUDGET = 32, CELL_BYTES_KEPT = 32 * 1024 };

size_t proof_share_bytes(size_t memory_bytes)
{
    return (memory_bytes ? memory_bytes : DEFAULT_BUDGET_MIB * MIB) / SHARES_IN_BUDGET;
}

const TableData *full_table_data(const Link *full, const Table *table)
{
    for (const TableData *data = full->tables; data < full->tables + full->table_count; data++)
        if (text_equal(data->name, table->name) &&
            (!*table->schema || text_equal(data->schema, table->schema)))
            return data;
    return NULL;
}

/* Turns the records of a full's chunks into rows of one table. */
typedef struct {
    const Table *table;
    Slice *names; /* of the columns */
    uint16_t
        *places; /* where each field of the last record went; the next is nearly always alike */
    Cell *row;
    Arena cells;
    uint64_t rows_left;
} Decoder;

static int place_of_field(Decoder *decoder, size_t number, Slice name)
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

static bool decode_row(Decoder *decoder, Image image, Error *err)
{
    const Table *table = decoder->table;

    if (decoder->cells.size_bytes > CELL_BYTES_KEPT)
        arena_free(&decoder->cells);
    memset(decoder->row, 0, table->column_count * sizeof *decoder->row);
    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        int place = place_of_field(decoder, i, field->name);

        if (place < 0)
            return FAIL(err, ERROR_DAMAGED, HINT_VERIFY,
                        "a row of %s names column \"%.*s\", which its definition lacks",
                        table->name, (int)field->name.size, field->name.data);

        const Column *column = &table->columns[place];
        if (!*column->generated && !cell_from_field(field, &column->type, table->dialect, false,
                                                    &decoder->cells, &decoder->row[place], err))
            return WRAP(err, "%s.%s", table->name, column->name);
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (decoder->row[i].state == CELL_ABSENT && !*table->columns[i].generated)
            return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a row of %s lacks column \"%s\"",
                        table->name, table->columns[i].name);
    return true;
}

static bool scan_chunk(Feed *feed, Decoder *decoder, RowVisitor visit, void *context, Error *err)
{
    const Record *record;

    if (!feed_open_next(feed, err))
        return false;
    while (feed_read(feed, &record, err)) {
        if (!record || decoder->rows_left == 0)
            return true;
        decoder->rows_left--;
        if (!decode_row(decoder, record->after, err) || !visit(context, decoder->row, err))
            return false;
    }
    return false;
}

static bool scan_full(const RowSource *source, RowVisitor visit, void *context, Error *err)
{
    const Table *table = source->table;
    const TableData *data = source->full.data;
    Arena arena = {0};
    bool ok = true;

    if (!data)
        return true;

    const ChunkRef **chunks = arena_alloc(&arena, data->chunk_count, sizeof(const ChunkRef *));
    Decoder decoder = {.table = table,
                       .rows_left = data->row_count,
                       .names = arena_alloc(&arena, table->column_count, sizeof(Slice)),
                       .places = arena_alloc(&arena, table->column_count, sizeof(uint16_t)),
                       .row = arena_alloc(&arena, table->column_count, sizeof(Cell))};
    for (size_t i = 0; i < table->column_count; i++)
        decoder.names[i] = slice_of(table->columns[i].name);
    for (size_t i = 0; i < data->chunk_count; i++)
        chunks[i] = &data->chunks[i];

    Feed *feed = feed_new(source->full.store, source->full.keyring, chunks, data->chunk_count,
                          source->full.fetch_bytes);
    for (size_t i = 0; ok && i < data->chunk_count; i++)
        ok = scan_chunk(feed, &decoder, visit, context, err);
    feed_free(feed);
    arena_free(&decoder.cells);
    arena_free(&arena);
    return ok || WRAP(err, "full %s", source->full.id);
}

RowSource source_of_full(Store *store, Keyring *keyring, const Link *full, const Table *table,
                         size_t memory_bytes)
{
    const TableData *data = full_table_data(full, table);

    return (RowSource){.table = table,
                       .row_count = data ? data->row_count : 0,
                       .scan = scan_full,
                       .full = {store, keyring, full->id, data, proof_share_bytes(memory_bytes)}};
}

static bool scan_target(const RowSource *source, RowVisitor visit, void *context, Error *err)
{
    return target_read_all(source->target, source->table, visit, context, err);
}

RowSource source_of_target(Target *target, const Table *table)
{
    return (RowSource){.table = table, .scan = scan_target, .target = target};
}
