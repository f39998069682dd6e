/* replay/query/search.h: which changes --table and --where ask for. */
#pragma once

#include "chain/chain.h"
#include "replay/cursor/filter.h"
#include "replay/query/image.h"

typedef struct {
    const char *column, *value;
    bool column_known;
    uint64_t missed_deletes; /* from a table with this column, that do not hold it */
} Condition;

typedef struct {
    const Chain *chain;
    const TableFilter *filter;
    Condition *conditions;
    size_t condition_count;
    bool table_known;
} Search;

/* The schema to look a changed table up in: that of the link's end, or the one before it if the
 * link dropped the table. */
const Schema *search_schema_of(const Chain *chain, size_t link, const char *schema,
                               const char *table);

/* Reads each --where. The result borrows filter, and lives in arena. */
bool search_start(Search *search, const TableFilter *filter, Names wheres, Arena *arena,
                  Error *err);
/* Whether record, of links[link], is wanted; if so, out has its values. A truncate is wanted
 * wherever a row that the conditions describe could have been. */
bool search_takes(Search *search, size_t link, const Record *record, Arena *arena, Values *out);
/* Warns of what the conditions could not see. Fails if a name fits nothing in the chain. */
bool search_end(Search *search, Error *err);
