/* replay/query/formats.h: rows as JSON and as CSV. Each function appends to out. */
#pragma once

#include "replay/target/rows.h"

typedef enum { FORMAT_CSV, FORMAT_JSONL, FORMAT_SQL, FORMAT_SUMMARY } RowFormat;

/* "insert", "update", "delete" or "truncate". */
const char *format_op(RecordKind kind);
/* The members op, schema and table of an object. */
void format_json_subject(RecordKind kind, const char *schema, const char *table, Buffer *out);
void format_json_string(Slice text, Buffer *out);
/* Integers, floats and booleans are JSON's own, with every digit. Other values are strings, as
 * PostgreSQL prints them. */
void format_json_value(Cell cell, const Type *type, Buffer *out);
/* An object of the cells that are not absent, or null if row is NULL. */
void format_json_row(const Table *table, const Cell *row, Buffer *out);

/* CSV as PostgreSQL's COPY reads it: NULL is nothing at all, and an empty string is "". */
typedef struct {
    /* Puts an apostrophe before text that a spreadsheet would run, which changes the value. */
    bool for_spreadsheet;
    uint64_t formulas; /* how many such fields were met, either way */
} Csv;

/* Each is a whole line, without the generated columns. */
void format_csv_header(Csv *csv, const Table *table, Buffer *out);
void format_csv_row(Csv *csv, const Table *table, const Cell *row, Buffer *out);
