/* replay/proof/repair.h: makes a target's table equal to a source of right rows. */
#pragma once

#include "replay/proof/compare.h"

/* Works in target's open write transaction, and leaves it open; after a failure the caller rolls
 * back. table is as the target has it. out tells what differed. options->visit must be NULL.
 *
 * Only the rows that differ are written, and of those only the columns that differ. A column that
 * right lacks keeps its value, and takes its default in a row that is added. Two cases empty the
 * table and load it again: wrong rows that the database cannot single out by their values, and a
 * large table with no primary key in which most rows are wrong. Right rows that break a constraint
 * of the target are ERROR_DIVERGED. */
bool repair_table(Target *target, const Table *table, const RowSource *right,
                  const CompareOptions *options, Difference *out, Error *err);
