#include "replay/target/sqlite/statement.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sets.h"

static const struct {
    int code;
    ErrorKind kind;
    const char *hint;
} meanings[] = {
    {SQLITE_BUSY, ERROR_TRANSIENT, "another program is writing to the file: let it only read"},
    {SQLITE_LOCKED, ERROR_TRANSIENT, NULL},
    {SQLITE_PROTOCOL, ERROR_TRANSIENT, NULL},
    {SQLITE_NOMEM, ERROR_TRANSIENT, "give the process more memory"},
    {SQLITE_FULL, ERROR_TRANSIENT, "free some space, beside the file and in TMPDIR"},
    {SQLITE_IOERR, ERROR_TRANSIENT,
     "check the disk and its free space, that of TMPDIR, and any file-size limit (ulimit -f)"},
    {SQLITE_NOTADB, ERROR_REFUSED, "name a SQLite file, or one that does not exist yet"},
    {SQLITE_CORRUPT, ERROR_FAILED, "remove the file, and follow will seed a new one"},
    {SQLITE_CANTOPEN, ERROR_FAILED, "check that you may write to the file and to its directory"},
    {SQLITE_READONLY, ERROR_FAILED, "check that you may write to the file and to its directory"},
    {SQLITE_TOOBIG, ERROR_REFUSED, HINT_EXCLUDE},
};

bool sqlite_fail(Sqlite *lite, Error *err)
{
    int code = sqlite3_errcode(lite->db) & 0xff;

    if (lite->function_error.kind != ERROR_NONE) {
        *err = lite->function_error;
        lite->function_error.kind = ERROR_NONE;
        return false;
    }
    if ((code == SQLITE_INTERRUPT || code == SQLITE_BUSY) && !stop_check(err))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(meanings); i++)
        if (meanings[i].code == code)
            return FAIL(err, meanings[i].kind, meanings[i].hint, "%s: %s", lite->path,
                        sqlite3_errmsg(lite->db));
    return FAIL(err, ERROR_REFUSED, HINT_CHANGED_BY_HAND, "%s: %s", lite->path,
                sqlite3_errmsg(lite->db));
}

bool sqlite_fault(Sqlite *lite, Fault *fault, Error *err)
{
    int code = sqlite3_extended_errcode(lite->db);

    if (!fault || (code & 0xff) != SQLITE_CONSTRAINT)
        return sqlite_fail(lite, err);
    bool conflict = code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE ||
                    code == SQLITE_CONSTRAINT_ROWID;
    fault_describe(fault, conflict ? FAULT_CONFLICT : FAULT_CONSTRAINT, "%s",
                   sqlite3_errmsg(lite->db));
    return true;
}

/* Only the first statement of sql is run, and its rows go to out unless that is NULL. */
static bool execute(Sqlite *lite, const char *sql, Arena *arena, Names *out, Fault *fault,
                    Error *err)
{
    sqlite3_stmt *statement = NULL;
    const char **cells = NULL;
    size_t count = 0;
    int code = sqlite3_prepare_v2(lite->db, sql, -1, &statement, NULL);

    while ((code == SQLITE_OK || code == SQLITE_ROW) &&
           (code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; out && i < sqlite3_column_count(statement); i++) {
            const char *text = (const char *)sqlite3_column_text(statement, i);

            ARRAY_PUSH(cells, count, arena_strdup(arena, text ? text : ""));
        }
    }
    bool ok = code == SQLITE_DONE || sqlite_fault(lite, fault, err);
    if (out)
        *out = (Names){arena_copy(arena, cells, count, sizeof *cells), count};
    free(cells);
    sqlite3_finalize(statement);
    return ok;
}

static bool execute_formatted(Sqlite *lite, Arena *arena, Names *out, Error *err, const char *fmt,
                              va_list arguments)
{
    char *sql = sqlite3_vmprintf(fmt, arguments);

    if (!sql)
        abort();
    bool ok = execute(lite, sql, arena, out, NULL, err);
    sqlite3_free(sql);
    return ok;
}

bool sqlite_try(Sqlite *lite, const char *sql, Fault *fault, Error *err)
{
    return execute(lite, sql, NULL, NULL, fault, err);
}

bool sqlite_run(Sqlite *lite, Error *err, const char *fmt, ...)
{
    va_list arguments;

    va_start(arguments, fmt);
    bool ok = execute_formatted(lite, NULL, NULL, err, fmt, arguments);
    va_end(arguments);
    return ok;
}

bool sqlite_query(Sqlite *lite, Arena *arena, Names *out, Error *err, const char *fmt, ...)
{
    va_list arguments;

    va_start(arguments, fmt);
    bool ok = execute_formatted(lite, arena, out, err, fmt, arguments);
    va_end(arguments);
    return ok;
}

sqlite3_stmt *sqlite_statement(Sqlite *lite, const char *sql, Error *err)
{
    sqlite3_stmt *statement = map_get(&lite->statements, slice_of(sql));

    if (statement)
        return statement;
    if (sqlite3_prepare_v2(lite->db, sql, -1, &statement, NULL) != SQLITE_OK) {
        sqlite_fail(lite, err);
        return NULL;
    }
    map_put(&lite->statements, slice_of(sql), statement);
    return statement;
}

void sqlite_forget_statements(Sqlite *lite, size_t limit)
{
    size_t next = 0;

    if (lite->statements.count <= limit)
        return;
    for (sqlite3_stmt *statement; (statement = map_next(&lite->statements, &next));)
        sqlite3_finalize(statement);
    map_free(&lite->statements);
}

bool sqlite_reload_schema(Sqlite *lite, bool ok, Error *err)
{
    Arena arena = {0};
    Names version;

    ok = ok && sqlite_query(lite, &arena, &version, err, "PRAGMA schema_version") &&
         sqlite_run(lite, err, "PRAGMA schema_version = %d",
                    (int)(strtol(version.items[0], NULL, 10) % INT32_MAX) + 1);
    arena_free(&arena);
    sqlite3_exec(lite->db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
    return ok && sqlite_run(lite, err, "SELECT 1 FROM sqlite_master LIMIT 0");
}
