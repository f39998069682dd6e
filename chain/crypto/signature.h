/* chain/crypto/signature.h: checks the .sig objects beside the catalog and each manifest. With no
 * key they must still be there, be of one scheme, and count what they sign. */
#pragma once

#include "chain/catalog.h"
#include "chain/crypto/keys.h"

/* How a chain is signed. A zeroed Signing is unsigned. It holds no secret. */
typedef struct {
    bool known;   /* the walk has looked for signatures */
    bool current; /* and has done so under its present token */
    bool is_signed;
    bool verified; /* there is a key to check with */
    char scheme[32];
    Keyring *keyring;
    const ChainKey *root_key; /* for HMAC; borrowed */
} Signing;

/* For the signature of the object at key. */
Request signature_request(const char *key, Arena *arena);

/* Takes the chain as signed, under the scheme of one of its signatures. */
bool signature_adopt_scheme(Signing *signing, const Object *signature, Error *err);
/* Whether signing_take_key needs the root's key. */
bool signing_needs_root(const Signing *signing, const Keyring *keyring);
/* Sets verified if keyring has the scheme's key. Fails if it has not, yet demands signatures. */
bool signing_take_key(Signing *signing, Keyring *keyring, const ChainKey *root_key, Error *err);
/* The flag that gives the scheme's key. */
const char *signing_key_flag(const Signing *signing);

/* signature may be OBJECT_MISSING. One that the writer may be about to replace is ERROR_UNSETTLED;
 * one that does not fit otherwise is ERROR_UNTRUSTED. */
bool signature_check_catalog(const Signing *signing, const Catalog *catalog,
                             const Object *signature, Error *err);
bool signature_check_manifest(const Signing *signing, const Manifest *manifest, size_t sequence,
                              const Object *signature, Error *err);
