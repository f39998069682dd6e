/* replay/start/refilter.h: checks a table filter that the operator gives, and keeps it in the
 * target. */
#pragma once

#include "replay/job.h"

/* ERROR_USAGE if filter takes no table of schema or of the job's links from next on, or if it takes
 * a table of schema without one whose changes cascade into it. */
bool refilter_check(const Job *job, const TableFilter *filter, const Schema *schema, size_t next,
                    Error *err);
/* Stores the job's filter if it is new. It can only narrow, since the rows of a table that was
 * left out are gone by; exclusions add up. */
bool refilter_target(Job *job, Error *err);
