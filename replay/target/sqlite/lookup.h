/* replay/target/sqlite/lookup.h: indexes that find rows by columns which the source has no index
 * on. */
#pragma once

#include "replay/target/sqlite/driver.h"

typedef enum {
    LOOKUP_AS_STORED,
    LOOKUP_ANY_CASE, /* in the columns whose case MySQL ignores */
} Lookup;

/* In a writing transaction, sees to it that an index finds rows by these columns. */
bool sqlite_ensure_lookup(Sqlite *lite, const Table *table, ColumnList match, Lookup lookup,
                          Error *err);
/* Appends a column as that index has it. */
void sqlite_lookup_term(const Sqlite *lite, const Table *table, const Column *column, Lookup lookup,
                        Buffer *out);
/* Whether MySQL compares this column without regard to case. */
bool sqlite_ignores_case(const Table *table, const Column *column);
