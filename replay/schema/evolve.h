/* replay/schema/evolve.h: plans a change of schema. A link does not say when its DDL ran, so its
 * rows are applied under a loose schema that takes both the old shape and the new. Pure. */
#pragma once

#include "chain/chain.h"

typedef enum {
    DOUBT_SLIGHT,   /* the likely answer is taken, with a warning */
    DOUBT_SERIOUS,  /* the operator must accept the likely answer */
    DOUBT_HOPELESS, /* there is no likely answer */
} DoubtWeight;

/* Something about old rows that the chain cannot tell. */
typedef struct {
    DoubtWeight weight;
    const Table *table; /* of the old schema: the doubt falls away if it is empty. May be NULL */
    const char *text;
} Doubt;

typedef struct {
    const Schema *cleared; /* the old schema, less the tables that were dropped and made again */
    const Schema *loose;
    const Doubt *doubts;
    size_t doubt_count;
    Names altered;  /* "schema.table" of each table that is new or changed */
    Names retired;  /* "schema.table.column" of each column that goes */
    Names unfilled; /* tables that gain a NOT NULL column with no default */
} Evolution;

/* deltas adds what the two schemas do not show. The result lives in arena. */
Evolution evolve_plan(const Schema *from, const Schema *to, const Delta *deltas, size_t delta_count,
                      Arena *arena);
/* Whether a new row's value in column would differ from one run to the next. */
bool column_is_computed(const Column *column, Dialect source);
/* What MySQL puts in old rows when it adds a NOT NULL column with no default; else NULL. */
const char *column_implicit_default(const Column *column, Dialect source);
bool index_has_same_columns(const Index *a, const Index *b);
