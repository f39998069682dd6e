/* tools/synth/model/fingerprint.h: sums up tables, so that a source and a target can be compared.
 *
 * The tables and columns that schema changes may add, drop or retype have names that start with x_.
 * The others are the core, which can be compared even while one side is further on. */
#pragma once

#include "tools/synth/synth.h"

/* Sums over the rows, so their order does not matter and one can be taken out again. */
typedef struct {
    const char *name;
    const SynthTable *def;
    size_t rows;
    uint64_t whole; /* of every column, and their names */
    uint64_t core;  /* of the core columns */
    bool untyped;   /* it was read without knowing its types, so only rows can be compared */
    /* Only a source's tables have these. */
    size_t id;          /* outlasts a rename */
    size_t migrated_at; /* the last moment at which it came, or DDL changed its rows or a name */
    size_t unseen_at;   /* the last moment at which its rows changed with no trace in any link */
} Fingerprint;

/* A database at one moment. */
typedef struct {
    Fingerprint *tables;
    size_t count;
    const char *position; /* of the source's commit that led to it; NULL if something else did */
} Moment;

typedef enum {
    LIKE_NOT,
    LIKE_IN_CORE, /* the rows are the same, but one side is further on with schema changes */
    LIKE_WHOLLY,
} Likeness;

bool name_is_core(const char *name);
/* Of a table with no rows. Borrows table. */
Fingerprint fingerprint_empty(const SynthTable *table);
/* sign is 1 to add the row, and -1 to take it out. */
void fingerprint_row(Fingerprint *fingerprint, const SynthTable *table, SynthValues row, int sign);
/* NULL if it has no such table. */
const Fingerprint *moment_find(Moment moment, const char *name);
/* target is NULL if it lacks the table. */
Likeness fingerprint_compare(const Fingerprint *source, const Fingerprint *target);
Likeness moment_compare(Moment source, Moment target);
/* For messages: each table's rows and sums. */
void moment_describe(Moment moment, Buffer *out);
