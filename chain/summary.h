/* chain/summary.h: what is kept of a manifest. */
#pragma once

#include "chain/chain.h"
#include "chain/crypto/seal.h"
#include "chain/manifest.h"
#include "chain/pool.h"

typedef struct {
    Pool schemas, sequences, engines;
} Pools;

typedef struct {
    Link link; /* first, so that a Link leads back here. The walk sets segment, gap and stored_ms */
    const char *source_engine;
    int version;
    const ChainKey *key; /* a full's chain_encryption, or NULL */
    ChunkSeal *seals;    /* one for each chunk if link.encrypted; the walk completes them */

    unsigned holders;
    Pooled *schema, *sequences, *engine;
    Arena arena;
    char room[424]; /* the arena's first block: enough for a link of one chunk */
} Summary;

/* key is the manifest's, and segment says where its chunks are. pools must outlive the result. */
Summary *summary_new(const Manifest *manifest, const char *key, const Segment *segment,
                     Pools *pools, Error *err);
Summary *summary_hold(Summary *summary);
void summary_release(Summary *summary); /* accepts NULL */
