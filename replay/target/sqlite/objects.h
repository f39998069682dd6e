/* replay/target/sqlite/objects.h: making and dropping tables, indexes and views. */
#pragma once

#include "replay/target/sqlite/layout.h"

/* PostgreSQL allows a table with no columns, and SQLite does not. */
#define SQLITE_FILLER_COLUMN "tailrace_none"

bool sqlite_create_table(Sqlite *lite, const SqliteLayout *layout, const char *name, Error *err);
/* A chain does not say which checks are NOT VALID, so rows that the source already held are let in
 * unchecked. A rollback turns the checks on again. */
bool sqlite_skip_checks(Sqlite *lite, bool skip, Error *err);
/* An index has its own name, or a hashed one where something else had that. stored is NULL if
 * the table has neither. */
bool sqlite_find_index(Sqlite *lite, const char *table, const char *name, Arena *arena,
                       const char **stored, bool *unique, Error *err);
/* Whether the chain gave table the index of that stored name. Any other is the operator's. */
bool sqlite_defines_index(const Table *table, const SqliteLayout *layout, const char *stored,
                          Arena *arena);
/* Both pass over what is already done. fault may be NULL. */
bool sqlite_create_index(Sqlite *lite, const char *table, const SqliteIndex *index, Fault *fault,
                         Error *err);
bool sqlite_drop_index(Sqlite *lite, const char *table, const SqliteIndex *index, Error *err);
/* Sees to it that the table's counter gives only ids above used. */
bool sqlite_raise_counter(Sqlite *lite, const char *table, int64_t used, Error *err);
/* Drops the table or view of that name, if there is one. */
bool sqlite_drop(Sqlite *lite, const char *name, Error *err);
bool sqlite_drop_views(Sqlite *lite, const Schema *schema, Error *err);
/* Drops the views of from that to lacks, or has with another query. */
bool sqlite_drop_changed_views(Sqlite *lite, const Schema *from, const Schema *to, Error *err);
/* Makes those that are missing. Warns of each that cannot be made, unless known (may be NULL) has
 * it too. */
bool sqlite_create_views(Sqlite *lite, const Schema *schema, const Schema *known, Error *err);
