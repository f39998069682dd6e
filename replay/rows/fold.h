/* replay/rows/fold.h: turns one table's changes into sets of rows that have the same effect, and
 * that a target which has drifted refuses just as it would the changes one by one. Pure. */
#pragma once

#include "replay/rows/plan.h"

typedef struct {
    const Cell *before, *after;
    RowOp op;     /* ROWS_INSERT, ROWS_UPDATE, ROWS_DELETE or ROWS_CLEAR */
    bool lenient; /* it may have been applied before; only for a table with a primary key */
} Change;

typedef enum {
    FOLD_NET, /* one net change for each key */
    /* The same, but a row that is known whole is deleted and inserted, not updated, so that
     * values can trade places under a unique index. */
    FOLD_REINSERT,
    FOLD_NONE, /* a set for each change, in source order */
} FoldMode;

/* Appends to plan, which then borrows the changes' cells. */
void fold_table(const Table *table, const Identity *identity, const Change *changes, size_t count,
                FoldMode mode, Plan *plan);
