/* replay/target/sqlite/statement.h: running SQL, and what its errors mean. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* Turns the connection's last error into err, and returns false. */
bool sqlite_fail(Sqlite *lite, Error *err);
/* Fills fault and returns true if the last error was a constraint's; else as sqlite_fail. */
bool sqlite_fault(Sqlite *lite, Fault *fault, Error *err);
/* Runs one statement. fault may be NULL; see sqlite_fault. */
bool sqlite_try(Sqlite *lite, const char *sql, Fault *fault, Error *err);
/* The same, formatted by sqlite3_mprintf: "%w" is a name and %Q a string. */
bool sqlite_run(Sqlite *lite, Error *err, const char *fmt, ...);
/* Gives the cells of such a query's rows, one row after another; NULL reads as "". */
bool sqlite_query(Sqlite *lite, Arena *arena, Names *out, Error *err, const char *fmt, ...);
/* The driver keeps it for reuse; the caller resets it. Valid until the next
 * sqlite_forget_statements. */
sqlite3_stmt *sqlite_statement(Sqlite *lite, const char *sql, Error *err);
/* Forgets the kept statements if there are more than limit. */
void sqlite_forget_statements(Sqlite *lite, size_t limit);

/* Ends a direct change of sqlite_master, which began with PRAGMA writable_schema = ON and went well
 * if ok. Makes every connection read the schema again, and this one at once, which proves before
 * anything is committed that SQLite takes it. */
bool sqlite_reload_schema(Sqlite *lite, bool ok, Error *err);
