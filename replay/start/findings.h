/* replay/start/findings.h: what a seed learns from a full's rows before it can load them: which
 * tables are parents, and which NOT NULL columns hold a NULL. Both go into the new cursor. They are
 * also saved as notes of the seed, so that one that is resumed goes on with the same tables. */
#pragma once

#include "replay/apply/advance.h"

/* Fills in cursor's parents, and warns in it of a table that may go stale. old is the cursor that
 * the target has, if any. A prepared target's tables must be in their places. */
bool findings_find_parents(Target *target, const ApplyOptions *options, const Link *full,
                           const Cursor *old, Cursor *cursor, Arena *arena, Error *err);
/* In a seed that has just begun. */
bool findings_save(Target *target, const Schema *whole, const Cursor *cursor, Error *err);
/* Puts back into cursor what findings_save has saved among notes. */
void findings_restore(Names notes, const Schema *whole, Cursor *cursor, Arena *arena);
