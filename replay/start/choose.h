/* replay/start/choose.h: which full the first seed of a target starts from. It changes nothing, so
 * `check` asks too.
 *
 * That is the newest full, but for two cases in which an older one will do and the links after it
 * join up: a seed from the older one is under way, or the target was prepared with the tables as
 * they were then. Replay then makes the changes in between, as it would have for any standby. */
#pragma once

#include "replay/cursor/cursor.h"

typedef struct {
    size_t index;          /* of the full, in the chain's links */
    size_t prepared_count; /* how many of its tables the operator has made */
    bool resumes;
    /* The target holds the work of a seed that cannot go on. That may hide its tables, so ask again
     * once it is discarded. */
    bool has_leftovers;
    bool wants_older; /* the answer may differ once the links before first_read are read */
} FullChoice;

/* newest is the newest full that the target may be seeded from, and end the link to stop before.
 * Fails as prepared_find does for that full, if no older one will do either. */
bool choose_full(Target *target, const Chain *chain, size_t newest, size_t end, CursorPolicy policy,
                 Arena *arena, FullChoice *out, Error *err);
