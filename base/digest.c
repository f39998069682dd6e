#include "base/digest.h"

#include <assert.h>
#include <pthread.h>

#include <openssl/evp.h>

#include "base/text.h"

/* Looking the algorithm up costs more than hashing a small object, so that is done once. */
static EVP_MD *sha256;

static void fetch_sha256(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

Digest digest_of(Slice data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Digest digest;

    pthread_once(&once, fetch_sha256);
    int hashed = EVP_Digest(data.data, data.size, digest.bytes, NULL, sha256, NULL);
    assert(hashed);
    return digest;
}

bool digest_equal(const Digest *a, const Digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void digest_hex(const Digest *digest, char out[65])
{
    text_hex_write((Slice){(const char *)digest->bytes, sizeof digest->bytes}, out);
    out[2 * sizeof digest->bytes] = '\0';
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
