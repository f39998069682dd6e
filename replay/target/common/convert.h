/* replay/target/common/convert.h: what a change of type does to a value, for a database that cannot
 * be left to convert it. */
#pragma once

#include "chain/chunk/cell.h"

/* Whether the change alters how a value is spelled, as a larger scale does. */
bool convert_respells(const Type *from, const Type *to);
/* The value that the source holds after the change. out borrows from cell or arena. */
bool convert_cell(Cell cell, const Type *from, const Type *to, Dialect source, Arena *arena,
                  Cell *out, Error *err);
