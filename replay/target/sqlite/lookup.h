/* replay/target/sqlite/lookup.h: indexes that find rows by columns which the source has no index
 * on. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* In a writing transaction, sees to it that an index finds rows by these columns. */
bool sqlite_ensure_lookup(Sqlite *lite, const Table *table, ColumnList match, Error *err);
