#include "chain/crypto/primitives.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rsa.h>
#include <stdlib.h>

#include "base/text.h"

void secret_wipe(Secret *secret)
{
    OPENSSL_cleanse(secret, sizeof *secret);
}

static bool decrypt(EVP_CIPHER_CTX *cipher, unsigned char *bytes, size_t size)
{
    while (size) {
        int step = size < INT_MAX / 2 ? (int)size : INT_MAX / 2, written;
        if (!EVP_DecryptUpdate(cipher, bytes, &written, bytes, step))
            return false;
        bytes += step;
        size -= (size_t)step;
    }
    return true;
}

bool gcm_open(const Secret *key, const char *aad, char *sealed, size_t size)
{
    if (size < NONCE_BYTES + TAG_BYTES)
        return false;
    unsigned char *nonce = (unsigned char *)sealed, *text = nonce + NONCE_BYTES;
    size_t text_size = size - NONCE_BYTES - TAG_BYTES;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int ignored;

    bool ok =
        cipher && EVP_DecryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key->bytes, nonce) &&
        EVP_DecryptUpdate(cipher, NULL, &ignored, (const unsigned char *)aad, (int)strlen(aad)) &&
        decrypt(cipher, text, text_size) &&
        EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, text + text_size) &&
        EVP_DecryptFinal_ex(cipher, text + text_size, &ignored) > 0;
    EVP_CIPHER_CTX_free(cipher);
    if (!ok)
        OPENSSL_cleanse(sealed, size);
    return ok;
}

static Secret hmac_of(const Secret *key, Slice message)
{
    Secret mac;

    if (!HMAC(EVP_sha256(), key->bytes, sizeof key->bytes, (const unsigned char *)message.data,
              message.size, mac.bytes, NULL))
        abort();
    return mac;
}

/* One block of output is two HMACs (RFC 5869), and no salt is a salt of zeros. */
Secret hkdf_derive(const Secret *key, const char *info)
{
    Secret extracted = hmac_of(&(Secret){{0}}, (Slice){(const char *)key->bytes, KEY_BYTES});
    Buffer block = {0};

    buffer_printf(&block, "%s\x01", info);
    Secret derived = hmac_of(&extracted, buffer_slice(&block));
    secret_wipe(&extracted);
    buffer_free(&block);
    return derived;
}

bool hmac_matches(const Secret *key, Slice message, Slice mac)
{
    Secret expected = hmac_of(key, message);

    return mac.size == KEY_BYTES && CRYPTO_memcmp(expected.bytes, mac.data, KEY_BYTES) == 0;
}

typedef struct {
    const char *name;
    int key_type;
    int curve_bits; /* 0 for any size */
    const char *digest;
} PublicAlgorithm;

static const PublicAlgorithm *find_algorithm(const char *name)
{
    static const PublicAlgorithm algorithms[] = {
        {"ed25519", EVP_PKEY_ED25519, 0, NULL},     {"ecdsa-p256", EVP_PKEY_EC, 256, "SHA256"},
        {"ecdsa-p384", EVP_PKEY_EC, 384, "SHA384"}, {"ecdsa-p521", EVP_PKEY_EC, 521, "SHA512"},
        {"rsa-pss-256", EVP_PKEY_RSA, 0, "SHA256"}, {"rsa-pss-384", EVP_PKEY_RSA, 0, "SHA384"},
        {"rsa-pss-512", EVP_PKEY_RSA, 0, "SHA512"},
    };

    for (size_t i = 0; i < ARRAY_LEN(algorithms); i++)
        if (text_equal(name, algorithms[i].name))
            return &algorithms[i];
    return NULL;
}

bool public_algorithm_is_known(const char *algorithm)
{
    return find_algorithm(algorithm) != NULL;
}

bool public_signature_matches(EVP_PKEY *key, const char *algorithm, Slice message, Slice signature)
{
    const PublicAlgorithm *wanted = find_algorithm(algorithm);
    EVP_PKEY_CTX *settings = NULL;

    if (!wanted || EVP_PKEY_get_base_id(key) != wanted->key_type ||
        (wanted->curve_bits && EVP_PKEY_get_bits(key) != wanted->curve_bits))
        return false;
    EVP_MD_CTX *check = EVP_MD_CTX_new();
    bool ok = check &&
              EVP_DigestVerifyInit_ex(check, &settings, wanted->digest, NULL, NULL, key, NULL) == 1;
    if (ok && wanted->key_type == EVP_PKEY_RSA)
        ok = EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) > 0 &&
             EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, RSA_PSS_SALTLEN_AUTO) > 0;
    ok = ok && EVP_DigestVerify(check, (const unsigned char *)signature.data, signature.size,
                                (const unsigned char *)message.data, message.size) == 1;
    EVP_MD_CTX_free(check);
    ERR_clear_error();
    return ok;
}
