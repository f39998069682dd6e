/* chain/crypto/keyring.h: the keys that the user gave, and those derived from them. */
#pragma once

#include "chain/chain.h"
#include "store/store.h"

typedef struct Keyring Keyring;

/* A zeroed KeyOptions reads plain chains. */
typedef struct {
    const char *passphrase_env;
    const char *passphrase_file;
    const char *unwrap_command;
    const char *kms_endpoint;    /* for AWS's or Google's KMS, in place of the usual one */
    const char *google_key;      /* outranks the key that the chain names */
    const char *azure_vault;     /* the one vault that may be called, or a key in it */
    const char *azure_algorithm; /* NULL for RSA-OAEP-256 */
    const char *token_command;   /* prints an access token for Google or Azure */
    RetryPolicy retry;           /* for a key service; zeroed for that of a single run */
    const char *verify_key_file;
    bool require_signature;
} KeyOptions;

/* Reads the secrets now, and derives nothing until it is needed. Safe from several threads. */
Keyring *keyring_open(const KeyOptions *options, Error *err);
/* Wipes every key. Accepts NULL. */
void keyring_close(Keyring *keyring);

/* Turns a sealed chunk's stored bytes into plaintext, in place, once its tag is checked.
 * A plain chunk stays as it is. keyring may be NULL, which is no key at all. */
bool keyring_unseal(Keyring *keyring, const ChunkRef *chunk, Buffer *bytes, Error *err);
/* Whether unsealing can be tried at all, for commands that also work with no key. */
bool keyring_can_unseal(const Keyring *keyring, const ChunkRef *chunk);
/* Unwraps a sealed chunk's key and no more: tells a wrong key with no chunk read. */
bool keyring_try(Keyring *keyring, const ChunkRef *chunk, Error *err);
