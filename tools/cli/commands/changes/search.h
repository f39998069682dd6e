/* tools/cli/commands/changes/search.h: which changes --table and --where ask for. */
#pragma once

#include "tools/cli/commands/changes/image.h"
#include "tools/cli/options/options.h"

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

/* Reads --where. The result lives in options->arena. */
bool search_start(Search *search, Options *options, Error *err);
/* Whether record, of links[link], is wanted; if so, out has its values. A truncate is wanted
 * wherever a row that the conditions describe could have been. */
bool search_takes(Search *search, size_t link, const Record *record, Arena *arena, Values *out);
/* Warns of what the conditions could not see. Fails if a name fits nothing in the chain. */
bool search_end(Search *search, Error *err);
