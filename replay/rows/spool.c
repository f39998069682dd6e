#include "replay/rows/spool.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/temp_file.h"

/* Where a block lies in the file. A size of 0 stands for no block. */
typedef struct {
    uint64_t offset, size;
} Extent;

/* A block is the Extent of the part's previous block, then its records, each after its size.
 * Linking the blocks this way keeps their list out of memory. */
typedef struct {
    Buffer block;      /* the one being filled */
    Extent last_block; /* the newest in the file */
} Part;

struct Spool {
    Part *parts;
    size_t part_count;
    size_t held_bytes, memory_bytes;
    TempFile file;
};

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
    temp_file_close(&spool->file);
    free(spool->parts);
    free(spool);
}

static bool spill(Spool *spool, Error *err)
{
    for (Part *part = spool->parts; part < spool->parts + spool->part_count; part++) {
        if (part->block.size == 0)
            continue;
        part->last_block = (Extent){spool->file.size_bytes, part->block.size};
        if (!temp_file_append(&spool->file, &part->block, err))
            return false;
        buffer_free(&part->block);
    }
    spool->held_bytes = 0;
    return true;
}

bool spool_add(Spool *spool, size_t part, Slice record, Error *err)
{
    Part *into = &spool->parts[part];
    size_t size_before = into->block.size;
    uint32_t size = (uint32_t)record.size;

    assert(part < spool->part_count);
    if (into->block.size == 0)
        buffer_append(&into->block, &into->last_block, sizeof into->last_block);
    buffer_append(&into->block, &size, sizeof size);
    buffer_append(&into->block, record.data, record.size);
    spool->held_bytes += into->block.size - size_before;
    return spool->held_bytes <= spool->memory_bytes || spill(spool, err);
}

bool spool_take(Spool *spool, size_t part, SpoolVisitor visit, void *context, Error *err)
{
    Buffer block = spool->parts[part].block;
    Extent previous = spool->parts[part].last_block;
    bool ok = true;

    spool->held_bytes -= block.size;
    spool->parts[part] = (Part){0};
    while (ok && (block.size || previous.size)) {
        uint32_t size;

        ok = stop_check(err) && (block.size || temp_file_read(&spool->file, previous.offset,
                                                              previous.size, &block, err));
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
