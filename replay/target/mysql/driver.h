/* replay/target/mysql/driver.h: the state that the driver's files share, and the operations that
 * each gives to the vtable. Their contracts are in target.h. Its names start with mydb, since the
 * client library has taken mysql and mariadb. */
#pragma once

#include <mysql.h>

#include "base/map.h"
#include "replay/target/common/sets.h"
#include "replay/target/mysql/url.h"
#include "replay/target/target.h"

typedef struct {
    Target target;
    Arena arena;          /* holds location and url */
    const char *location; /* the URL as given, secrets included */
    MydbUrl url;

    MYSQL *handle; /* NULL unless connected */
    bool is_mariadb;
    unsigned long server_version; /* 101106 for 10.11.6 */
    bool folds_names;             /* of tables, to lower case */
    const char
        *row_format; /* the table option that allows long keys; empty if that is the default */
    size_t packet_limit_bytes;
    bool multi_statements;                /* a query may hold several */
    unsigned last_error;                  /* the number of the latest error */
    char last_message[MYSQL_ERRMSG_SIZE]; /* and the server's words for it */
    Map collations; /* a source's collation to the one that stands for it here */

    /* A lock of this name marks our session on the server, so that a second connection can ask
     * after it, and the next one can end it. The name outlasts the connection. */
    char session_name[40];
    bool is_marked;
    /* A statement that stops readers is sent as WATCHED. It becomes CANCELLED once it has waited
     * too long for a lock, and mydb_ddl then sets it back to UNWATCHED. */
    enum { MYDB_UNWATCHED, MYDB_WATCHED, MYDB_CANCELLED } lock_watch;
    int64_t silent_ms; /* if the connection was cut for its silence: how long that had lasted */

    bool locked;
    bool swap_is_complete; /* nothing is left to do for an earlier seed */
    /* LOST is a transaction that the server has rolled back, and the caller not yet. */
    enum { MYDB_OUTSIDE, MYDB_READING, MYDB_WRITING, MYDB_LOST } transaction;
    Arena triggered_arena;
    Names triggered; /* the tables that have triggers; read once a transaction */
    bool knows_triggers;
    const SeedPlan *seed;
} Mydb;

static inline Mydb *mydb_of(Target *target)
{
    return (Mydb *)target;
}

/* session.c */

bool mydb_connect(Target *target, Error *err);
void mydb_disconnect(Target *target);
/* Sets, and checks, every session variable that a value or a definition depends on. */
bool mydb_pin_settings(Mydb *db, Error *err);
/* The same database, not yet connected. End it with mydb_disconnect. */
Mydb mydb_another(const Mydb *db);
bool mydb_lock(Target *target, Error *err);
bool mydb_is_locked(Target *target, bool *out, Error *err);
bool mydb_begin(Target *target, TxMode mode, Error *err);
bool mydb_commit(Target *target, Error *err);
void mydb_rollback(Target *target);
bool mydb_savepoint(Target *target, Error *err);
bool mydb_rollback_to_savepoint(Target *target, Error *err);
/* Opens a transaction again if one was open before DDL committed it. */
bool mydb_resume(Mydb *db, Error *err);
bool mydb_check_not_lost(const Mydb *db, Error *err);
/* Rolls back the transaction, if there is one, and leaves a seed as it is. */
void mydb_end_transaction(Mydb *db);

/* cursor.c, catalog.c, seed/, write.c, read.c, migrate.c, finish.c, left_out.c and check.c */

bool mydb_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
bool mydb_write_cursor(Target *target, const CursorRow *row, Error *err);
/* Makes the two tables under names that start with prefix, holding row. */
bool mydb_stage_cursor(Mydb *db, const char *prefix, const CursorRow *row, Error *err);
bool mydb_survey(Target *target, Arena *arena, Survey *out, Error *err);
bool mydb_describe(Target *target, const char *schema, const char *name, Dialect source,
                   Arena *arena, const Table **out, Error *err);
bool mydb_has_rows(Target *target, const Table *table, bool *out, Error *err);
bool mydb_seed_begin(Target *target, const SeedPlan *plan, Error *err);
bool mydb_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved, Error *err);
bool mydb_seed_rows(Target *target, const RowSet *inserts, Error *err);
bool mydb_seed_save(Target *target, const char *note, Error *err);
bool mydb_seed_index(Target *target, const Table *table, Error *err);
bool mydb_seed_commit(Target *target, const CursorRow *cursor, Error *err);
bool mydb_seed_discard(Target *target, Error *err);
/* Ends this connection's part in a seed, if it has one. */
void mydb_seed_leave(Mydb *db);
/* Does what follows a seed's swap, in case that seed ended first. Outside a transaction. */
bool mydb_complete_swap(Mydb *db, Error *err);
bool mydb_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
bool mydb_read(Target *target, const Table *table, ColumnList match, const Cell *like, size_t limit,
               RowVisitor visit, void *context, Error *err);
bool mydb_read_rows(Mydb *db, const Table *table, ColumnList match, const Cell *like,
                    Matching matching, size_t limit, RowVisitor visit, void *context, Error *err);
bool mydb_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                    Names *aside, Error *err);
bool mydb_put_back(Target *target, const Schema *schema, Names aside, Error *err);
bool mydb_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
                 Error *err);
bool mydb_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                  Fault *fault, Error *err);
/* Takes the empty table of that name from one definition to another. */
bool mydb_migrate_empty(Mydb *db, const char *name, const Table *from, const Table *to, Error *err);
bool mydb_adopt(Target *target, const Schema *schema, Error *err);
bool mydb_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                 Arena *arena, SequenceMoves *out, Error *err);
bool mydb_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                        Error *err);
bool mydb_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                Error *err);

/* A seed fills tables under the first prefix, and sets those that it replaces aside under the
 * second. */
#define MYDB_STAGED "tailrace_new_"
#define MYDB_RETIRED "tailrace_old_"

/* With STRICT_ALL_TABLES, the session's sql_mode. A source may declare a default such as February
 * 30, or a zero date. */
#define MYDB_SQL_MODE "ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES"
#define MYDB_LOCK_WAIT_SECONDS "30"
/* The name of the follower's lock, in SQL. Lock names belong to the whole server, and are at most
 * 64 characters long. */
#define MYDB_LOCK_NAME "concat('tailrace:', left(sha2(database(), 256), 40))"
#define MYDB_OWN_TABLE_OPTIONS " ENGINE = InnoDB DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
