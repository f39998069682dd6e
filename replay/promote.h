/* replay/promote.h: hands a standby over to writers. */
#pragma once

#include "replay/cursor/cursor.h"

/* What promote_finish did. Here and below, the strings live in the arena that was passed. */
typedef struct {
    SequenceMoves sequences;
    LeftOutList left_out; /* even after another try */
    Names differences;    /* what a half-made schema change has left, in sentences */
} Handover;

typedef struct {
    Cursor cursor;
    Handover handover;
    Names unapplied;   /* what the cursor shows that the target lacks of the chain, in sentences */
    bool fenced;       /* no follower commits from here on; also set on failure */
    bool was_promoted; /* by an earlier run */
    bool follower_was_running;
    bool follower_lingers; /* it still holds its lock, though it can commit nothing */
} Promotion;

/* Fences the target, waits up to wait_ms for its follower to leave, and calls promote_finish. It
 * needs neither store nor source, and is safe to repeat. */
bool promote_target(Target *target, int64_t margin, int64_t wait_ms, Arena *arena, Promotion *out,
                    Error *err);
/* Whether nothing is left out, unproven, inferred or unapplied. */
bool promotion_is_ready(const Promotion *promotion);
/* Puts back foreign keys, and moves each sequence past its data by margin, in one transaction.
 * First it ends a schema change that replay left half made, and tries again what is left out.
 * target is connected, and no follower is writing to it. */
bool promote_finish(Target *target, int64_t margin, Arena *arena, Handover *out, Error *err);
