/* replay/start/adopt.h: gives a cursor to a target that something else has filled. */
#pragma once

#include "replay/job.h"

/* The link that sluice's broker last applied, as survey shows it; NULL if it never fed the target.
 * stream_id may be NULL if there is only one stream. */
bool adopt_find_sluice(const Survey *survey, const char *stream_id, Arena *arena,
                       const char **link_id, Error *err);
/* Adopts the target at that link of the job's chain, which must be read from its start. One that
 * sluice fed may be ahead of the link, and is checked for that. */
bool adopt_target(Job *job, const char *link_id, bool from_sluice, Error *err);
