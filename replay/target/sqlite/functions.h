/* replay/target/sqlite/functions.h: SQL functions for the driver's own statements. None appears in
 * a stored definition, so any client can read the file. */
#pragma once

#include "replay/target/sqlite/driver.h"

bool sqlite_add_functions(Sqlite *lite);
/* Says which table the functions work on. former (may be NULL) is its earlier definition. */
void sqlite_prepare_functions(Sqlite *lite, const Table *table, const Table *former);
/* Appends a call that computes that table's column at place from values, the SQL of each. */
void sqlite_compute_call(const Sqlite *lite, size_t place, const char *const *values, Buffer *out);
