/* replay/target/sqlite/layout.h: how a table of the source is declared in SQLite. Results live in
 * arena. */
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
    const char *constraints; /* each with a comma before it */
    const Check *checks;     /* those among the constraints, in SQLite's SQL */
    size_t check_count;
    const SqliteIndex *indexes;
    size_t index_count;
    const char *notes; /* see common/notes.h */
} SqliteLayout;

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err);
/* The SQL of a column's default; "NULL" if it has none, and NULL if it has no such SQL. */
const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena);
/* Whether SQLite itself computes this generated column. */
bool sqlite_generates(const Table *table, const Column *column);
/* The column that is the table's rowid and counts up, or NULL. */
const Column *sqlite_counter(const Table *table);
