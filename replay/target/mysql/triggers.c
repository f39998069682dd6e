#include "replay/target/mysql/triggers.h"

#include <mysqld_error.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

/* MySQL writes the start of the definition anew, in the quotes of our session. Only backticks can
 * be read again under the trigger's own sql_mode. */
static bool show_trigger(Mydb *db, const char *name, Arena *arena, Names *out, Error *err)
{
    Buffer quoted = {0};
    Error later;

    text_quote(slice_of(name), '`', &quoted);
    const char *name_sql = arena_take(arena, &quoted);
    bool ok = mydb_run(db, err, "SET SESSION sql_mode = ''") &&
              mydb_query(db, arena, out, err, "SHOW CREATE TRIGGER %s", name_sql);
    if (mydb_run(db, ok ? err : &later,
                 "SET SESSION sql_mode = '" MYDB_SQL_MODE ",STRICT_ALL_TABLES'"))
        return ok;
    mydb_close_connection(db);
    return false;
}

/* Commits the definitions of a table's triggers in the order in which they fire, and gives their
 * names. SHOW CREATE has the text as it was typed, which information_schema does not. */
static bool record_triggers(Mydb *db, const char *table, Arena *arena, Names *names, Error *err)
{
    enum { NAME, SQL_MODE, DEFINITION, CHARACTER_SET, COLLATION, WIDTH };

    if (!mydb_query(db, arena, names, err,
                    "SELECT trigger_name FROM information_schema.triggers"
                    " WHERE event_object_schema = database() AND event_object_table = %S"
                    " ORDER BY action_order, created, trigger_name",
                    table))
        return false;
    if (names->count > 0 &&
        !mydb_run(db, err,
                  "CREATE TABLE IF NOT EXISTS tailrace_held (id INT PRIMARY KEY AUTO_INCREMENT,"
                  " name VARCHAR(64) NOT NULL UNIQUE, table_name VARCHAR(64) NOT NULL,"
                  " definition LONGTEXT NOT NULL, sql_mode TEXT NOT NULL,"
                  " client_charset TEXT NOT NULL, client_collation TEXT NOT "
                  "NULL)" MYDB_OWN_TABLE_OPTIONS))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        Buffer fields = {0};
        Names row;

        if (!show_trigger(db, names->items[i], arena, &row, err))
            return false;
        if (row.count < WIDTH)
            return FAIL(err, ERROR_TRANSIENT, NULL, "trigger %s is being changed", names->items[i]);
        mydb_format(&fields,
                    "name = %S, table_name = %S, definition = %S, sql_mode = %S, client_charset = "
                    "%S, client_collation = %S",
                    row.items[NAME], table, row.items[DEFINITION], row.items[SQL_MODE],
                    row.items[CHARACTER_SET], row.items[COLLATION]);
        const char *assignments = arena_take(arena, &fields);
        if (!mydb_run(db, err, "INSERT INTO tailrace_held SET %s ON DUPLICATE KEY UPDATE %s",
                      assignments, assignments))
            return false;
    }
    return true;
}

/* If blocked is given, it asks for each lock only once. */
static bool hold(Mydb *db, const char *table, bool *blocked, Error *err)
{
    Arena arena = {0};
    Names names;
    bool ok = record_triggers(db, table, &arena, &names, err);

    for (size_t i = 0; ok && i < names.count; i++) {
        Buffer sql = {0};

        mydb_format(&sql, "DROP TRIGGER IF EXISTS %N", names.items[i]);
        ok = blocked ? mydb_try_ddl(db, sql.data, blocked, err)
                     : mydb_ddl(db, table, err, "%s", sql.data);
        if (ok)
            log_info("trigger %s of table %s is held in tailrace_held until promote",
                     names.items[i], table);
        buffer_free(&sql);
    }
    db->knows_triggers = false;
    arena_free(&arena);
    return ok || WRAP(err, "holding the triggers of %s", table);
}

bool mydb_hold_triggers(Mydb *db, const char *table, Error *err)
{
    return hold(db, table, NULL, err);
}

/* A follower that has not yet noticed a promotion must leave the application's triggers alone. */
static bool is_promoted(Mydb *db, bool *out, Error *err)
{
    Arena arena = {0};
    CursorRow cursor;
    bool ok = mydb_read_cursor(&db->target, false, &arena, &cursor, err);

    *out = cursor.promoted;
    arena_free(&arena);
    return ok;
}

bool mydb_hold_new_triggers(Mydb *db, const char *table, Error *err)
{
    if (!db->knows_triggers) {
        arena_free(&db->triggered_arena);
        if (!mydb_query(db, &db->triggered_arena, &db->triggered, err,
                        "SELECT event_object_table FROM information_schema.triggers"
                        " WHERE event_object_schema = database()"))
            return false;
        db->knows_triggers = true;
    }
    if (!mydb_table_is_among(db, db->triggered, table))
        return true;

    /* On a connection of its own, since DDL would commit the caller's transaction. */
    Mydb other = mydb_another(db);
    bool promoted = false, blocked = false;
    bool ok = mydb_connect(&other.target, err) && is_promoted(&other, &promoted, err) &&
              (promoted || hold(&other, table, &blocked, err));

    /* The lock may be that very transaction's, so it has to end before we can wait. */
    if (blocked) {
        mydb_end_transaction(db);
        db->transaction = MYDB_LOST;
        ok = hold(&other, table, NULL, err);
    }
    ok = ok && (promoted || is_promoted(&other, &promoted, err));
    if (ok && promoted)
        ok = mydb_put_back_triggers(&other, table, err) && refuse_moved_cursor(err);
    mydb_disconnect(&other.target);
    db->knows_triggers = false;
    return ok &&
           (!blocked ||
            FAIL(err, ERROR_TRANSIENT, "run the command again",
                 "the transaction had to end so that the triggers of %s could be held", table));
}

static bool drop_if_empty(Mydb *db, Arena *arena, Error *err)
{
    Names rest;

    return mydb_query(db, arena, &rest, err, "SELECT 1 FROM tailrace_held LIMIT 1") &&
           (rest.count > 0 || mydb_run(db, err, "DROP TABLE tailrace_held"));
}

/* A trigger keeps the sql_mode and the character set of the session that makes it. */
static bool put_back(Mydb *db, const char *const *row, Arena *arena, Error *err)
{
    enum { NAME, TABLE, SQL_MODE, CHARACTER_SET, COLLATION };
    Buffer definition = {0};
    Names hex;

    if (!mydb_query(db, arena, &hex, err,
                    "SELECT hex(convert(definition USING %N)) FROM tailrace_held WHERE name = %S",
                    row[CHARACTER_SET], row[NAME]))
        return false;
    if (hex.count == 0)
        return true;
    text_hex_decode(slice_of(hex.items[0]), &definition);
    Buffer settings = {0};
    mydb_format(&settings,
                "SET SESSION sql_mode = %S, character_set_client = %S, collation_connection = %S",
                row[SQL_MODE], row[CHARACTER_SET], row[COLLATION]);
    bool made = mydb_ddl_under(db, row[TABLE], arena_take(arena, &settings),
                               arena_take(arena, &definition), err) ||
                db->last_error == ER_TRG_ALREADY_EXISTS;
    const char *name = arena_printf(arena, "%s.%s", row[TABLE], row[NAME]);

    if (made)
        return mydb_run(db, err, "DELETE FROM tailrace_held WHERE name = %S", row[NAME]) &&
               mydb_erase_note(db, "trigger", name, err);
    /* Only a user with SUPER or SET USER may name another as the definer. */
    return (err->kind == ERROR_REFUSED || err->kind == ERROR_FAILED) &&
           mydb_note_refusal(db, "trigger", NULL, name, err);
}

bool mydb_put_back_triggers(Mydb *db, const char *table, Error *err)
{
    enum { WIDTH = 5 };
    Arena arena = {0};
    Names rows;

    db->knows_triggers = false;
    if (!mydb_query(db, &arena, &rows, err,
                    "SELECT name, table_name, sql_mode, client_charset, client_collation"
                    " FROM tailrace_held WHERE %S IN (table_name, '') ORDER BY id",
                    table)) {
        arena_free(&arena);
        return db->last_error == ER_NO_SUCH_TABLE;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < rows.count; i += WIDTH)
        ok = put_back(db, &rows.items[i], &arena, err);
    ok = ok && drop_if_empty(db, &arena, err);
    arena_free(&arena);
    return ok;
}

bool mydb_forget_triggers(Mydb *db, const char *table, Error *err)
{
    Arena arena = {0};
    bool ok = mydb_run(db, err, "DELETE FROM tailrace_held WHERE table_name = %S", table)
                  ? drop_if_empty(db, &arena, err)
                  : db->last_error == ER_NO_SUCH_TABLE;

    arena_free(&arena);
    return ok;
}
