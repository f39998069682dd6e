/* store/google/kms.h: Google Cloud KMS's decrypt call. */
#pragma once

#include "store/auth/bearer.h"

/* The size of "projects/P/locations/L/keyRings/R/cryptoKeys/K" at the start of name, which may go
 * on to a version. 0 if it is no such name. */
size_t google_kms_key_size(const char *name);

/* One attempt. Fills reply with the service's JSON, which the caller wipes. A ciphertext that does
 * not fit the key or the additional data is ERROR_UNTRUSTED. endpoint may be NULL. */
bool google_kms_decrypt(Bearer *bearer, const char *endpoint, const char *name, Slice ciphertext,
                        const char *additional_data, Buffer *reply, Error *err);
