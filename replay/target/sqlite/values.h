/* replay/target/sqlite/values.h: cells as SQLite values, and back. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* "INTEGER", "TEXT", "BLOB" or "". */
const char *sqlite_declared_type(const Type *type);
/* The cell must outlive the statement's next step. */
bool sqlite_bind(Sqlite *lite, sqlite3_stmt *statement, int number, const Type *type, Cell cell,
                 Error *err);
bool sqlite_return(Sqlite *lite, sqlite3_context *context, const Type *type, Cell cell, Error *err);
bool sqlite_literal(Sqlite *lite, const Type *type, Cell cell, Buffer *out, Error *err);
/* A value that does not fit its type comes back as its text. out borrows from value or arena. */
Cell sqlite_cell(const Sqlite *lite, sqlite3_value *value, const Type *type, Dialect source,
                 Arena *arena);
