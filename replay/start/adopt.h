/* replay/start/adopt.h: gives a cursor to a target that something else has filled. */
#pragma once

#include "replay/replay.h"

/* The link that sluice's broker last applied, as survey shows it; NULL if it never fed the target.
 * stream_id may be NULL if there is only one stream. */
bool adopt_find_sluice(const Survey *survey, const char *stream_id, Arena *arena,
                       const char **link_id, Error *err);
/* Adopts the target at that link of the standby's chain, which must be read from its start. One
 * that sluice fed may be ahead of the link, and is checked for that. */
bool adopt_target(Standby *standby, const ReplayParts *parts, const ChainSource *source,
                  const char *link_id, CursorPolicy policy, bool from_sluice, size_t memory_bytes,
                  Error *err);
