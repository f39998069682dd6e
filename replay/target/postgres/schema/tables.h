/* replay/target/postgres/schema/tables.h: a table's columns, and their defaults. A default that the
 * database cannot take is a warning, unless rows would be filled from it. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Bare: columns, NOT NULL and generation expressions. */
bool pg_table_create(Ddl *ddl, const Table *table, Error *err);
typedef enum {
    COLUMN_ABSENT,
    COLUMN_OWN,
    COLUMN_INHERITED, /* it changes with its parent's, and cannot be changed by itself */
} ColumnOrigin;

bool pg_column_find(Ddl *ddl, const Table *table, const Column *column, ColumnOrigin *out,
                    Error *err);
/* Passes over a column that is there. Fills the rows with its default. */
bool pg_column_add(Ddl *ddl, const Table *table, const Column *column, Error *err);
/* The default or the counter. */
bool pg_column_set_default(Ddl *ddl, const Table *table, const Column *column, Error *err);
bool pg_column_drop_default(Ddl *ddl, const Table *table, const Column *column, Error *err);
/* All that a bare table lacks but its keys: defaults and annotations. */
bool pg_table_furnish(Ddl *ddl, const Table *table, Error *err);
