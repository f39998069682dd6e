/* chain/crypto/services.h: has a key service unwrap a key: AWS KMS, Google Cloud KMS, Azure Key
 * Vault, or whichever one the user's command calls. Safe from several threads. */
#pragma once

#include "chain/crypto/keys.h"

typedef struct {
    const ChainKey *key;
    Slice bytes;
    const char *binding; /* may be empty */
} WrappedKey;

typedef struct KeyServices KeyServices;

/* Copies what it needs of options, and calls nothing yet. */
KeyServices *key_services_open(const KeyOptions *options, Error *err);
void key_services_close(KeyServices *services); /* accepts NULL */

/* Whether the user gave a command, a Google key or a vault, and so expects an encrypted chain. */
bool key_services_named(const KeyServices *services);
/* Whether unwrapping can be tried. Beside a passphrase, only a service that the user named is. */
bool key_services_reach(const KeyServices *services, const ChainKey *key, bool has_passphrase);
/* Says what it would take to unwrap key. Always false. */
bool key_services_refuse(const ChainKey *key, Error *err);
/* key_services_reach must hold. Each call to a service is retried, as a store's requests are. */
bool key_services_unwrap(KeyServices *services, const WrappedKey *wrap, Secret *out, Error *err);
