/* replay/rows/plan.h: groups changes of rows into the sets that a target takes. Pure. */
#pragma once

#include "base/map.h"
#include "replay/rows/identity.h"

/* A zeroed Plan is empty. It borrows the cells of its changes. */
typedef struct {
    RowSet *sets;
    size_t count;
    Arena arena;
} Plan;

void plan_free(Plan *plan);

typedef struct Unsorted Unsorted;

/* Appends one table's sets to a plan. */
typedef struct {
    Plan *plan;
    const Table *table;
    const Identity *identity;
    Unsorted *rows; /* added since the last planner_end_sets */
    size_t row_count;
    Map shapes;
    uint16_t *places; /* room to work out a shape */
} Planner;

Planner planner_of(Plan *plan, const Table *table, const Identity *identity);
void planner_free(Planner *planner);

/* Adds a net change, with both its rows. All those up to planner_end_sets are found by the same
 * key, or by their whole rows if key is NULL. */
void planner_add(Planner *planner, const ColumnList *key, RowOp op, RowChange change);
/* Sorts those changes into sets: by op, then by the columns that they set, then by key. */
void planner_end_sets(Planner *planner, const ColumnList *key);
/* Adds a set of just this change. Either of its rows may be NULL. */
void planner_add_alone(Planner *planner, RowOp op, RowChange change);
