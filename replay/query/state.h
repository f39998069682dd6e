/* replay/query/state.h: tables as they stood at a point of a chain, and the difference between two
 * such states. A table comes from an overlay where it can, and else from a scratch copy that is
 * built as `restore` would build it. Where the chain cannot tell the rows exactly, opening fails.
 * Not thread-safe. */
#pragma once

#include "replay/query/overlays.h"

typedef struct State State;

/* Borrows all three. */
State *state_open(Query *query, const ChainPoint *point, const TableFilter *filter, Error *err);
void state_free(State *state); /* accepts NULL */

/* The source's whole schema at that point. */
const Schema *state_schema(const State *state);
/* Visits the rows of one of its tables that the filter takes, in no order. Once for each table.
 * A parent also gives the rows of those partitions and heirs that the filter does not take. */
bool state_scan(State *state, const Table *table, RowVisitor visit, void *context, Error *err);

typedef struct StatePair StatePair;

/* A table that the filter takes, as each side has it. One of the two may be NULL. */
typedef struct {
    const Table *sides[2];
} TablePair;

static inline const Table *table_pair_either(TablePair pair)
{
    return pair.sides[SIDE_NEW] ? pair.sides[SIDE_NEW] : pair.sides[SIDE_OLD];
}

/* points holds the old side's and then the new side's, which may be the earlier one. only is as in
 * OverlayRequest. Borrows everything. */
StatePair *state_pair_open(Query *query, const ChainPoint points[2], const TableFilter *filter,
                           const Map *only, Error *err);
void state_pair_free(StatePair *pair); /* accepts NULL */

const Schema *state_pair_schema(const StatePair *pair, Side side);
const TablePair *state_pair_tables(const StatePair *pair, size_t *count);
/* Visits the rows that differ, once for each table. Rows are paired by their key, or else by all
 * their values, and compared in the columns that both sides have. Each row has its own side's
 * columns. */
bool state_pair_visit(StatePair *pair, TablePair tables, ChangeVisitor visit, void *context,
                      Error *err);

/* Adds a glob that takes just that table. */
Names state_names_with_table(Names globs, const Table *table, Arena *arena);
