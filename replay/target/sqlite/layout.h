/* replay/target/sqlite/layout.h: the layout of a table (common/layout.h) in SQLite's DDL. Results
 * live in arena. */
#pragma once

#include "replay/target/sqlite/driver.h"

typedef struct {
    const char *name;
    bool unique;
    const char *body; /* "(a, b) WHERE c" */
} SqliteIndex;

/* A table's definition, in pieces that can be compared. */
typedef struct {
    const char *name; /* not quoted */
    Names columns;
    const char *constraints;   /* each with a comma before it */
    const CheckLayout *checks; /* those among the constraints */
    size_t check_count;
    const SqliteIndex *indexes;
    size_t index_count;
    LeftOutList notes;
} SqliteLayout;

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err);
/* The SQL of a column's default; "NULL" if it has none, and NULL if it has no such SQL. */
const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena);

/* The column that is the table's rowid and counts up, or NULL. */
const Column *sqlite_counter(const Table *table);
