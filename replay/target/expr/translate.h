/* replay/target/expr/translate.h: a table's expressions in another database's SQL.
 *
 * Only what is certain is translated, for columns of the types that docs/targets.md gives. Each
 * function appends to out and returns true, or leaves out as it was and returns false. The result
 * is built from parsed parts, with every name quoted, and has no outer parentheses to rely on. */
#pragma once

#include "chain/schema.h"

/* Passes every row that the source passed. Where it cannot judge a row exactly, it is NULL. */
bool translate_check(const Table *table, const char *expr, Dialect to, Buffer *out);
/* The same for a check of column's domain, which speaks of VALUE. */
bool translate_domain_check(const Table *table, const Column *column, const char *expr, Dialect to,
                            Buffer *out);
/* A partial index's condition: true for exactly the rows that it is true for at the source. */
bool translate_predicate(const Table *table, const char *expr, Dialect to, Buffer *out);
/* Two rows that get equal values from it also do at the source. */
bool translate_index_part(const Table *table, const char *expr, Dialect to, Buffer *out);
/* Exactly the value of a generated column. */
bool translate_generated(const Table *table, const Column *column, Dialect to, Buffer *out);
/* A default that must be computed: the time, a random UUID, or arithmetic on constants. Try
 * cell_from_default first. */
bool translate_default(const Table *table, const Column *column, Dialect to, Buffer *out);
