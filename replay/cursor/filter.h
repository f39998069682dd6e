/* replay/cursor/filter.h: which tables are followed. */
#pragma once

#include "chain/chain.h"

/* Globs, each tried on "name" and on "schema.name". A zeroed filter takes every table. */
typedef struct TableFilter {
    Names include; /* if any, a table must match one */
    Names exclude;
    /* "schema.table" of tables that the source renamed: they keep the verdict of their old name. */
    Names renamed_in, renamed_out;
    /* If set, a table must pass this one too. It is for work on some of a target's tables, and is
     * never stored. */
    const struct TableFilter *within;
} TableFilter;

bool filter_is_empty(const TableFilter *filter);
bool filter_takes(const TableFilter *filter, const char *schema, const char *name);
size_t filter_count(const TableFilter *filter, const Schema *schema);
/* Warns of each glob that matches no table in the links of chain that were read. */
void filter_warn_of_unmatched(const TableFilter *filter, const Chain *chain);
/* These compare the globs, in any order. */
bool filter_equal(const TableFilter *a, const TableFilter *b);
/* Whether a has a glob to take that b lacks, or lacks one of b's exclusions. */
bool filter_may_be_wider(const TableFilter *a, const TableFilter *b);
/* Whether kept stays as it is when given is added to it, whatever tables there are. */
bool filter_is_settled(const TableFilter *kept, const TableFilter *given);
/* The tables that pass, less their foreign keys to those that do not. Shares the rest with schema,
 * text included. */
const Schema *filter_schema(const TableFilter *filter, const Schema *schema, Arena *arena);
/* The filter once a table has been renamed to schema.name. The table stays followed, or stays out,
 * unless a glob says otherwise of the new name itself. */
TableFilter filter_after_rename(const TableFilter *filter, const char *schema, const char *name,
                                bool was_taken, Arena *arena);
