#include "base/digest.h"

#include <stdio.h>

#include <openssl/sha.h>

Digest digest_of(Slice data)
{
    Digest digest;

    SHA256((const unsigned char *)data.data, data.size, digest.bytes);
    return digest;
}

bool digest_equal(const Digest *a, const Digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void digest_hex(const Digest *digest, char out[65])
{
    for (size_t i = 0; i < sizeof digest->bytes; i++)
        snprintf(out + 2 * i, 3, "%02x", digest->bytes[i]);
}

DigestText digest_text(Slice data)
{
    Digest digest = digest_of(data);
    DigestText hex;

    digest_hex(&digest, hex.text);
    return hex;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t digest_quick(Slice data, uint64_t seed)
{
    uint64_t hash = mix(seed, data.size), word;
    size_t i = 0;

    for (; i + sizeof word <= data.size; i += sizeof word) {
        memcpy(&word, data.data + i, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; i < data.size; i++)
        word = word << 8 | (unsigned char)data.data[i];
    return mix(mix(hash, word), 0);
}
