/* replay/target/common/notes.h: telling people what a table is made without, in the log and in the
 * findings of check. */
#pragma once

#include "replay/target/left_out.h"
#include "replay/target/target.h"

#define BROKEN_BY_ROWS "the source's own rows break it"
#define NOT_IN_TARGET "the target lacks it; promote tries to make it"

/* The name of an item that is a part of table, without the table's. */
static inline const char *notes_part_name(const LeftOut *item, const Table *table)
{
    return item->name + strlen(table->name) + strlen(".");
}

/* Logs a warning for each item that known (may be NULL) lacks. */
void notes_log(LeftOutList left_out, const LeftOutList *known);
void notes_report(LeftOutList left_out, FindingVisitor visit, void *context);
/* Reports err, with its hint, as a schema that cannot be held. */
void notes_report_refusal(const Error *err, FindingVisitor visit, void *context);
