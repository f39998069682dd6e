/* replay/target/common/notes.h: what a table is made without, for the log and for check. Notes are
 * lines of text. */
#pragma once

#include "replay/target/target.h"

/* "table orders: index by_day is left out: ..." */
void notes_add(Buffer *notes, const Table *table, const char *kind, const char *name,
               const char *outcome);
/* Logs as warnings those that known (may be NULL) lacks. */
void notes_log(const char *notes, const char *known);
void notes_report(const char *notes, FindingVisitor visit, void *context);
/* Reports err, with its hint, as a schema that cannot be held. */
void notes_report_refusal(const Error *err, FindingVisitor visit, void *context);
