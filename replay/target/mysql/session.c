/* The session's settings, its lock and its transactions. */
#include <mysqld_error.h>
#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

/* Lock names are the server's, and at most 64 characters long. */
#define LOCK_NAME "concat('tailrace:', left(sha2(database(), 256), 40))"

#define SETTINGS                                                                             \
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,"           \
    "NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', lc_messages = 'en_US', autocommit = 1,"  \
    " foreign_key_checks = 0, unique_checks = 1, sql_safe_updates = 0, sql_notes = 1,"       \
    " sql_select_limit = 18446744073709551615, completion_type = 0, lock_wait_timeout = 30," \
    " wait_timeout = 2147483, net_write_timeout = 3600"

/* The first of each keeps a long list of keys from being looked for by a scan. */
#define MARIADB_SETTINGS ", in_predicate_conversion_threshold = 0, max_statement_time = 0"
#define MYSQL_SETTINGS ", range_optimizer_max_mem_size = 0, max_execution_time = 0"

/* Otherwise a table's first TIMESTAMP gets an ON UPDATE that the source's column lacks. An old
 * MariaDB does not let a session set this. */
static bool pin_timestamp_defaults(Mydb *db, Error *err)
{
    return mydb_run(db, err, "SET SESSION explicit_defaults_for_timestamp = 1") ||
           db->last_error == ER_INCORRECT_GLOBAL_LOCAL_VAR;
}

static bool configure(Mydb *db, Error *err)
{
    Arena arena = {0};
    Names row;

    db->is_mariadb = strstr(mysql_get_server_info(db->handle), "MariaDB") != NULL;
    bool ok =
        mydb_run(db, err, SETTINGS "%s", db->is_mariadb ? MARIADB_SETTINGS : MYSQL_SETTINGS) &&
        pin_timestamp_defaults(db, err) &&
        mydb_run(db, err, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED") &&
        mydb_query(db, &arena, &row, err, "SELECT @@max_allowed_packet, @@lower_case_table_names");
    if (ok && row.count == 2) {
        db->packet_limit_bytes = strtoull(row.items[0], NULL, 10);
        db->folds_names = !text_equal(row.items[1], "0");
    }
    arena_free(&arena);
    return ok;
}

static void forget_session(Mydb *db)
{
    mydb_hang_up(db);
    map_free(&db->collations);
    map_free(&db->unchecked);
    arena_free(&db->triggered_arena);
    db->packet_limit_bytes = 0;
    db->locked = db->swept = db->knows_triggers = false;
    db->transaction = MYDB_OUTSIDE;
    db->seed = NULL;
}

bool mydb_connect(Target *target, Error *err)
{
    Mydb *db = mydb_of(target);

    /* The library closes the socket of a connection that it has lost. */
    if (db->handle && mysql_get_socket(db->handle) >= 0)
        return true;
    forget_session(db);
    if (stop_check(err) && mydb_dial(db, err) && configure(db, err))
        return true;
    forget_session(db);
    return false;
}

void mydb_disconnect(Target *target)
{
    Mydb *db = mydb_of(target);
    Error ignored;

    mydb_rollback(target);
    /* The server would free it too, but only some time after we have gone. */
    if (db->locked)
        mydb_run(db, &ignored, "DO release_lock(" LOCK_NAME ")");
    forget_session(db);
}

static bool ask(Mydb *db, const char *question, bool *yes, Error *err)
{
    Arena arena = {0};
    Names row;
    bool ok = mydb_query(db, &arena, &row, err, "SELECT %s", question);

    *yes = row.count == 1 && text_equal(row.items[0], "1");
    arena_free(&arena);
    return ok;
}

bool mydb_lock(Target *target, Error *err)
{
    Mydb *db = mydb_of(target);

    /* The short wait lets the server notice a follower that has just died. */
    if (!db->locked && !ask(db, "get_lock(" LOCK_NAME ", 0.5)", &db->locked, err))
        return false;
    if (!db->locked)
        return FAIL(err, ERROR_BUSY, "stop that follower, or use another database",
                    "another follower holds %s", db->url.shown);
    return db->transaction != MYDB_OUTSIDE || mydb_sweep(db, err);
}

bool mydb_is_locked(Target *target, bool *out, Error *err)
{
    return ask(mydb_of(target), "is_used_lock(" LOCK_NAME ") <> connection_id()", out, err);
}

bool mydb_begin(Target *target, TxMode mode, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok = stop_check(err);

    if (mode == TX_WRITE)
        ok = ok && mydb_run(db, err, "START TRANSACTION");
    else
        ok = ok && mydb_run(db, err, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ") &&
             mydb_run(db, err, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    db->knows_triggers = false;
    db->transaction = MYDB_OUTSIDE;
    if (ok)
        db->transaction = mode == TX_WRITE ? MYDB_WRITING : MYDB_READING;
    return ok;
}

bool mydb_resume(Mydb *db, Error *err)
{
    return db->transaction != MYDB_WRITING || mydb_run(db, err, "START TRANSACTION");
}

bool mydb_check_not_lost(const Mydb *db, Error *err)
{
    return db->transaction != MYDB_LOST || refuse_ended(&db->target, "transaction", err);
}

void mydb_abandon(Mydb *db)
{
    Error ignored;

    if (db->transaction != MYDB_OUTSIDE)
        mydb_run(db, &ignored, "ROLLBACK");
    db->transaction = MYDB_OUTSIDE;
}

bool mydb_commit(Target *target, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok = mydb_check_not_lost(db, err) && mydb_run(db, err, "COMMIT");

    if (!ok)
        mydb_abandon(db);
    db->transaction = MYDB_OUTSIDE;
    return ok;
}

void mydb_rollback(Target *target)
{
    Mydb *db = mydb_of(target);
    Error ignored;

    mydb_abandon(db);
    if (db->seed)
        mydb_drop_leftovers(db, MYDB_STAGED, &ignored);
    map_free(&db->unchecked);
    db->seed = NULL;
}

bool mydb_savepoint(Target *target, Error *err)
{
    return mydb_check_not_lost(mydb_of(target), err) &&
           mydb_run(mydb_of(target), err, "SAVEPOINT mark");
}

bool mydb_rollback_to_savepoint(Target *target, Error *err)
{
    return mydb_check_not_lost(mydb_of(target), err) &&
           mydb_run(mydb_of(target), err, "ROLLBACK TO SAVEPOINT mark");
}
