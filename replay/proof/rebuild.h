/* replay/proof/rebuild.h: builds a second copy of what a target should hold. */
#pragma once

#include "replay/replay.h"

/* Builds, in the empty target parts->target, the tables that filter takes exactly as they stood
 * at cursor, which another target holds. Tables made by hand are left out. filter and observer may
 * be NULL. It loads the whole chain from parts->cache, which ends any chain loaded before. */
bool replay_rebuild(const ReplayParts *parts, const Cursor *cursor, const TableFilter *filter,
                    size_t memory_bytes, const ReplayObserver *observer, Error *err);
