/* chain/sizes.h: how large links are. No manifest records a size, so the store is asked. */
#pragma once

#include "chain/chain.h"
#include "store/store.h"

typedef struct {
    int64_t *chunk_bytes; /* for each chunk; -1 if it is missing */
    size_t missing_chunks;
    uint64_t total_bytes; /* of the manifest and the chunks that exist */
} LinkSize;

/* One for each of count links from first, in arena. Fails with NULL. */
const LinkSize *sizes_measure(Store *store, const Chain *chain, size_t first, size_t count,
                              Arena *arena, Error *err);
