/* replay/seed.h: loads a target from a full. */
#pragma once

#include "replay/job.h"

/* Seeds from the newest full at or before the job's stop. If replace is set, the target holds
 * data, which goes only once the full is loaded and the links after it are known to be good. */
bool seed_target(Job *job, bool replace, Error *err);
