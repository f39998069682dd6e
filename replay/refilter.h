/* replay/refilter.h: a table filter given for a target that already keeps one. */
#pragma once

#include "replay/job.h"

/* Stores the job's filter if it is new. It can only narrow, since the rows of a table that was
 * left out are gone by; exclusions add up. */
bool refilter_target(Job *job, Error *err);
