/* replay/query/undo.h: the SQL that reverses one transaction, and leaves later work alone. It is
 * the difference from the state just after the transaction to the one just before, in guarded
 * statements for the tables as the chain last saw them. */
#pragma once

#include "replay/query/diff.h"

/* position is the commit's, as printed. format is FORMAT_SQL, or FORMAT_JSONL for the same changes
 * as diff writes them. The caller frees report->tallies either way. */
bool undo_transaction(Query *query, const char *position, Search *search, RowFormat format,
                      Sink *sink, DiffReport *report, Error *err);
