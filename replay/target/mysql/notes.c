#include "replay/target/mysql/notes.h"

#include <mysqld_error.h>

#include "replay/target/common/notes.h"
#include "replay/target/mysql/statement.h"

bool mydb_note(Mydb *db, const char *kind, const char *name, const char *text, Error *err)
{
    return mydb_run(
               db, err,
               "CREATE TABLE IF NOT EXISTS tailrace_notes (kind VARCHAR(20), name VARCHAR(300),"
               " note TEXT NOT NULL, PRIMARY KEY (kind, name))" MYDB_OWN_TABLE_OPTIONS) &&
           mydb_run(db, err, "REPLACE INTO tailrace_notes VALUES (%S, left(%S, 300), %S)", kind,
                    name, text);
}

bool mydb_erase_note(Mydb *db, const char *kind, const char *name, Error *err)
{
    Arena arena = {0};
    Names rest;

    if (!mydb_run(db, err, "DELETE FROM tailrace_notes WHERE kind = %S AND name = %S", kind, name))
        return db->last_error == ER_NO_SUCH_TABLE;
    bool ok = mydb_read_notes(db, &arena, &rest, err) &&
              (rest.count > 0 || mydb_run(db, err, "DROP TABLE IF EXISTS tailrace_notes"));
    arena_free(&arena);
    return ok;
}

bool mydb_note_left_out(Mydb *db, const char *kind, const Table *table, const char *name,
                        const char *reason, Error *err)
{
    Arena arena = {0};
    LeftOutList one = {0};

    left_out_add(&one, kind, table, name, reason, &arena);
    notes_log(one, NULL);
    bool ok = mydb_note(db, kind, one.items[0].name, one.items[0].reason, err);
    arena_free(&arena);
    return ok;
}

bool mydb_note_refusal(Mydb *db, const char *kind, const Table *table, const char *name, Error *err)
{
    /* For a syntax error the server would only quote SQL of ours. */
    return mydb_note_left_out(db, kind, table, name,
                              db->last_error == ER_PARSE_ERROR
                                  ? "this server cannot read its definition"
                                  : db->last_message,
                              err);
}

bool mydb_read_notes(Mydb *db, Arena *arena, Names *out, Error *err)
{
    return mydb_query(db, arena, out, err, "SELECT kind, name, note FROM tailrace_notes") ||
           db->last_error == ER_NO_SUCH_TABLE;
}
