/* chain/crypto/derive.h: turns a passphrase into a key, with Argon2id. */
#pragma once

#include "chain/crypto/keys.h"

/* Fails with ERROR_STOPPED as soon as a stop is requested, however long the work would take. */
bool derive_key(Slice passphrase, const Derivation *derivation, Secret *out, Error *err);
