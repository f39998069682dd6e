/* tests/support/sealer.h: encrypts a plain chain as sluice would have written it, sharing no code
 * with chain/crypto/. The key derivation is far cheaper than sluice's. */
#pragma once

#include "tests/support/memory_store.h"

/* Appends the wrapped form of a 32-byte key. binding may be empty. */
typedef void KeyWrapper(Slice key, const char *binding, Buffer *out);

typedef struct {
    int version;
    bool per_chunk;
    const char *passphrase; /* or else these three: */
    const char *kek_mode, *kek_ref;
    KeyWrapper *wrap;
} Sealing;

/* Rewrites every link that the catalog lists. From version 8 on, their ids change. */
void seal_chain(MemoryStore *memory, const Sealing *sealing);
