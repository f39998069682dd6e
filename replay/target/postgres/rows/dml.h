/* replay/target/postgres/rows/dml.h: the SQL that applies a set. Parameters are text or bytea, and
 * are cast in the statement, so a prepared one outlasts any DDL. */
#pragma once

#include "replay/target/common/sets.h"
#include "replay/target/postgres/rows/relation.h"

/* For one change. Its parameters are the set columns, then the match columns that are not NULL. */
void pg_dml_row(const Binding *binding, const RowSet *set, const RowChange *change, Buffer *sql);
/* For many changes, with an array for each set column, then for each match column. With by_index,
 * the only plan that makes sense looks each key up. */
void pg_dml_many(const Binding *binding, const RowSet *set, bool by_index, Buffer *sql);

/* "ONLY name t". */
void pg_dml_table(const Binding *binding, Buffer *sql);
/* The condition that finds row's match columns in t, with parameters from *number + 1 on. */
void pg_dml_match(const Binding *binding, ColumnList match, const Cell *row, Matching matching,
                  size_t *number, Buffer *sql);
