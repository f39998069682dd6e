/* replay/target/postgres/schema/annotations.h: a table's comments, row security and policies. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Sets them for a new table. For one that was old, it leaves the policies to the next two. */
bool pg_table_annotate(Ddl *ddl, const Table *old, const Table *table, Error *err);
bool pg_table_drop_policies(Ddl *ddl, const Table *table, Error *err);
/* In place of any of the same names. */
bool pg_table_set_policies(Ddl *ddl, const Table *table, Error *err);
/* Row security and policies. */
bool pg_table_same_security(const Table *a, const Table *b);
bool pg_table_same_annotations(const Table *a, const Table *b);
