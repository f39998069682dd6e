/* The tables tailrace_cursor and tailrace_schema. */
#include <inttypes.h>
#include <mysqld_error.h>

#include "replay/target/common/described.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

bool mydb_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err)
{
    Mydb *db = mydb_of(target);
    Names row;
    bool ok = mydb_query(db, arena, &row, err, "SELECT " CURSOR_COLUMNS ", %s FROM tailrace_cursor",
                         with_schema ? "(SELECT definition FROM tailrace_schema)" : "''");

    *out = described_cursor(row);
    return ok || db->last_error == ER_NO_SUCH_TABLE;
}

static bool create_tables(Mydb *db, const char *prefix, Error *err)
{
    return mydb_run(db, err,
                    "CREATE TABLE IF NOT EXISTS %sschema (id INT PRIMARY KEY,"
                    " definition LONGTEXT NOT NULL)" MYDB_OWN_TABLE_OPTIONS,
                    prefix) &&
           mydb_run(db, err,
                    "CREATE TABLE IF NOT EXISTS %scursor (id INT PRIMARY KEY,"
                    " format_version INT NOT NULL, generation BIGINT NOT NULL,"
                    " promoted BOOLEAN NOT NULL, link_id TEXT NOT NULL, position LONGTEXT NOT NULL,"
                    " state LONGTEXT NOT NULL)" MYDB_OWN_TABLE_OPTIONS,
                    prefix);
}

/* On a connection of its own, since DDL would commit the caller's transaction. */
static bool create_tables_aside(const Mydb *db, Error *err)
{
    Mydb other = mydb_another(db);
    bool ok = mydb_connect(&other.target, err) && create_tables(&other, "tailrace_", err);

    mydb_disconnect(&other.target);
    return ok;
}

static void put_fields(const CursorRow *row, Buffer *sql)
{
    buffer_printf(sql, "SET id = 1, format_version = %d, generation = %" PRId64 ", promoted = %d",
                  row->format_version, row->generation, row->promoted);
    mydb_format(sql, ", link_id = %S, position = %S, state = %S", row->link_id, row->position,
                row->state);
}

/* Inserts the row if the table is new, and else updates the one of the generation before. */
static bool store(Mydb *db, const char *prefix, const CursorRow *row, bool is_new, Error *err)
{
    Buffer sql = {0};

    buffer_printf(&sql, "%s %scursor ", is_new ? "INSERT INTO" : "UPDATE", prefix);
    put_fields(row, &sql);
    if (!is_new)
        buffer_printf(&sql, " WHERE id = 1 AND generation = %" PRId64, row->generation - 1);
    bool sent = mydb_send(db, buffer_slice(&sql), err);
    buffer_free(&sql);
    if (!sent && db->last_error != ER_DUP_ENTRY && db->last_error != ER_NO_SUCH_TABLE)
        return false;
    if (!sent || mysql_affected_rows(db->handle) != 1)
        return refuse_moved_cursor(err);
    return !row->schema ||
           mydb_run(db, err, "REPLACE INTO %sschema VALUES (1, %S)", prefix, row->schema);
}

bool mydb_write_cursor(Target *target, const CursorRow *row, Error *err)
{
    Mydb *db = mydb_of(target);
    bool is_first = row->generation == 1;

    if (!mydb_check_not_lost(db, err) || (is_first && !create_tables_aside(db, err)))
        return false;
    if (db->transaction != MYDB_OUTSIDE)
        return store(db, "tailrace_", row, is_first, err);
    bool ok = mydb_begin(target, TX_WRITE, err) && store(db, "tailrace_", row, is_first, err) &&
              mydb_commit(target, err);
    mydb_end_transaction(db);
    return ok;
}

bool mydb_stage_cursor(Mydb *db, const char *prefix, const CursorRow *row, Error *err)
{
    return create_tables(db, prefix, err) && store(db, prefix, row, true, err);
}
