/* replay/start/salvage.h: lets a restore to a point go ahead, although a manifest that it does not
 * need is missing or damaged. This is what makes the ranges that `verify` lists restorable. */
#pragma once

#include "replay/replay.h"

/* The unbroken run of sound links, from a full on, that holds until; NULL if there is none, or
 * until is not a link or a position. It lasts as long as arena, and until the cache's next call. */
const Chain *salvage_chain(ChainCache *cache, const Until *until, bool must_be_signed,
                           Arena *arena);
