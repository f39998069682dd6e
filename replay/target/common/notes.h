/* replay/target/common/notes.h: telling people what a table is made without, in the log and in the
 * findings of check. */
#pragma once

#include "replay/target/left_out.h"
#include "replay/target/target.h"

/* Logs a warning for each item that known (may be NULL) lacks. */
void notes_log(LeftOutList left_out, const LeftOutList *known);
void notes_report(LeftOutList left_out, FindingVisitor visit, void *context);
/* Reports err, with its hint, as a schema that cannot be held. */
void notes_report_refusal(const Error *err, FindingVisitor visit, void *context);
