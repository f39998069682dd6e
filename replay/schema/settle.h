/* replay/schema/settle.h: ends a schema change that replay has left half made, for a target that is
 * about to take writes.
 *
 * Replay loosens a table before a link's rows, and finishes the change after them. If it stopped in
 * between, no link says whether the source had run its DDL by then. The table gets back every rule
 * from before the change that its rows allow. It keeps what the change added, since dropping a
 * column or narrowing a type could lose data. */
#pragma once

#include "replay/cursor/cursor.h"

/* Works in the open transaction, unless DDL commits. cursor was read with its schema. Gives the
 * schema that the target then has, and adds to notes a sentence for each way in which that differs
 * from the chain's. Safe to repeat, and a follower can still go on afterwards. */
const Schema *settle_schema(Target *target, const Cursor *cursor, Arena *arena, Names *notes,
                            Error *err);
