/* replay/query/later.h: tells which of the rows that an undo would put back have changed since, as
 * far as the chain shows. Not thread-safe. */
#pragma once

#include "replay/query/point.h"
#include "replay/target/rows.h"

typedef struct Later Later;

/* Borrows query. */
Later *later_new(Query *query);
void later_free(Later *later); /* accepts NULL */

/* undo takes the row from what the transaction left to what it was. Borrows table. */
void later_watch(Later *later, const Table *table, RowChange undo);
/* Reads the log from just after that commit, which is in links[link], and logs a warning for each
 * such row. If the log cannot be read, that is a warning too: it fails only when asked to stop. */
bool later_warn(Later *later, size_t link, Position commit, Error *err);
