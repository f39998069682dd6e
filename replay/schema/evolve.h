/* replay/schema/evolve.h: plans a change of schema. A link does not say when its DDL ran, so its
 * rows are applied under a loose schema that takes both the old shape and the new. Pure. */
#pragma once

#include "replay/schema/verdict.h"

typedef struct {
    const Schema *cleared; /* the old schema, less the tables that others replace */
    const Schema *loose;
    Names altered;  /* "schema.table" of each table that is new or changed */
    Names unfilled; /* tables that gain a NOT NULL column with no default */
} Evolution;

/* Tables and columns are matched by name, so from must have had the verdicts' renames. Of change,
 * only the deltas are used. It and verdicts may be NULL. The result lives in arena. */
Evolution evolve_plan(const Schema *from, const Schema *to, const SchemaChange *change,
                      const Verdicts *verdicts, Arena *arena);
/* schema less the tables that were renamed to make way for others. */
const Schema *evolve_without_replaced(const Schema *schema, Arena *arena);
/* Whether a new row's value in column would differ from one run to the next. */
bool column_is_computed(const Column *column, Dialect source);
/* What MySQL puts in old rows when it adds a NOT NULL column with no default; else NULL. */
const char *column_implicit_default(const Column *column, Dialect source);
bool index_has_same_columns(const Index *a, const Index *b);
/* schema, with the tables and columns that loosening it for next has added. */
const Schema *evolve_with_additions(const Schema *schema, const Schema *next, Arena *arena);
