/* tools/synth/model/print.h: sums up tables, so that a source and a target can be compared.
 *
 * A workload names the tables and columns that its schema changes may add, drop or retype x_...;
 * the other columns are a table's core. */
#pragma once

#include "tools/synth/synth.h"

/* Sums over the rows, so their order does not matter and one can be taken out again. */
typedef struct {
    const char *name;
    size_t rows;
    uint64_t whole; /* covers the columns' names too */
    uint64_t core;
    bool untyped; /* it was read without knowing its types, so only rows can be compared */
} TablePrint;

/* A database at one moment. */
typedef struct {
    TablePrint *tables;
    size_t count;
} Moment;

typedef enum {
    LIKE_NOT,
    LIKE_IN_CORE, /* the rows are the same, but one side is further on with schema changes */
    LIKE_WHOLLY,
} Likeness;

/* The rows of a table as COPY prints them, with the columns in byte order of their names. */
typedef struct {
    Arena arena;
    char **lines;
    size_t count;
} Dump;

bool print_is_core(const char *name);
/* Of a table with no rows. Borrows its name. */
TablePrint print_empty(const SynthTable *table);
/* sign is 1 to add the row, and -1 to take it out. */
void print_row(TablePrint *print, const SynthTable *table, SynthValues row, int sign);
/* NULL if it has no such table. */
const TablePrint *moment_find(Moment moment, const char *name);
Likeness moment_compare(Moment source, Moment target);
/* For messages: each table's rows and sums. */
void moment_describe(Moment moment, Buffer *out);

/* One value as COPY prints it. */
void copy_value(const char *value, Buffer *out);
void dump_add(Dump *dump, const SynthTable *table, SynthValues row);
/* Sorts the lines and appends them to out. */
void dump_write(Dump *dump, Buffer *out);
/* The hash of those bytes, as expected.json has it. */
void dump_hash(Dump *dump, char hex[65]);
void dump_free(Dump *dump);
