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
    Names cascaded; /* wanted tables that MySQL may have changed unrecorded */
    size_t cascaded_told;
    Arena *arena;
} Search;

/* The schema to look a changed table up in: that of the link's end, or the one before it if the
 * link dropped the table. */
const Schema *search_schema_of(const Chain *chain, size_t link, const char *schema,
                               const char *table);

/* Reads each --where. The result borrows filter, and lives in arena. */
bool search_start(Search *search, const TableFilter *filter, Names wheres, Arena *arena,
                  Error *err);
/* Whether record, of links[link], is wanted; if so, out (unless NULL) has its values. A truncate is
 * wanted wherever a row that the conditions describe could have been. */
bool search_takes(Search *search, size_t link, const Record *record, Arena *arena, Values *out);
/* Fails if a name fits nothing in the links that were read, or in a change that was seen. */
bool search_check_names(Search *search, Error *err);
/* Returns, in arena, the wanted tables that record may cascade into unrecorded. */
Names search_note_cascades(Search *search, size_t link, const Record *record, Arena *arena);
/* Warns of what the search could not see, since the last call. */
void search_warn(Search *search);

/* The conditions, for the whole rows of one table. */
typedef struct {
    bool possible; /* the table has each of the columns */
    const int *places;
    const Cell *values;
    size_t count;
} RowTest;

/* Whether the filter takes table, and it has the column of each condition. */
bool search_takes_table(const Search *search, const Table *table);
/* The filter, less the tables that never have those columns. It lives in arena. */
TableFilter search_filter(const Search *search, Arena *arena);
/* table may be NULL, and so may row. Neither then passes. */
RowTest search_row_test(const Search *search, const Table *table, Arena *arena);
bool row_test_passes(const RowTest *test, const Cell *row);
