/* replay/target/sqlite/driver.h: the state that the driver's files share, and the operations that
 * each gives to the vtable. Their contracts are in target.h. */
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "replay/target/expr/formula.h"
#include "replay/target/target.h"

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

    /* What tailrace_compute and tailrace_convert work on; see functions.h. */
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
/* Before a write: makes the file if there is none, and puts it in WAL mode. */
bool sqlite_prepare_file(Sqlite *lite, Error *err);
/* Takes away a file that this connection made and never put anything in. */
void sqlite_remove_if_unused(Sqlite *lite);

/* lock.c */

bool sqlite_lock(Target *target, Error *err);
bool sqlite_is_locked(Target *target, bool *out, Error *err);
void sqlite_unlock(Sqlite *lite);

/* vault.c */

/* The name of a VFS that is the default one, except that it encrypts temporary files. */
const char *sqlite_vault(void);

/* cursor.c, catalog.c, seed.c, write.c, read.c, migrate.c, finish.c and check.c */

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
