/* replay/target/script.h: SQL for a person to read, and to run at the source with its own client.
 * It is in the source's dialect, holds no control character in a value, and needs no connection.
 * Each function appends whole lines to out. */
#pragma once

#include "replay/target/rows.h"

/* A foreign key, seen from the table that it points at. */
typedef struct {
    const Table *child;
    const ForeignKey *key;
} Referrer;

typedef struct {
    const Table *table;
    ColumnList stored; /* all but the generated columns */
    /* Tells the rows apart. If it is empty, a statement takes one row that is equal in every
     * column. */
    ColumnList key;
    const Referrer *referrers;
    size_t referrer_count;
    bool may_have_heirs; /* another table may inherit from it, and must not be touched */
} ScriptTable;

typedef enum {
    /* The database is known to hold the rows that the statements expect. */
    SCRIPT_PLAIN,
    /* It may have moved on. An update sets each column only where that still has the expected
     * value, a delete takes only an unchanged row that nothing refers to, and an insert is passed
     * over if its key is taken. */
    SCRIPT_GUARDED,
} ScriptMode;

/* table is one of schema's. The result borrows both, and lives in arena. */
ScriptTable script_table(const Schema *schema, const Table *table, ColumnList stored,
                         ColumnList key, Arena *arena);

/* Opens the transaction, with the settings that the values' spelling relies on. */
void script_begin(Dialect dialect, Buffer *out);
void script_commit(Buffer *out);
void script_comment(const char *text, Buffer *out);
/* The statement that turns the row before into after. An insert has no before and a delete no
 * after. Writes nothing if the two are equal. */
void script_change(const ScriptTable *table, const Cell *before, const Cell *after, ScriptMode mode,
                   Buffer *out);

/* Whether an expression of the schema, such as an index's, may read that column. */
bool script_mentions(const char *expression, const char *column);
/* Whether a partial index with this predicate leaves row out. False if that cannot be told. */
bool script_predicate_excludes(const char *predicate, const Table *table, const Cell *row);
