/* replay/target/sqlite/many.h: making thousands of tables or indexes in time that grows with their
 * number, and not with its square.
 *
 * Each CREATE makes SQLite read all of sqlite_master. So those rows are moved to a temporary table,
 * and brought back a few tables at a time. No page of a table is touched by that, and all of it
 * happens within one transaction, so neither a reader nor a crash ever sees a row missing. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* May create and read, but must drop nothing: with auto_vacuum, a drop moves another table's root
 * page, and has to find that table's row. */
typedef bool (*SqliteTableStep)(Sqlite *lite, size_t place, void *context, Error *err);

/* Calls step for each table of schema, of which only a few exist as far as it can see. Inside a
 * writing transaction, which the caller must roll back after a failure. */
bool sqlite_for_each_table(Sqlite *lite, const Schema *schema, SqliteTableStep step, void *context,
                           Error *err);
/* Whether a table, view or index has this name, be it one that step cannot see. */
bool sqlite_name_is_taken(Sqlite *lite, const char *name, bool *out, Error *err);
