/* replay/target/script_values.h: names, values and comparisons in a script. Each appends to out. */
#pragma once

#include "chain/chunk/cell.h"

void script_name(Dialect dialect, const char *name, Buffer *out);
void script_table_name(const Table *table, Buffer *out);
void script_value(Dialect dialect, const Type *type, Cell cell, Buffer *out);

typedef enum {
    COMPARE_AS_KEY, /* as the column's type and collation do, so that an index can serve */
    COMPARE_EXACTLY /* 1.0 is not 1.00, and 'a' is not 'A' */
} Comparison;

/* A condition that the column has this value, or is NULL. */
void script_equals(Dialect dialect, const Column *column, Cell cell, Comparison how, Buffer *out);

/* What PostgreSQL reads as a binary value of this type: \x00ff, or hex for PostGIS. */
void script_postgres_bytes(const Type *type, Slice bytes, Buffer *out);
