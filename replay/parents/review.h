/* replay/parents/review.h: checks a standby's parents against a rotated full. Since the last one, a
 * new table may have been taken for a child that is none, or a partition may have been detached.
 * And an earlier release kept every parent as a plain table, which went stale. */
#pragma once

#include "replay/cursor/standby.h"

/* Examines the known parents, and the tables that are due for comparison with full. If that changes
 * anything, it changes the target to match, and commits. Each parent that is affected is then
 * unproven and due, so the proof goes on to put its own rows right. Call it between transactions,
 * with the schema settled. */
bool parents_review(Standby *standby, const ChainSource *source, const Link *full, Error *err);
