/* replay/cursor/counts.h: how many rows replay has left in each table. A rotated full lists its own
 * counts, so the two can be checked against each other with no request and no scan.
 *
 * Counts change with nearly every commit, so all copies of a cursor share one RowCounts. It follows
 * the target's transaction, and belongs to whichever thread is using the target. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

#define COUNT_UNKNOWN INT64_C(-1)

typedef struct {
    const char *table; /* "schema.table" */
    int64_t rows;      /* with what the open transaction has written */
    int64_t at_savepoint, committed;
} RowCount;

/* A zeroed RowCounts knows no table. */
typedef struct {
    RowCount *items; /* sorted by name */
    size_t count, capacity;
} RowCounts;

/* These accept NULL for counts. */

/* NULL if the count is unknown. The result lasts until the next row_counts_set. */
RowCount *row_counts_find(const RowCounts *counts, const char *table);
void row_counts_commit(RowCounts *counts);
void row_counts_rollback(RowCounts *counts);
void row_counts_savepoint(RowCounts *counts);
void row_counts_rollback_to_savepoint(RowCounts *counts);

/* rows may be COUNT_UNKNOWN. arena is the one that holds counts. */
void row_counts_set(RowCounts *counts, const char *table, int64_t rows, Arena *arena);
