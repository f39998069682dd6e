/* replay/target/postgres/tables.h: a table's columns, and what hangs on them. A default that the
 * database cannot take is a warning, unless rows would be filled from it. */
#pragma once

#include "replay/target/postgres/ddl.h"

/* Bare: columns, NOT NULL and generation expressions. */
bool pg_table_create(Ddl *ddl, const Table *table, Error *err);
/* Passes over a column that is there. Fills the rows with its default. */
bool pg_column_add(Ddl *ddl, const Table *table, const Column *column, Error *err);
/* Sets the default or the counter, in place of what was there if replace. */
bool pg_column_default(Ddl *ddl, const Table *table, const Column *column, bool replace,
                       Error *err);
bool pg_column_drop_default(Ddl *ddl, const Table *table, const Column *column, Error *err);
/* Comments, row security and policies, in place of those of old, which may be NULL. */
bool pg_table_annotate(Ddl *ddl, const Table *old, const Table *table, Error *err);
bool pg_table_drop_policies(Ddl *ddl, const Table *table, Error *err);
bool pg_table_same_annotations(const Table *a, const Table *b);
/* All that a bare table lacks but its keys: defaults and annotations. */
bool pg_table_furnish(Ddl *ddl, const Table *table, Error *err);
