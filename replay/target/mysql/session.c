/* The session's settings, its lock and its transactions. */
#include <inttypes.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/random.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

/* The server's own configuration, init_connect or a proxy may have set any of these otherwise. The
 * character set is among them, since the server may ignore the one that the client asks for as it
 * connects. */
#define SETTINGS                                                                                  \
    "SET NAMES utf8mb4, SESSION sql_mode = '" MYDB_SQL_MODE ",STRICT_ALL_TABLES',"                \
    " time_zone = '+00:00', timestamp = DEFAULT, lc_messages = 'en_US', lc_time_names = 'en_US'," \
    " div_precision_increment = 4, default_week_format = 0, auto_increment_increment = 1,"        \
    " auto_increment_offset = 1, sql_auto_is_null = 0, autocommit = 1, completion_type = 0,"      \
    " foreign_key_checks = 0, unique_checks = 1, sql_safe_updates = 0, sql_notes = 1,"            \
    " sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_quote_show_create = 1,"   \
    " lock_wait_timeout = " MYDB_LOCK_WAIT_SECONDS ", wait_timeout = 2147483,"                    \
    " net_write_timeout = 3600"
/* The first of each keeps a long list of keys from being looked for by a scan. Without the last,
 * MySQL shows each table's counter as it was up to a day ago. */
#define MARIADB_SETTINGS \
    ", in_predicate_conversion_threshold = 0, max_statement_time = 0, check_constraint_checks = 1"
#define MYSQL_SETTINGS                                            \
    ", range_optimizer_max_mem_size = 0, max_execution_time = 0," \
    " information_schema_stats_expiry = 0"

/* A character of two bytes, one of four, and both that need an escape. */
#define SAMPLE_TEXT "\xc3\xa9\xf0\x9f\x98\x80'\\"

/* Otherwise a table's first TIMESTAMP gets an ON UPDATE that the source's column lacks. An old
 * MariaDB does not let a session set this. */
static bool pin_timestamp_defaults(Mydb *db, Error *err)
{
    return mydb_run(db, err, "SET SESSION explicit_defaults_for_timestamp = 1") ||
           db->last_error == ER_INCORRECT_GLOBAL_LOCAL_VAR;
}

/* Tries the settings by their effects, since a proxy may answer a SET without passing it on. */
static bool check_settings(Mydb *db, Error *err)
{
    static const struct {
        const char *what, *question, *answer;
    } trials[] = {
        {"the character set", "hex(convert(%S USING utf8mb4))", "C3A9F09F9880275C"},
        {"the character set of results", "convert(x'C3A9F09F9880275C' USING utf8mb4)", SAMPLE_TEXT},
        {"time_zone", "concat(from_unixtime(86400), from_unixtime(15724800))",
         "1970-01-02 00:00:001970-07-02 00:00:00"},
        {"sql_mode",
         "find_in_set('STRICT_ALL_TABLES', @@sql_mode) AND find_in_set('NO_AUTO_VALUE_ON_ZERO', "
         "@@sql_mode)",
         "1"},
        {"foreign_key_checks", "@@foreign_key_checks + 0", "0"},
        {"autocommit", "@@autocommit + 0", "1"},
    };
    Arena arena = {0};
    Buffer sql = {0};
    Names row;

    for (size_t i = 0; i < ARRAY_LEN(trials); i++) {
        buffer_puts(&sql, i ? ", " : "SELECT ");
        mydb_format(&sql, trials[i].question, SAMPLE_TEXT);
    }
    bool ok = mydb_query(db, &arena, &row, err, "%s", sql.data);
    for (size_t i = 0; ok && i < ARRAY_LEN(trials); i++)
        if (i >= row.count || !text_equal(row.items[i], trials[i].answer))
            ok = FAIL(err, ERROR_FAILED, "connect to the server directly, and not through a proxy",
                      "%s: the session does not keep %s as tailrace sets it, so values would be "
                      "stored wrongly",
                      db->url.shown, trials[i].what);
    buffer_free(&sql);
    arena_free(&arena);
    return ok;
}

bool mydb_pin_settings(Mydb *db, Error *err)
{
    return mydb_run(db, err, SETTINGS "%s", db->is_mariadb ? MARIADB_SETTINGS : MYSQL_SETTINGS) &&
           pin_timestamp_defaults(db, err) && check_settings(db, err);
}

/* The server may not know that the connection before this one is gone, and would keep its locks and
 * its transaction for days. */
static bool mark_session(Mydb *db, Arena *arena, Error *err)
{
    Names row = {0};

    if (!*db->session_name) {
        Random random = random_from_system();
        snprintf(db->session_name, sizeof db->session_name, "tailrace:session:%016" PRIx64,
                 random_next(&random));
    } else if (!mydb_query(db, arena, &row, err, "SELECT is_used_lock(%S)", db->session_name)) {
        return false;
    }
    if (row.count == 1 && *row.items[0] && !mydb_run(db, err, "KILL %s", row.items[0]) &&
        db->last_error != ER_NO_SUCH_THREAD)
        return false;
    if (!mydb_query(db, arena, &row, err, "SELECT get_lock(%S, 1)", db->session_name))
        return false;
    db->is_marked = names_contain(row, "1");
    return db->is_marked ||
           FAIL(err, ERROR_TRANSIENT, NULL,
                "%s: the server is still rolling back the connection that was lost", db->url.shown);
}

static bool configure(Mydb *db, Error *err)
{
    Arena arena = {0};
    Names row;

    db->is_mariadb = strstr(mysql_get_server_info(db->handle), "MariaDB") != NULL;
    db->server_version = mysql_get_server_version(db->handle);
    /* init_connect may also have begun a transaction, or moved to another database. */
    bool ok = mydb_run(db, err, "ROLLBACK AND NO CHAIN NO RELEASE") && mydb_pin_settings(db, err) &&
              mydb_run(db, err, "USE %N", db->url.database) &&
              mydb_run(db, err, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED") &&
              mark_session(db, &arena, err) &&
              mydb_query(db, &arena, &row, err,
                         "SELECT @@max_allowed_packet, @@lower_case_table_names,"
                         " @@innodb_default_row_format");
    if (ok && row.count == 3) {
        db->row_format = text_equal(row.items[2], "dynamic") ? "" : "ROW_FORMAT = DYNAMIC";
        db->packet_limit_bytes = strtoull(row.items[0], NULL, 10);
        db->folds_names = !text_equal(row.items[1], "0");
    }
    arena_free(&arena);
    return ok;
}

Mydb mydb_another(const Mydb *db)
{
    return (Mydb){.target = db->target, .url = db->url};
}

static void forget_session(Mydb *db)
{
    mydb_close_connection(db);
    map_free(&db->collations);
    arena_free(&db->triggered_arena);
    db->packet_limit_bytes = 0;
    db->locked = db->swap_is_complete = db->knows_triggers = false;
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
    if (stop_check(err) && mydb_open_connection(db, err) && configure(db, err))
        return true;
    forget_session(db);
    return false;
}

void mydb_disconnect(Target *target)
{
    Mydb *db = mydb_of(target);
    Error ignored;

    mydb_rollback(target);
    /* The server would free them too, but only some time after we have gone. */
    if (db->is_marked)
        mydb_run(db, &ignored, "DO release_lock(" MYDB_LOCK_NAME "), release_lock(%S)",
                 db->session_name);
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
    if (!db->locked && !ask(db, "get_lock(" MYDB_LOCK_NAME ", 0.5)", &db->locked, err))
        return false;
    if (!db->locked)
        return FAIL(err, ERROR_BUSY, "stop that follower, or use another database",
                    "another follower holds %s", db->url.shown);
    return db->transaction != MYDB_OUTSIDE || mydb_complete_swap(db, err);
}

bool mydb_is_locked(Target *target, bool *out, Error *err)
{
    return ask(mydb_of(target), "is_used_lock(" MYDB_LOCK_NAME ") <> connection_id()", out, err);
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

void mydb_end_transaction(Mydb *db)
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
        mydb_end_transaction(db);
    db->transaction = MYDB_OUTSIDE;
    return ok;
}

void mydb_rollback(Target *target)
{
    mydb_end_transaction(mydb_of(target));
    mydb_seed_leave(mydb_of(target));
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
