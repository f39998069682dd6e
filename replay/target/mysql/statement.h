/* replay/target/mysql/statement.h: running SQL, and what its errors mean. */
#pragma once

#include "replay/target/mysql/driver.h"

/* Whether the client library gave this error, and not the server. */
bool mydb_is_client_error(unsigned number);
/* Turns the connection's last error into err, and returns false. */
bool mydb_fail(Mydb *db, Error *err);
/* After a failure: if rows broke a constraint, fills fault and returns true. */
bool mydb_fault(const Mydb *db, Fault *fault);
/* Appends to out. In fmt, %s is SQL, %N a name to quote and %S a string to quote. */
void mydb_format(Buffer *out, const char *fmt, ...);
void mydb_vformat(Buffer *out, const char *fmt, va_list arguments);
/* Appends text as a quoted string. */
void mydb_string(Slice text, Buffer *out);
/* Runs one statement, so formatted. */
bool mydb_run(Mydb *db, Error *err, const char *fmt, ...);
/* The same, giving the cells of its rows, one row after another; NULL reads as "". */
bool mydb_query(Mydb *db, Arena *arena, Names *out, Error *err, const char *fmt, ...);
