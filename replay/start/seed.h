/* replay/start/seed.h: loads a target from a full. */
#pragma once

#include "replay/job.h"

typedef enum {
    SEED_EMPTY,
    /* The target holds data, which goes only once the full is loaded and the links after it are
     * known to be good. */
    SEED_REPLACING,
} SeedMode;

/* Seeds from the newest full at or before the job's stop. */
bool seed_target(Job *job, SeedMode mode, Error *err);
