/* replay/promote.h: hands a standby over to writers. */
#pragma once

#include "replay/cursor/cursor.h"

/* The strings live in the arena that was passed. */
typedef struct {
    Cursor cursor;
    SequenceMoves sequences;
    bool fenced;       /* no follower commits from here on; also set on failure */
    bool was_promoted; /* by an earlier run */
    bool follower_was_running;
    bool follower_lingers; /* it still holds its lock, though it can commit nothing */
} Promotion;

/* Fences the target, waits up to wait_ms for its follower to leave, and calls promote_finish. It
 * needs neither store nor source, and is safe to repeat. */
bool promote_target(Target *target, int64_t margin, int64_t wait_ms, Arena *arena, Promotion *out,
                    Error *err);
/* Puts back foreign keys, and moves each sequence past its data by margin, in one transaction.
 * First it ends a schema change that replay left half made, and warns of what stays different.
 * target is connected, and no follower is writing to it. */
bool promote_finish(Target *target, int64_t margin, Arena *arena, SequenceMoves *out, Error *err);
