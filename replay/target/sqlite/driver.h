/* replay/target/sqlite/driver.h: what the files of the SQLite driver share. */
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "replay/target/expr/formula.h"
#include "replay/target/portable.h"

typedef struct {
    Target target;
    char *path;
    bool scratch; /* holds cells as they are, in a private temporary file */

    sqlite3 *db;   /* NULL until connect */
    bool stand_in; /* there is no file yet, and db is an empty database in memory */
    bool created;  /* this connection made the file */
    bool in_wal;
    int lock_fd; /* -1 unless the follower's lock is held */
    enum { OUTSIDE, READING, WRITING } transaction;
    bool is_fresh; /* the transaction has done nothing yet */
    bool has_savepoint, skips_checks;
    const SeedPlan *seed;

    Map statements;  /* SQL text to sqlite3_stmt */
    Map lookups;     /* the names of the lookup indexes known to exist */
    Buffer spelling; /* of the value being bound */

    /* What tailrace_compute and tailrace_convert work on; see functions.c. */
    const Table *subject, *former;
    const Formula **formulas; /* by place; NULL where SQLite needs no help */
    Arena subject_arena;
    Error function_error;
} Sqlite;

static inline Sqlite *sqlite_of(Target *target)
{
    return (Sqlite *)target;
}

/* connection.c */

bool sqlite_connect(Target *target, Error *err);
void sqlite_disconnect(Target *target);
/* Outside a transaction, moves to whichever file now has the path. */
bool sqlite_refresh(Sqlite *lite, Error *err);
bool sqlite_begin(Target *target, TxMode mode, Error *err);
bool sqlite_commit(Target *target, Error *err);
void sqlite_rollback(Target *target);
bool sqlite_savepoint(Target *target, Error *err);
bool sqlite_rollback_to_savepoint(Target *target, Error *err);

typedef enum { UNDO_OWN_TRANSACTION, UNDO_BY_RESTART, UNDO_BY_SAVEPOINT } Undo;

/* Brackets work that is undone as a whole, inside a transaction or in one of its own. leave keeps
 * the work if keep, and returns false if ok is false or it fails itself. */
bool sqlite_enter(Sqlite *lite, Undo *undo, Error *err);
bool sqlite_leave(Sqlite *lite, Undo undo, bool ok, bool keep, Error *err);

/* statement.c */

/* Turns the connection's last error into err, and returns false. */
bool sqlite_fail(Sqlite *lite, Error *err);
/* Fills fault and returns true if the last error was a constraint's; else as sqlite_fail. */
bool sqlite_fault(Sqlite *lite, Fault *fault, Error *err);
/* Runs one statement. fault may be NULL; see sqlite_fault. */
bool sqlite_try(Sqlite *lite, const char *sql, Fault *fault, Error *err);
/* The same, formatted by sqlite3_mprintf: "%w" is a name and %Q a string. */
bool sqlite_run(Sqlite *lite, Error *err, const char *fmt, ...);
/* Gives the cells of such a query's rows, one row after another; NULL reads as "". */
bool sqlite_query(Sqlite *lite, Arena *arena, Names *out, Error *err, const char *fmt, ...);
/* The driver keeps it for reuse; the caller resets it. Valid until the next sqlite_trim. */
sqlite3_stmt *sqlite_statement(Sqlite *lite, const char *sql, Error *err);
/* Forgets the kept statements if there are more than limit. */
void sqlite_trim(Sqlite *lite, size_t limit);

/* lock.c */

bool sqlite_lock(Target *target, Error *err);
bool sqlite_is_locked(Target *target, bool *out, Error *err);
void sqlite_unlock(Sqlite *lite);

/* vault.c */

/* The name of a VFS that is the default one, except that it encrypts temporary files. */
const char *sqlite_vault(void);

/* values.c */

/* "INTEGER", "TEXT", "BLOB" or "". */
const char *sqlite_declared_type(const Type *type);
/* The cell must outlive the statement's next step. */
bool sqlite_bind(Sqlite *lite, sqlite3_stmt *statement, int number, const Type *type, Cell cell,
                 Error *err);
bool sqlite_return(Sqlite *lite, sqlite3_context *context, const Type *type, Cell cell, Error *err);
bool sqlite_literal(Sqlite *lite, const Type *type, Cell cell, Buffer *out, Error *err);
/* A value that does not fit its type comes back as its text. out borrows from value or arena. */
Cell sqlite_cell(const Sqlite *lite, sqlite3_value *value, const Type *type, Dialect source,
                 Arena *arena);

/* functions.c */

bool sqlite_add_functions(Sqlite *lite);
/* Makes table the subject, and former (may be NULL) its earlier definition. */
void sqlite_set_subject(Sqlite *lite, const Table *table, const Table *former);
/* Appends a call that computes the subject's column at place from values, the SQL of each. */
void sqlite_compute_call(const Sqlite *lite, size_t place, const char *const *values, Buffer *out);

/* layout.c */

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
    const char *notes; /* see portable_note */
} SqliteLayout;

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err);
/* The names as stored, not quoted. */
const char *sqlite_table_name(const Sqlite *lite, const Table *table, Arena *arena);
const char *sqlite_column_name(const Sqlite *lite, const char *name, Arena *arena);
const char *sqlite_quoted_column(const Sqlite *lite, const char *name, Arena *arena);
/* The SQL of a column's default; "NULL" if it has none, and NULL if it has no such SQL. */
const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena);
/* Whether SQLite itself computes this generated column. */
bool sqlite_generates(const Table *table, const Column *column);
/* The column that is the table's rowid and counts up, or NULL. */
const Column *sqlite_counter(const Table *table);

/* objects.c */

bool sqlite_create_table(Sqlite *lite, const SqliteLayout *layout, const char *name, Error *err);
/* A chain does not say which checks are NOT VALID, so rows that the source already held are let in
 * unchecked. A rollback turns the checks on again. */
bool sqlite_skip_checks(Sqlite *lite, bool skip, Error *err);
/* Both pass over what is already done. fault may be NULL. */
bool sqlite_create_index(Sqlite *lite, const char *table, const SqliteIndex *index, Fault *fault,
                         Error *err);
bool sqlite_drop_index(Sqlite *lite, const char *table, const SqliteIndex *index, Error *err);
/* Drops the table or view of that name, if there is one. */
bool sqlite_drop(Sqlite *lite, const char *name, Error *err);
bool sqlite_drop_views(Sqlite *lite, const Schema *schema, Error *err);
/* Warns of each view that cannot be made, unless known (may be NULL) has it too. */
bool sqlite_create_views(Sqlite *lite, const Schema *schema, const Schema *known, Error *err);
/* In a writing transaction, sees to it that an index finds rows by these columns. */
bool sqlite_ensure_lookup(Sqlite *lite, const Table *table, ColumnList match, bool any_case,
                          Error *err);
/* Appends a column as that index has it. */
void sqlite_lookup_term(const Sqlite *lite, const Table *table, const Column *column, bool any_case,
                        Buffer *out);
/* Whether MySQL compares this column without regard to case. */
bool sqlite_ignores_case(const Table *table, const Column *column);

/* rebuild.c */

/* Copies the table into one of the new layout. stored names the columns that it has now, and old
 * may be NULL. */
bool sqlite_rebuild(Sqlite *lite, const Table *from, const Table *to, const SqliteLayout *old,
                    const SqliteLayout *layout, Names stored, Fault *fault, Error *err);

/* The operations of TargetOps, in cursor.c, catalog.c, seed.c, write.c, read.c, migrate.c and
 * finish.c. */

bool sqlite_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
bool sqlite_write_cursor(Target *target, const CursorRow *row, Error *err);
bool sqlite_survey(Target *target, Arena *arena, Survey *out, Error *err);
bool sqlite_describe(Target *target, const char *schema, const char *name, Dialect source,
                     Arena *arena, const Table **out, Error *err);
bool sqlite_has_table(Sqlite *lite, const char *name, bool *out, Error *err);
bool sqlite_seed_begin(Target *target, const SeedPlan *plan, Error *err);
bool sqlite_seed_rows(Target *target, const RowSet *inserts, Error *err);
bool sqlite_seed_commit(Target *target, const CursorRow *cursor, Error *err);
bool sqlite_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
/* As sqlite_write, but undoes nothing. */
bool sqlite_apply(Sqlite *lite, const RowSet *sets, size_t count, Fault *fault, Error *err);
bool sqlite_read(Target *target, const Table *table, ColumnList match, const Cell *like,
                 size_t limit, RowVisitor visit, void *context, Error *err);
bool sqlite_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                    Fault *fault, Error *err);
bool sqlite_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err);
bool sqlite_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                  Error *err);
