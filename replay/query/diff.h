/* replay/query/diff.h: the net difference between the states at two points. */
#pragma once

#include "base/jsonout.h"
#include "chain/tally.h"
#include "replay/query/formats.h"
#include "replay/query/search.h"
#include "replay/query/sink.h"
#include "replay/query/state.h"

typedef struct {
    ChainPoint points[2]; /* the caller sets each one's until */
    Dialect dialect;
    Tallies tallies;      /* of the tables in which rows differ */
    Names schema_changes; /* "table notes dropped"; they live in the query's arena */
} DiffReport;

/* Writes the rows that differ to sink, unless format is FORMAT_SUMMARY. SQL holds no DDL, so it is
 * ERROR_REFUSED for a table whose columns differ, or that only one point has. The caller frees
 * report->tallies either way. */
bool diff_points(Query *query, Search *search, RowFormat format, Sink *sink, DiffReport *report,
                 Error *err);

/* Counts change, which is to table. */
void diff_count(Tallies *tallies, const Table *table, RowChange change);
/* The line of JSON for a row that differs. */
void diff_write_json(TablePair tables, RowChange change, Buffer *out);
