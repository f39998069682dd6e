/* chain/crypto/keys.h: the keyring as the rest of chain/ uses it. keyring may be NULL. */
#pragma once

#include <openssl/types.h>

#include "chain/crypto/keyring.h"
#include "chain/crypto/seal.h"

/* Wipe it with secret_wipe. */
typedef struct {
    unsigned char bytes[KEY_BYTES];
} Secret;

void secret_wipe(Secret *secret);

bool keyring_has_passphrase(const Keyring *keyring);
/* A passphrase, an unwrap command or a key service: the user expects an encrypted chain. */
bool keyring_has_secret(const Keyring *keyring);
bool keyring_demands_signature(const Keyring *keyring);
/* The key of --verify-key, or NULL. */
EVP_PKEY *keyring_public_key(const Keyring *keyring);
/* The key that the passphrase gives, derived once for each Derivation. */
bool keyring_derive(Keyring *keyring, const Derivation *derivation, Secret *out, Error *err);
