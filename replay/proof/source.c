#include "replay/proof/source.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/budget.h"
#include "replay/rows/decode.h"

enum { SHARES_IN_BUDGET = 32, CELL_BYTES_KEPT = 32 * 1024 };

size_t proof_share_bytes(size_t memory_bytes)
{
    return budget_total_bytes(memory_bytes) / SHARES_IN_BUDGET;
}

typedef struct {
    RowDecoder rows;
    Cell *row;
    Arena cells;
    uint64_t rows_left;
} Decoder;

static bool decode_row(Decoder *decoder, Image image, Error *err)
{
    if (decoder->cells.size_bytes > CELL_BYTES_KEPT)
        arena_free(&decoder->cells);
    memset(decoder->row, 0, decoder->rows.table->column_count * sizeof *decoder->row);
    return row_decode(&decoder->rows, image, &decoder->cells, decoder->row, err);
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
    Decoder decoder = {.rows = row_decoder(table, &arena),
                       .rows_left = data->row_count,
                       .row = arena_alloc(&arena, table->column_count, sizeof(Cell))};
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
