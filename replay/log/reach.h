/* replay/log/reach.h: reads a chain back as far as a point in it calls for, and no further. */
#pragma once

#include "chain/cache.h"
#include "replay/log/limit.h"

/* Reaches back to the link that holds point. Where no point is given, that is the first link. */
Anchor reach_anchor(const Until *point);
/* The chain from the full that until would be restored from, or all of it if there is none. Where
 * no point is given, that is the newest full. Whether until makes sense is for limit_plan to say.
 */
const Chain *reach_full(ChainCache *cache, const Until *until, bool must_be_signed, Error *err);
