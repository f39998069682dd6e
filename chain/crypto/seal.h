/* chain/crypto/seal.h: what a manifest says about its encryption. Nothing here is secret. */
#pragma once

#include "chain/chain.h"
#include "chain/manifest.h"

enum { KEY_BYTES = 32, NONCE_BYTES = 12, TAG_BYTES = 16 };

#define KEK_PASSPHRASE "passphrase-argon2id"
#define KEK_AWS_KMS "aws-kms"

typedef struct {
    Slice salt;
    uint32_t memory_kib, iterations, parallelism;
} Derivation;

/* A full's chain_encryption. */
typedef struct {
    const char *kek_mode, *kek_ref;
    Derivation derivation; /* for a passphrase */
    Slice wrapped;         /* empty if each chunk has a key of its own */
    const char *binding;   /* what that wrap is bound to; may be empty */
} ChainKey;

struct ChunkSeal {
    const ChainKey *key; /* of the full that lists a row chunk; the root's for a change chunk */
    Slice wrapped;       /* the chunk's own key, or empty */
    const char *aad;     /* may be empty */
};

/* NULL for a plain manifest. */
const ChainKey *seal_read_key(Fields *fields, const Manifest *manifest);
/* All but key. table is the entry of tables[] that lists chunk, or NULL for the change chunk at
 * index. */
ChunkSeal seal_read_chunk(Fields *fields, const Manifest *manifest, const json_t *chunk,
                          const json_t *table, size_t index);
