/* replay/proof/mend.h: sets a few tables of a target to what the chain says they hold. */
#pragma once

#include "replay/job.h"

/* In the open transaction, rewrites those of the named tables that differ from the chain at cursor.
 * It may load another chain, so the job's must have been read from its start. */
bool mend_tables(Job *job, Cursor *cursor, const Schema *schema, Names names, Error *err);
