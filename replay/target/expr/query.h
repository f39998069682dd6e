/* replay/target/expr/query.h: a view's query in SQLite or MySQL. */
#pragma once

#include "chain/schema.h"

/* NULL unless it is sure to mean the same there: joins and simple conditions, on columns that the
 * target compares as the source does. From MySQL to MySQL, any query passes. */
const char *query_translate(const Schema *schema, const char *query, Dialect to, Arena *arena);
