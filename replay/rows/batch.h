/* replay/rows/batch.h: changes on their way to a target's open transaction. */
#pragma once

#include "replay/rows/convert.h"

/* Set target, in_source_order and counts, and zero the rest. */
typedef struct {
    Target *target;
    bool in_source_order;
    RowCounts *counts; /* kept up with what is written; may be NULL */
    Arena cells;       /* what the changes point into */
    TableChange *log;
    size_t count;
    size_t written; /* how many of them the target has */
    /* After a write that failed for drift: the table, and whether it was a rule beside its primary
     * key that objected. */
    const Mapped *drifted;
    bool constraint_objected;
    bool may_be_unenforced; /* that rule is one of the chain's checks, or a NOT NULL */
} Batch;

void batch_add(Batch *batch, Mapped *mapped, Change change);
size_t batch_size_bytes(const Batch *batch);
/* Writes the changes before end that are not written yet. Rows that do not fit are
 * ERROR_DIVERGED, with the table and the key. */
bool batch_write(Batch *batch, size_t end, Error *err);
/* Writes the rest, which are updates that may find no row. */
bool batch_write_where_found(Batch *batch, Error *err);
/* Forgets the changes from end on. Undoing those that were written is up to the caller. */
void batch_truncate(Batch *batch, size_t end);
/* Forgets every change, and leaves the batch ready. */
void batch_clear(Batch *batch);
