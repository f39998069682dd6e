/* chain/cache.h: keeps the walked chain between ticks. Not thread-safe. */
#pragma once

#include "chain/anchor.h"
#include "chain/crypto/keyring.h"
#include "store/store.h"

typedef struct ChainCache ChainCache;

typedef struct {
    bool changed;     /* since the last poll */
    int64_t fresh_ms; /* HTTP caching says that the token stays fresh this long; else 0 */
} TokenNews;

/* Borrows store and keyring (which may be NULL); both must outlive the cache. */
ChainCache *chain_cache_new(Store *store, Keyring *keyring);
void chain_cache_free(ChainCache *cache); /* accepts NULL */

/* Reads the change token: lineage.json, then the tail manifest, each conditionally. */
bool chain_cache_poll(ChainCache *cache, TokenNews *out, Error *err);

/* The chain as of the last poll, read back at least as far as anchor. It costs no request if the
 * token has not moved, and reads only the new manifests if the catalog provably just grew. Links
 * before a FROM_LINK anchor may be forgotten. The cache owns the result until the next poll or
 * load. Fails with NULL, never with a stale chain. After an outage, the next load goes on from the
 * manifests that this one had read. */
const Chain *chain_cache_load(ChainCache *cache, const Anchor *anchor, Error *err);

/* What the last load gave, with no request. It has no links if there was none, or if it failed. */
const Chain *chain_cache_loaded(const ChainCache *cache);

/* Forgets everything, after an object that the chain names turned out missing or changed. */
void chain_cache_drop(ChainCache *cache);
