#include "replay/proof/spool.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/target.h"

/* A packed cell is its state, its size, its bytes, and the NUL that every Cell has after them. */
enum { CELL_HEADER_BYTES = 1 + sizeof(uint32_t) };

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

/* A block is the number of the part's previous block (0 for none), then its records, each after
 * its size. Linking the blocks this way keeps their list out of memory. */
typedef struct {
    Buffer block;        /* the one being filled */
    uint64_t last_block; /* the newest in the scratch target, or 0 */
} Part;

struct Spool {
    Part *parts;
    size_t part_count;
    size_t held_bytes, memory_bytes;
    Target *scratch; /* NULL until memory runs out */
    const Table *blocks;
    uint64_t block_count;
    Arena arena;
};

static const char blocks_schema[] =
    "{\"Tables\":[{\"Schema\":\"public\",\"Name\":\"blocks\",\"Columns\":["
    "{\"name\":\"id\",\"type\":{\"kind\":\"Integer\",\"width\":64}},"
    "{\"name\":\"bytes\",\"type\":{\"kind\":\"Blob\",\"blob_size\":3}}],"
    "\"PrimaryKey\":{\"Name\":\"key\",\"Columns\":[{\"Column\":\"id\"}],\"Unique\":true}}]}";
static const uint16_t block_places[] = {0, 1};

Spool *spool_new(size_t part_count, size_t memory_bytes)
{
    Spool *spool = mem_alloc(1, sizeof *spool);

    *spool = (Spool){.parts = mem_alloc(part_count, sizeof(Part)),
                     .part_count = part_count,
                     .memory_bytes = memory_bytes};
    return spool;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    for (size_t i = 0; i < spool->part_count; i++)
        buffer_free(&spool->parts[i].block);
    target_close(spool->scratch);
    arena_free(&spool->arena);
    free(spool->parts);
    free(spool);
}

static bool open_scratch(Spool *spool, Error *err)
{
    const Schema none = {.digest = ""};
    const Schema *schema = schema_parse(blocks_schema, DIALECT_POSTGRES, &spool->arena, err);
    Fault fault = {0};

    assert(schema);
    spool->blocks = schema->tables;
    spool->scratch = target_open_scratch(err);
    return spool->scratch &&
           spool->scratch->ops->migrate(spool->scratch, &none, schema, (Sequences){0}, &fault, err);
}

typedef struct {
    char text[24];
} BlockId;

static Cell block_id(uint64_t number, BlockId *id)
{
    int size = snprintf(id->text, sizeof id->text, "%" PRIu64, number);

    return (Cell){id->text, (uint32_t)size, CELL_SET};
}

static bool spill(Spool *spool, Error *err)
{
    if (!spool->scratch && !open_scratch(spool, err))
        return false;
    for (Part *part = spool->parts; part < spool->parts + spool->part_count; part++) {
        if (part->block.size == 0)
            continue;

        BlockId id;
        const Cell row[] = {block_id(++spool->block_count, &id),
                            {part->block.data, (uint32_t)part->block.size, CELL_SET}};
        const RowSet insert = {.table = spool->blocks,
                               .op = ROWS_INSERT,
                               .set = {block_places, ARRAY_LEN(block_places)},
                               .changes = &(RowChange){.after = row},
                               .count = 1};
        Fault fault = {0};
        if (!spool->scratch->ops->write(spool->scratch, &insert, 1, &fault, err))
            return false;
        assert(fault.kind == FAULT_NONE);
        part->last_block = spool->block_count;
        buffer_free(&part->block);
    }
    spool->held_bytes = 0;
    return true;
}

bool spool_add(Spool *spool, size_t part, Slice record, Error *err)
{
    /* However large the budget, a block stays far below the size that SQLite allows a value. */
    const size_t most_block_bytes = 64 * MIB;
    Part *into = &spool->parts[part];
    size_t size_before = into->block.size;
    uint32_t size = (uint32_t)record.size;

    assert(part < spool->part_count);
    if (into->block.size == 0)
        buffer_append(&into->block, &into->last_block, sizeof into->last_block);
    buffer_append(&into->block, &size, sizeof size);
    buffer_append(&into->block, record.data, record.size);
    spool->held_bytes += into->block.size - size_before;
    return (spool->held_bytes <= spool->memory_bytes && into->block.size <= most_block_bytes) ||
           spill(spool, err);
}

static bool copy_block(void *block, const Cell *row, Error *err)
{
    (void)err;
    buffer_append(block, row[1].data, row[1].size);
    return true;
}

bool spool_take(Spool *spool, size_t part, SpoolVisitor visit, void *context, Error *err)
{
    Buffer block = spool->parts[part].block;
    uint64_t previous = spool->parts[part].last_block;
    bool ok = true;

    spool->held_bytes -= block.size;
    spool->parts[part] = (Part){0};
    while (ok && (block.size || previous)) {
        BlockId id;
        const Cell like[] = {block_id(previous, &id), {0}};
        uint32_t size;

        ok = stop_check(err) &&
             (block.size || spool->scratch->ops->read(spool->scratch, spool->blocks,
                                                      (ColumnList){block_places, 1}, like, 1,
                                                      copy_block, &block, err));
        if (!ok)
            break;
        assert(block.size > sizeof previous);
        memcpy(&previous, block.data, sizeof previous);
        for (size_t at = sizeof previous; ok && at < block.size; at += sizeof size + size) {
            memcpy(&size, block.data + at, sizeof size);
            ok = visit(context, (Slice){block.data + at + sizeof size, size}, err);
        }
        buffer_truncate(&block, 0);
    }
    buffer_free(&block);
    return ok;
}
