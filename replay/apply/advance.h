/* replay/apply/advance.h: applies the links past the cursor, run after run, and tries a run again
 * with more care when its rows do not fit. */
#pragma once

#include "replay/job.h"

/* Applies links until the job's stop. On failure the target stands after the last good link. */
bool advance_to_stop(Job *job, Error *err);
