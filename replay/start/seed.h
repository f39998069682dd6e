/* replay/start/seed.h: loads a target from a full. */
#pragma once

#include "replay/apply/advance.h"

typedef enum {
    SEED_EMPTY, /* or prepared; a target that holds anything else is refused */
    /* The target holds data, which goes only once the full is loaded and the links after it are
     * known to be good. */
    SEED_REPLACING,
} SeedMode;

/* Seeds from the full links[index] of the standby's chain, and goes on from the work of an earlier
 * attempt at the same seed. The new cursor keeps policy. A reseed replaces only the tables that the
 * policy's filter takes, and leaves the others as they are. */
bool seed_target(Standby *standby, const ApplyOptions *options, size_t index, CursorPolicy policy,
                 SeedMode mode, Error *err);
