/* replay/query/join.h: pairs the rows of a table's two states, in bounded memory, and gives
 * those that differ. Not thread-safe. */
#pragma once

#include "replay/target/rows.h"

typedef struct Join Join;

typedef enum { SIDE_OLD, SIDE_NEW } Side;

/* Gets a row that only the old state has (no after), that only the new one has (no before), or that
 * has changed. The rows are borrowed for the call. */
typedef bool (*ChangeVisitor)(void *context, RowChange change, Error *err);

/* The columns of one side. The lists of the two sides have the same length and order. */
typedef struct {
    size_t width;
    ColumnList key;      /* pairs the rows; several may have the same */
    ColumnList compared; /* a pair that agrees in these has not changed */
} Shape;

/* Borrows the lists. */
Join *join_new(Shape old_shape, Shape new_shape, size_t budget_bytes);
void join_free(Join *join); /* accepts NULL */

bool join_add(Join *join, Side side, const Cell *row, Error *err);
/* Call it once, after the last row. */
bool join_visit(Join *join, ChangeVisitor visit, void *context, Error *err);
