/* replay/target/expr/formula.h: computes a generated column here, for a database that would get
 * another value than the source did. */
#pragma once

#include "chain/chunk/cell.h"

typedef struct Formula Formula;

/* NULL if the expression has a part whose exact result is not known. Borrows table. */
const Formula *formula_compile(const Table *table, const Column *column, Arena *arena);
/* Whether it needs the column at place, which is never a generated one. */
bool formula_reads(const Formula *formula, size_t place);
/* row has a value or NULL for each column that it reads. ERROR_REFUSED if, for this row, the
 * result depends on something that the chain does not record. */
bool formula_evaluate(const Formula *formula, const Cell *row, Arena *arena, Cell *out, Error *err);
