/* chain/chunk/feed.h: the read pipeline: fetch ahead, check the hash, decrypt, decompress, scan.
 * Not thread-safe. */
#pragma once

#include "chain/chain.h"
#include "chain/chunk/record.h"
#include "chain/crypto/keyring.h"
#include "store/store.h"

/* A chunk is held whole, as stored, since nothing in it may be used before its hash is checked. */
#define FEED_CHUNK_LIMIT_BYTES ((size_t)512 << 20)

typedef struct Feed Feed;

/* Borrows everything; keyring may be NULL. Reads ahead within about budget_bytes. */
Feed *feed_new(Store *store, Keyring *keyring, const ChunkRef *const *chunks, size_t count,
               size_t budget_bytes);
void feed_free(Feed *feed); /* accepts NULL */

/* Opens the next chunk, leaving what is unread of the last. A wrong hash is fetched once more; a
 * chunk that stays wrong or is missing is ERROR_UNSETTLED. The caller may go on after a failure. */
bool feed_open_next(Feed *feed, Error *err);
/* For threads that share one fetcher, each with a feed of no chunks: opens a chunk in the same way,
 * from the answer to its feed_request, which it takes over. */
Request feed_request(const ChunkRef *chunk);
bool feed_open_fetched(Feed *feed, const ChunkRef *chunk, Object *fetched, Error *err);
/* The open chunk's next record, or NULL at its end, once row_count is found to agree. */
bool feed_read(Feed *feed, const Record **out, Error *err);

/* What the store held for the chunk that was last opened, whether or not that succeeded. */
typedef struct {
    enum { STORED_UNREAD, STORED_MISSING, STORED_ALTERED, STORED_INTACT } state;
    uint64_t size_bytes;
} StoredChunk;

StoredChunk feed_stored(const Feed *feed);
