/* replay/target/mysql/values.h: cells as MySQL literals, and back. */
#pragma once

#include "replay/target/mysql/driver.h"

/* ERROR_REFUSED for a value that MySQL cannot hold. */
bool mydb_literal(const Table *table, const Column *column, Cell cell, Buffer *out, Error *err);
/* The same for a string or bytes in an expression that the server stores. */
bool mydb_expression_literal(const Table *table, const Column *column, Cell cell, Buffer *out,
                             Error *err);
/* Appends the condition that a row's match columns equal those of row. */
bool mydb_match(const Mydb *db, const Table *table, ColumnList match, const Cell *row,
                Matching matching, Buffer *out, Error *err);
/* Appends what to select for the column, and reads that back. */
void mydb_selector(const Table *table, const Column *column, Buffer *out);
Cell mydb_cell(const Table *table, const Column *column, Slice value, Arena *arena);
/* The values of this type that would be refused, in words; NULL if there are none. */
const char *mydb_refused_values(const Type *type, Dialect source);
