/* replay/target/sqlite/values.h: cells as SQLite values, and back. */
#pragma once

#include "replay/target/sqlite/driver.h"

/* A standby's side of SqliteFormat, which has their contracts. */
const char *sqlite_declared_type(const Type *type);
bool sqlite_encode(const Type *type, Cell cell, Buffer *spelling, SqliteValue *out, Error *err);
Cell sqlite_decode(sqlite3_value *value, const Type *type, Dialect source, Arena *arena);
bool sqlite_holds(const Table *table, const Column *column, Cell value);

/* These three write a cell in the target's format. A bound cell must outlive the next step. */
bool sqlite_bind(Sqlite *lite, sqlite3_stmt *statement, int number, const Type *type, Cell cell,
                 Error *err);
bool sqlite_return(Sqlite *lite, sqlite3_context *context, const Type *type, Cell cell, Error *err);
bool sqlite_literal(Sqlite *lite, const Type *type, Cell cell, Buffer *out, Error *err);
