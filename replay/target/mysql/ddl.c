#include "replay/target/mysql/ddl.h"

#include <assert.h>
#include <mysqld_error.h>

#include "base/mem.h"
#include "replay/target/common/lock_wait.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

#define BLOCKER_NOTE "blocker"
#define OTHER_SESSIONS "SELECT p.id, p.user, p.host FROM information_schema.processlist p"

/* Keeps a statement's error while others clean up after it. */
typedef struct {
    unsigned number;
    char message[MYSQL_ERRMSG_SIZE];
} SavedError;

static SavedError save_error(const Mydb *db)
{
    SavedError saved = {.number = db->last_error};

    memcpy(saved.message, db->last_message, sizeof saved.message);
    return saved;
}

static void restore_error(Mydb *db, const SavedError *saved)
{
    db->last_error = saved->number;
    memcpy(db->last_message, saved->message, sizeof db->last_message);
}

/* settings, unless empty, is a SET statement that holds for this one alone. */
static bool attempt(Mydb *db, const char *settings, const char *sql, bool *blocked, Error *err)
{
    __typeof__(db->transaction) transaction = db->transaction;
    Error later;

    assert(db->lock_watch == MYDB_UNWATCHED);
    *blocked = false;
    /* Some settings cannot change within a transaction. The watch cancels a wait sooner than the
     * time-out does, which is for a server that takes no second connection. */
    if (!mydb_allow_multi_statements(db, false, err) ||
        (*settings && !mydb_run(db, err, "COMMIT")) ||
        !mydb_run(db, err, "SET SESSION lock_wait_timeout = 1"))
        return false;
    db->lock_watch = MYDB_WATCHED;
    bool ok = (!*settings || mydb_run(db, err, "%s", settings)) && mydb_run(db, err, "%s", sql);
    bool was_cancelled = db->lock_watch == MYDB_CANCELLED;
    SavedError saved = save_error(db);

    db->lock_watch = MYDB_UNWATCHED;
    *blocked = !ok && (saved.number == ER_LOCK_WAIT_TIMEOUT || saved.number == ER_LOCK_DEADLOCK ||
                       (saved.number == ER_QUERY_INTERRUPTED && was_cancelled));
    /* A cancellation that came just too late would strike the next statement. */
    if (was_cancelled)
        mydb_run(db, &later, "DO 0");
    /* DDL commits before it asks for its locks, so no transaction was lost with it. */
    if (*blocked || ok)
        db->transaction = transaction;
    bool is_reset =
        *settings ? mydb_pin_settings(db, &later)
                  : mydb_run(db, &later, "SET SESSION lock_wait_timeout = " MYDB_LOCK_WAIT_SECONDS);
    /* A session with the wrong settings must not go on to write rows. */
    if (!is_reset) {
        if (ok || !mydb_is_client_error(saved.number))
            *err = later;
        err->kind = err->kind == ERROR_STOPPED ? ERROR_STOPPED : ERROR_TRANSIENT;
        mydb_close_connection(db);
        *blocked = false;
        return false;
    }
    restore_error(db, &saved);
    return ok;
}

bool mydb_try_ddl(Mydb *db, const char *sql, bool *blocked, Error *err)
{
    return attempt(db, "", sql, blocked, err);
}

/* MySQL shows who holds a metadata lock. MariaDB does so only with performance_schema or a plugin,
 * and both want the PROCESS right to show other users' sessions. */
static const char *find_blocker(Mydb *db, const char *table, Arena *arena)
{
    static const struct {
        const char *certainty, *query;
    } ways[] = {
        {"", OTHER_SESSIONS
         " JOIN performance_schema.threads t ON t.processlist_id = p.id"
         " JOIN performance_schema.metadata_locks l ON l.owner_thread_id = t.thread_id"
         " WHERE l.object_schema = database() AND %S IN (l.object_name, '')"
         " AND l.object_type = 'TABLE' AND l.lock_status = 'GRANTED'"
         " AND p.id <> connection_id() ORDER BY p.time DESC, p.id LIMIT 1"},
        {"", OTHER_SESSIONS " JOIN information_schema.metadata_lock_info l ON l.thread_id = p.id"
                            " WHERE l.table_schema = database() AND %S IN (l.table_name, '')"
                            " AND p.id <> connection_id() ORDER BY p.time DESC, p.id LIMIT 1"},
        {"probably ",
         OTHER_SESSIONS " LEFT JOIN information_schema.innodb_trx t"
                        " ON t.trx_mysql_thread_id = p.id WHERE p.id <> connection_id()"
                        " AND (t.trx_id IS NOT NULL OR p.command = 'Query' AND p.time > 0)"
                        " ORDER BY p.db <=> database() DESC, t.trx_started IS NULL, t.trx_started,"
                        " p.time DESC, p.id LIMIT 1"},
    };
    const char *subject = table ? arena_printf(arena, "table %s", table) : "a table";
    Names row;

    for (size_t i = 0; i < ARRAY_LEN(ways); i++)
        if (mydb_query(db, arena, &row, &(Error){0}, ways[i].query, table) && row.count == 3)
            return arena_printf(arena, "%s is in use, %sby connection %s (user %s, from %s)",
                                subject, ways[i].certainty, row.items[0], row.items[1],
                                row.items[2]);
    return arena_printf(
        arena, "%s is in use by another session; with the PROCESS right tailrace could name it",
        subject);
}

/* A wait has no end of its own, and promote may come meanwhile. The statement must then not run on
 * what has become the application's database. generation is -1 until it has been read once. */
static bool check_cursor_stays(Mydb *db, int64_t *generation, Arena *arena, Error *err)
{
    CursorRow cursor;

    if (!mydb_read_cursor(&db->target, false, arena, &cursor, err))
        return false;
    if (*generation < 0)
        *generation = cursor.generation;
    return cursor.generation == *generation || refuse_moved_cursor(err);
}

bool mydb_ddl_under(Mydb *db, const char *table, const char *settings, const char *sql, Error *err)
{
    LockWait wait = {0};
    int64_t generation = -1;
    bool ok, blocked;

    while (!(ok = attempt(db, settings, sql, &blocked, err)) && blocked) {
        Arena arena = {0};
        const char *blocker = find_blocker(db, table, &arena);
        bool goes_on = check_cursor_stays(db, &generation, &arena, err) &&
                       mydb_note(db, BLOCKER_NOTE, db->session_name, blocker, err) &&
                       lock_wait_pause(&wait, blocker, err) &&
                       check_cursor_stays(db, &generation, &arena, err);

        arena_free(&arena);
        if (!goes_on)
            break;
    }
    if (wait.pause_ms) {
        SavedError saved = save_error(db);

        mydb_erase_note(db, BLOCKER_NOTE, db->session_name, &(Error){0});
        restore_error(db, &saved);
    }
    if (!blocked)
        lock_wait_end(&wait);
    return ok;
}

bool mydb_ddl(Mydb *db, const char *table, Error *err, const char *fmt, ...)
{
    Buffer sql = {0};
    va_list arguments;

    va_start(arguments, fmt);
    mydb_vformat(&sql, fmt, arguments);
    va_end(arguments);
    bool ok = mydb_ddl_under(db, table, "", buffer_text(&sql), err);
    buffer_free(&sql);
    return ok;
}

/* The note is under the name of its session's lock, so one that a killed follower left is passed
 * over. */
bool mydb_read_blocker(Target *target, Arena *arena, const char **out, Error *err)
{
    Mydb *db = mydb_of(target);
    Names row;
    bool ok = mydb_query(db, arena, &row, err,
                         "SELECT note FROM tailrace_notes WHERE CASE WHEN kind = %S"
                         " THEN is_used_lock(name) IS NOT NULL END",
                         BLOCKER_NOTE);

    *out = row.count ? row.items[0] : "";
    return ok || db->last_error == ER_NO_SUCH_TABLE;
}
