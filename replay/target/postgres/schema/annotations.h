/* replay/target/postgres/schema/annotations.h: a table's comments, row security and policies. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Sets them, in place of those of old, which may be NULL. */
bool pg_table_annotate(Ddl *ddl, const Table *old, const Table *table, Error *err);
bool pg_table_drop_policies(Ddl *ddl, const Table *table, Error *err);
bool pg_table_same_annotations(const Table *a, const Table *b);
