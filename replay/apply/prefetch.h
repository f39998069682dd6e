/* replay/apply/prefetch.h: fetches the chunks of some links before any of them is applied. A schema
 * change keeps readers out until its rows are in, and must not keep them waiting for the store. */
#pragma once

#include "replay/log/records.h"

/* Returns a store that has the chunks of the incrementals from first to just before end at hand,
 * and asks source's for anything else. What outgrows source's fetch budget waits in an encrypted
 * temporary file. It is for one thread, and ends with store_close. */
Store *prefetch_links(const ChainSource *source, size_t first, size_t end, Error *err);
/* The same for any chunks. */
Store *prefetch_chunks(const ChainSource *source, const ChunkRef *const *chunks, size_t count,
                       Error *err);
