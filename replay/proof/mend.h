/* replay/proof/mend.h: sets a few tables of a target to what the chain says they hold. */
#pragma once

#include "replay/replay.h"

/* In the open transaction, rewrites those of the named tables that differ from the chain at cursor.
 * It may load another chain, so the caller's must have been read from its start. */
bool mend_tables(const ReplayParts *parts, Cursor *cursor, const Schema *schema, Names names,
                 size_t memory_bytes, Error *err);
