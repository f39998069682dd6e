/* replay/apply/run.h: applies the links past the cursor, a run at a time. A run is links that share
 * the target's schema, or one link that changes it. */
#pragma once

#include "replay/job.h"

/* Applies links until the job's stop. On failure the target stands after the last good link. */
bool run_to_stop(Job *job, Error *err);
