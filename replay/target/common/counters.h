/* replay/target/common/counters.h: where finish moves a column's counter, in SQLite and MySQL. */
#pragma once

#include "replay/target/target.h"

/* The least value that is margin clear of highest, and of the sequence that feeds the column. */
int64_t counter_next_value(const Table *table, const Column *column, Sequences sequences,
                           int64_t highest, int64_t margin);
/* Named "table.column", in arena. */
SequenceMove counter_move(const Table *table, const Column *column, uint64_t next, Arena *arena);
