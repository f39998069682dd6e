/* chain/crypto/primitives.h: the ciphers and signatures that the format uses, over OpenSSL. */
#pragma once

#include "chain/crypto/keys.h"

/* Opens nonce, ciphertext and tag in place: the plaintext is then at sealed + NONCE_BYTES. If the
 * tag does not fit, it is wiped instead. */
bool gcm_open(const Secret *key, const char *aad, char *sealed, size_t size);
/* HKDF-SHA-256 with no salt. */
Secret hkdf_derive(const Secret *key, const char *info);
bool hmac_matches(const Secret *key, Slice message, Slice mac);

/* algorithm is "ed25519", "ecdsa-p256", "rsa-pss-512" and so on. */
bool public_algorithm_is_known(const char *algorithm);
/* False too for a key of another algorithm. */
bool public_signature_matches(EVP_PKEY *key, const char *algorithm, Slice message, Slice signature);
