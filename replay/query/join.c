/* A hash join. The old rows are found through an index in memory, which holds only a hash and an
 * offset for each. If even that is too large, the keys are taken in several passes. */
#include "replay/query/join.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/query/row_file.h"
#include "replay/rows/row.h"

#define PAIRED UINT64_MAX

/* Rows with one hash are chained in the order in which they were added. */
typedef struct {
    uint64_t offset; /* PAIRED once a new row has taken it */
    uint32_t hash;
    uint32_t next; /* a place in entries, plus one; 0 at the end */
} Entry;

struct Join {
    Shape shapes[2];
    RowFile *files[2];
    uint64_t old_count;
    size_t index_bytes;
    ReadRow rows[2];

    uint64_t pass, passes;
    Entry *entries;
    size_t entry_count;
    uint32_t *buckets; /* as Entry.next */
};

Join *join_new(Shape old_shape, Shape new_shape, size_t budget_bytes)
{
    Join *join = mem_alloc(1, sizeof *join);

    *join = (Join){.shapes = {old_shape, new_shape},
                   .files = {row_file_new(budget_bytes / 4), row_file_new(budget_bytes / 4)},
                   .index_bytes = budget_bytes / 2};
    return join;
}

void join_free(Join *join)
{
    if (!join)
        return;
    for (Side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        row_file_free(join->files[side]);
        read_row_free(&join->rows[side]);
    }
    free(join->entries);
    free(join->buckets);
    free(join);
}

bool join_add(Join *join, Side side, const Cell *row, Error *err)
{
    join->old_count += side == SIDE_OLD;
    return row_file_add(join->files[side], row, join->shapes[side].width, err);
}

/* Reads the next row, and says whether its key belongs to this pass. */
static bool read_next(Join *join, Side side, uint64_t *offset, uint32_t *hash, bool *in_pass,
                      Error *err)
{
    if (!stop_check(err) || !row_file_read(join->files[side], offset, &join->rows[side], err))
        return false;
    uint64_t whole = row_hash(join->rows[side].cells, join->shapes[side].key);
    *hash = (uint32_t)whole;
    *in_pass = (whole >> 32) % join->passes == join->pass;
    return true;
}

static bool index_old_rows(Join *join, Error *err)
{
    join->entry_count = 0;
    for (uint64_t offset = 0; offset < row_file_size(join->files[SIDE_OLD]);) {
        Entry entry = {.offset = offset};
        bool in_pass;

        if (!read_next(join, SIDE_OLD, &offset, &entry.hash, &in_pass, err))
            return false;
        if (in_pass)
            ARRAY_PUSH(join->entries, join->entry_count, entry);
    }
    free(join->buckets);
    join->buckets = mem_alloc(join->entry_count + 1, sizeof *join->buckets);
    for (size_t i = join->entry_count; i > 0; i--) {
        uint32_t *bucket = &join->buckets[join->entries[i - 1].hash % (join->entry_count + 1)];

        join->entries[i - 1].next = *bucket;
        *bucket = (uint32_t)i;
    }
    return true;
}

static bool sides_agree(const Join *join, ColumnList old_columns, ColumnList new_columns)
{
    for (size_t i = 0; i < old_columns.count; i++)
        if (!cell_equal(join->rows[SIDE_OLD].cells[old_columns.places[i]],
                        join->rows[SIDE_NEW].cells[new_columns.places[i]]))
            return false;
    return true;
}

/* Takes out of the index an old row with the key of the new one that was read last. */
static bool take_partner(Join *join, uint32_t hash, bool *found, Error *err)
{
    uint32_t *link = &join->buckets[hash % (join->entry_count + 1)];

    for (*found = false; *link; link = &join->entries[*link - 1].next) {
        Entry *entry = &join->entries[*link - 1];
        uint64_t offset = entry->offset;

        if (entry->hash != hash)
            continue;
        if (!row_file_read(join->files[SIDE_OLD], &offset, &join->rows[SIDE_OLD], err))
            return false;
        *found = sides_agree(join, join->shapes[SIDE_OLD].key, join->shapes[SIDE_NEW].key);
        if (*found) {
            entry->offset = PAIRED;
            *link = entry->next;
            break;
        }
    }
    return true;
}

static bool visit_pass(Join *join, ChangeVisitor visit, void *context, Error *err)
{
    for (uint64_t offset = 0; offset < row_file_size(join->files[SIDE_NEW]);) {
        uint32_t hash;
        bool in_pass, found = false;

        if (!read_next(join, SIDE_NEW, &offset, &hash, &in_pass, err) ||
            (in_pass && !take_partner(join, hash, &found, err)))
            return false;
        if (!in_pass || (found && sides_agree(join, join->shapes[SIDE_OLD].compared,
                                              join->shapes[SIDE_NEW].compared)))
            continue;
        RowChange change = {found ? join->rows[SIDE_OLD].cells : NULL, join->rows[SIDE_NEW].cells};
        if (!visit(context, change, err))
            return false;
    }
    for (Entry *entry = join->entries; entry < join->entries + join->entry_count; entry++)
        if (entry->offset != PAIRED &&
            !(row_file_read(join->files[SIDE_OLD], &entry->offset, &join->rows[SIDE_OLD], err) &&
              visit(context, (RowChange){.before = join->rows[SIDE_OLD].cells}, err)))
            return false;
    return true;
}

bool join_visit(Join *join, ChangeVisitor visit, void *context, Error *err)
{
    join->passes =
        1 + join->old_count * (sizeof(Entry) + sizeof *join->buckets) / join->index_bytes;
    for (join->pass = 0; join->pass < join->passes; join->pass++)
        if (!index_old_rows(join, err) || !visit_pass(join, visit, context, err))
            return false;
    return true;
}
