/* replay/query/export.h: writes tables as they stood at a point. */
#pragma once

#include "replay/query/formats.h"
#include "replay/query/search.h"
#include "replay/query/sink.h"
#include "replay/query/state.h"

typedef struct {
    const Table *table;
    uint64_t rows; /* written */
} ExportedTable;

/* Set format and csv.for_spreadsheet, and zero the rest. */
typedef struct {
    RowFormat format;
    Csv csv;

    Query *query;
    Search *search;
    ChainPoint point;
    TableFilter filter;
    State *state;
    ExportedTable *tables; /* those that the search takes, parents before their children */
    size_t table_count;
} Export;

/* Borrows query and search. Fails if the search takes no table, or, if only_one, several. Call
 * export_close either way. */
bool export_open(Export *export, Query *query, const Until *until, Search *search, bool only_one,
                 Error *err);
/* Writes a run of export->tables as one document, and flushes sink. Only SQL can hold several. */
bool export_write(Export *export, size_t first, size_t count, Sink *sink, Error *err);
void export_close(Export *export);
