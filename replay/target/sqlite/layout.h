/* replay/target/sqlite/layout.h: the layout of a table (common/layout.h) in SQLite's DDL. Results
 * live in arena. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* A check or a foreign key. */
typedef struct {
    const char *kind, *name; /* as a LeftOut has them */
    const char *clause;      /* in CREATE TABLE, with a comma before it */
    const char *condition;   /* of a check; else NULL */
    const ForeignKey *key;   /* or NULL */
} SqliteConstraint;

typedef struct {
    const char *name;
    const char *source_name;
    bool unique;
    const char *body; /* "(a, b) WHERE c" */
} SqliteIndex;

/* A table's definition, in pieces that can be compared. */
typedef struct {
    const char *name; /* not quoted */
    Names columns;
    const char *primary_key; /* its clause, with a comma before it; or empty */
    const SqliteConstraint *constraints;
    size_t constraint_count;
    const SqliteIndex *indexes;
    size_t index_count;
    LeftOutList notes;
} SqliteLayout;

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err);
/* The name that an index of the source's is stored under, unless something else has it. */
const char *sqlite_index_name(const Sqlite *lite, const Table *table, const char *name,
                              Arena *arena);
/* The SQL of a column's default; "NULL" if it has none, and NULL if it has no such SQL. */
const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena);

/* The column that is the table's rowid and counts up, or NULL. */
const Column *sqlite_counter(const Table *table);
