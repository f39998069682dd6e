/* replay/query/overlay.h: what a stretch of the log does to one table, held in memory, to be laid
 * over the table's rows in a full. Only the rows that the log touches are kept. Pure.
 *
 * The changes come first, and the full afterwards, so a row lacks the cells that no
 * change has named. */
#pragma once

#include "base/map.h"
#include "replay/query/join.h"

typedef struct Overlay Overlay;

/* Borrows table. If only is not NULL, it is borrowed too and holds the row_pack of the primary
 * key of each row that changes after the mark; no other row is then kept. */
Overlay *overlay_new(const Table *table, const Map *only);
void overlay_free(Overlay *overlay); /* accepts NULL */
size_t overlay_size_bytes(const Overlay *overlay);

/* False if the change does not fit the earlier ones, or finds its row by something other than the
 * primary key or all its values. The overlay is then of no more use. */
bool overlay_apply(Overlay *overlay, RowChange change);
/* Keeps the rows as they are now, to tell what the later changes did. */
void overlay_mark(Overlay *overlay);

/* Whether a row that changed after the mark lacks a cell that only the full has. */
bool overlay_needs_full(const Overlay *overlay);

typedef enum {
    FULL_ROW_UNTOUCHED,
    FULL_ROW_TAKEN,    /* the log has changed it */
    FULL_ROW_CONFLICT, /* the log inserts a row with its key */
} FullRow;

/* Call it for each row of the full, after the last change. For one that is taken, out has the row
 * as it was at the mark and as it is now, until the next call; or neither, if it did not change
 * after the mark. Nothing of row is kept. */
FullRow overlay_see_full_row(Overlay *overlay, const Cell *row, RowChange *out);
/* After that: a row that the log changes and the full lacks, or NULL. */
const Cell *overlay_missing_row(const Overlay *overlay);

/* Visits likewise the other rows that changed after the mark. */
bool overlay_visit(const Overlay *overlay, ChangeVisitor visit, void *context, Error *err);
