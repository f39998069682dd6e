/* chain/verify_chunks.h: checks and decodes chunks on every core. */
#pragma once

#include "chain/verify.h"

typedef struct {
    const ChunkRef *chunk;
    /* The rest is the result. Its strings live in the arena that was passed. */
    const char *message; /* NULL if nothing is wrong */
    ProblemKind kind;
    bool decoded;
    uint64_t size_bytes;
    Position last; /* of its last record */
    bool ends_in_commit;
} ChunkCheck;

/* With keyring NULL, only the hash of a sealed chunk is checked. */
bool verify_chunks(const VerifyOptions *options, Keyring *keyring, ChunkCheck *checks, size_t count,
                   Arena *arena, Error *err);
