/* chain/crypto/services.h: has a key service unwrap a key. */
#pragma once

#include "chain/crypto/keys.h"

typedef struct {
    const ChainKey *key;
    Slice bytes;
    const char *binding; /* may be empty */
} WrappedKey;

/* Runs command in sh, as docs/encryption.md describes. */
bool unwrap_by_command(const char *command, const WrappedKey *wrap, Secret *out, Error *err);
/* endpoint may be NULL. */
bool unwrap_by_aws_kms(const char *endpoint, const WrappedKey *wrap, Secret *out, Error *err);
