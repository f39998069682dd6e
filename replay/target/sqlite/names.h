/* replay/target/sqlite/names.h: the names under which things are stored. Results live in arena. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* These two are not quoted. */
const char *sqlite_table_name(const Sqlite *lite, const Table *table, Arena *arena);
const char *sqlite_column_name(const Sqlite *lite, const char *name, Arena *arena);
const char *sqlite_quoted_column(const Sqlite *lite, const char *name, Arena *arena);
/* A name of ours, such as tailrace_index_9f2c..., that stands for this table and text. */
const char *sqlite_hashed_name(const char *kind, const char *table, const char *text, Arena *arena);
bool sqlite_is_reserved_name(const char *name);
/* ERROR_REFUSED unless every table and column can be stored under a name of its own. */
bool sqlite_check_names(const Sqlite *lite, const Schema *schema, Error *err);
/* That check for a standby, which stores the source's names as they are. */
bool sqlite_check_bare_names(const Schema *schema, Error *err);
