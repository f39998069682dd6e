/* replay/target/sqlite/driver.h: the state that the driver's files share, and the operations that
 * each gives to the vtable. Their contracts are in target.h. */
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "replay/target/common/layout.h"
#include "replay/target/target.h"

/* A value in one of SQLite's storage classes. */
typedef struct {
    int type; /* SQLITE_NULL, SQLITE_INTEGER and so on */
    int64_t integer;
    double real;
    Slice bytes;
} SqliteValue;

/* How tables are stored. A standby keeps the source's names, and values that any client can read.
 * The scratch target (scratch.c) is private, and so can take any name and any cell. */
typedef struct {
    Abilities abilities;
    /* Whether a cell may be absent from a stored row. It then matches any value. */
    bool has_absent_cells;
    /* The name that a table or a column is stored under, not quoted. A column has no schema. */
    const char *(*name)(const char *schema, const char *name, Arena *arena);
    /* ERROR_REFUSED unless every table and column can have a name of its own. */
    bool (*check_names)(const Schema *schema, Error *err);
    /* "INTEGER", "TEXT", "BLOB" or "". */
    const char *(*declared_type)(const Type *type);
    /* out borrows from cell, or from spelling, which is overwritten. */
    bool (*encode)(const Type *type, Cell cell, Buffer *spelling, SqliteValue *out, Error *err);
    /* A value that does not fit its type comes back as its text. Borrows from value or arena. */
    Cell (*decode)(sqlite3_value *value, const Type *type, Dialect source, Arena *arena);
} SqliteFormat;

/* ABSENT becomes OPENED when the file appears, or when the first write makes it, and OPENED becomes
 * WRITABLE before the first write. A file that is moved or removed starts over. */
typedef enum {
    SQLITE_FILE_ABSENT,   /* the connection is to an empty database in memory */
    SQLITE_FILE_OPENED,   /* it can be read */
    SQLITE_FILE_WRITABLE, /* its encoding is checked, and its journal is set up */
} SqliteFile;

typedef struct {
    Target target;
    char *path;
    const SqliteFormat *format;

    sqlite3 *db; /* NULL until connect */
    SqliteFile file;
    int busy_limit_ms; /* how long to wait for another connection's lock */
    bool created;      /* this connection made the file */
    int lock_fd;       /* -1 unless the follower's lock is held */
    /* begin leaves OUTSIDE; commit, rollback and disconnect return to it. */
    enum { OUTSIDE, READING, WRITING } transaction;
    bool is_fresh; /* the transaction has done nothing yet */
    bool has_savepoint, skips_checks, has_large_cache;
    bool hides_tables; /* see many.h */
    const SeedPlan *seed;
    const char *table_prefix; /* if not NULL, it goes before the name of each table */
    int usual_sync;           /* PRAGMA synchronous, while a seed has lowered it; else 0 */

    Map statements;  /* SQL text to sqlite3_stmt */
    Map lookups;     /* the names of the lookup indexes known to exist */
    Buffer spelling; /* of the value being bound */

    /* What tailrace_compute and tailrace_convert work on; see functions.h. */
    const Table *function_table, *old_table;
    const Formula **formulas; /* by place; NULL where SQLite needs no help */
    Arena formula_arena;
    Error function_error;
} Sqlite;

static inline Sqlite *sqlite_of(Target *target)
{
    return (Sqlite *)target;
}

/* sqlite.c */

extern const TargetOps sqlite_ops;
/* A target that is not yet connected. path also names it in messages. */
Sqlite *sqlite_new(const TargetOps *ops, const SqliteFormat *format, const char *path);

/* connection.c */

/* Replaces the connection. name and flags are as for sqlite3_open_v2. */
bool sqlite_open_db(Sqlite *lite, const char *name, int flags, Error *err);

bool sqlite_connect(Target *target, Error *err);
void sqlite_disconnect(Target *target);
/* Outside a transaction, moves to whichever file now has the path. */
bool sqlite_refresh(Sqlite *lite, Error *err);
/* Before a write: makes the file if there is none, and puts it in WAL mode. */
bool sqlite_prepare_file(Sqlite *lite, Error *err);
/* Whether a commit may return before it is on the disk. Outside a transaction. */
bool sqlite_sync_lazily(Sqlite *lite, bool lazily, Error *err);
/* Changes that are scattered over a table touch the same pages batch after batch. If the cache
 * cannot hold those, each is written to the log and read back every time. So such a transaction
 * gets Target.cache_bytes, and gives it back when it ends. */
bool sqlite_use_large_cache(Sqlite *lite, bool large, Error *err);
/* Takes away a file that this connection made and never put anything in. */
void sqlite_remove_if_unused(Sqlite *lite);

/* lock.c */

bool sqlite_lock(Target *target, Error *err);
bool sqlite_is_locked(Target *target, bool *out, Error *err);
void sqlite_unlock(Sqlite *lite);

/* vault.c */

/* The name of a VFS that is the default one, except that it encrypts temporary files. */
const char *sqlite_encrypting_vfs(void);

/* cursor.c, catalog.c, seed.c, write.c, read.c, migrate.c, finish.c, left_out.c and check.c */

bool sqlite_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
bool sqlite_write_cursor(Target *target, const CursorRow *row, Error *err);
bool sqlite_survey(Target *target, Arena *arena, Survey *out, Error *err);
bool sqlite_describe(Target *target, const char *schema, const char *name, Dialect source,
                     Arena *arena, const Table **out, Error *err);
bool sqlite_has_rows(Target *target, const Table *table, bool *out, Error *err);
bool sqlite_has_table(Sqlite *lite, const char *name, bool *out, Error *err);
bool sqlite_seed_begin(Target *target, const SeedPlan *plan, Error *err);
bool sqlite_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved,
                        Error *err);
bool sqlite_seed_rows(Target *target, const RowSet *inserts, Error *err);
bool sqlite_seed_save(Target *target, const char *note, Error *err);
bool sqlite_seed_index(Target *target, const Table *table, Error *err);
bool sqlite_seed_commit(Target *target, const CursorRow *cursor, Error *err);
bool sqlite_seed_discard(Target *target, Error *err);
bool sqlite_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
/* As sqlite_write, but undoes nothing. */
bool sqlite_apply(Sqlite *lite, const RowSet *sets, size_t count, Fault *fault, Error *err);
bool sqlite_read(Target *target, const Table *table, ColumnList match, const Cell *like,
                 size_t limit, RowVisitor visit, void *context, Error *err);
bool sqlite_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                      Names *aside, Error *err);
bool sqlite_put_back(Target *target, const Schema *schema, Names aside, Error *err);
bool sqlite_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
                   Error *err);
bool sqlite_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                    Fault *fault, Error *err);
bool sqlite_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err);
bool sqlite_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                          Error *err);
bool sqlite_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                  Error *err);
