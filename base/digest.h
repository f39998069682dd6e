/* base/digest.h: SHA-256, and a quick hash for tables in memory. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef struct {
    unsigned char bytes[32];
} Digest;

Digest digest_of(Slice data);
bool digest_equal(const Digest *a, const Digest *b);
void digest_hex(const Digest *digest, char out[65]);

typedef struct {
    char text[65];
} DigestText;

/* The SHA-256 of data, in lower-case hex. */
DigestText digest_text(Slice data);

/* Not for integrity. To hash several parts, pass each result as the next seed. */
uint64_t digest_quick(Slice data, uint64_t seed);
