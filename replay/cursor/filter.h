/* replay/cursor/filter.h: which tables are followed. */
#pragma once

#include "chain/schema.h"

/* Globs, each tried on "name" and on "schema.name". A zeroed filter takes every table. */
typedef struct {
    Names include; /* if any, a table must match one */
    Names exclude;
} TableFilter;

bool filter_is_empty(const TableFilter *filter);
bool filter_takes(const TableFilter *filter, const char *schema, const char *name);
size_t filter_count(const TableFilter *filter, const Schema *schema);
/* The tables that pass, less their foreign keys to those that do not. Shares the rest with schema,
 * text included. */
const Schema *filter_schema(const TableFilter *filter, const Schema *schema, Arena *arena);
