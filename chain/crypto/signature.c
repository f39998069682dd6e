#include "chain/crypto/signature.h"

#include <inttypes.h>
#include <openssl/x509.h>
#include <stdio.h>

#include "base/scan.h"
#include "base/text.h"
#include "chain/crypto/canon.h"
#include "chain/crypto/fingerprint.h"
#include "chain/crypto/primitives.h"

#define SCHEME_HMAC "hmac-kek"
#define SCHEME_ED25519 "ed25519"
#define SCHEME_KMS "kms/"

#define HINT_WAIT "if no writer is at work, " HINT_DISTRUST

enum { LONGEST_SIGNATURE_BYTES = 64 * 1024 };

typedef struct {
    Arena arena;
    const char *canon, *scheme, *key_id;
    int64_t sequence, chunk_count;
    Buffer mac;
} Signature;

typedef enum { FIT_EXACT, FIT_CHANGED, FIT_OTHER_KEY } Fit;

Request signature_request(const char *key, Arena *arena)
{
    return (Request){.key = arena_printf(arena, "%s.sig", key),
                     .limit_bytes = LONGEST_SIGNATURE_BYTES};
}

/* Call signature_free whether or not this fails. */
static bool signature_parse(const Object *object, Signature *out, Error *err)
{
    Fields fields = {.arena = &out->arena, .err = err};

    *out = (Signature){0};
    if (object->status != OBJECT_FOUND)
        return FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                    "its signature is missing: it is not written yet, or it was stripped");
    json_t *json = fields_parse(buffer_slice(&object->body), err);
    if (!json)
        return WRAP(err, "its signature");
    out->canon = field_text(&fields, json, "canon_version");
    out->scheme = field_text(&fields, json, "scheme");
    if (text_ends_with(out->canon, "/v2"))
        out->scheme = SCHEME_HMAC;
    out->key_id = field_text(&fields, json, "key_id");
    out->sequence = field_number(&fields, json, "sequence");
    out->chunk_count = field_number(&fields, json, "chunk_count");
    if (!text_hex_decode(slice_of(field_peek(&fields, json, "mac")), &out->mac))
        fields_fail(&fields, HINT_RESTORE, "\"mac\" is not hex");
    json_decref(json);
    return !fields.failed || WRAP(err, "its signature");
}

static void signature_free(Signature *signature)
{
    arena_free(&signature->arena);
    buffer_free(&signature->mac);
}

static bool is_hmac(const Signing *signing)
{
    return text_equal(signing->scheme, SCHEME_HMAC);
}

static const char *public_algorithm(const char *scheme)
{
    if (text_starts_with(scheme, SCHEME_KMS))
        return scheme + strlen(SCHEME_KMS);
    return text_equal(scheme, SCHEME_ED25519) ? scheme : "";
}

static bool check_scheme(const Signing *signing, const Signature *signature, Error *err)
{
    return text_equal(signature->scheme, signing->scheme) ||
           FAIL(err, ERROR_UNTRUSTED, HINT_DISTRUST,
                "its signature is %s in a chain signed with %s, so one of them was changed",
                signature->scheme, signing->scheme);
}

bool signature_adopt_scheme(Signing *signing, const Object *object, Error *err)
{
    Signature signature;
    bool ok = signature_parse(object, &signature, err);

    if (ok && signing->is_signed)
        ok = check_scheme(signing, &signature, err);
    if (ok && !text_equal(signature.scheme, SCHEME_HMAC) &&
        !public_algorithm_is_known(public_algorithm(signature.scheme)))
        ok = FAIL(err, ERROR_DAMAGED, HINT_UPGRADE, "unsupported signature scheme \"%s\"",
                  signature.scheme);
    if (ok) {
        signing->is_signed = true;
        snprintf(signing->scheme, sizeof signing->scheme, "%s", signature.scheme);
    }
    signature_free(&signature);
    return ok || WRAP(err, CATALOG_KEY);
}

bool signing_needs_root(const Signing *signing, const Keyring *keyring)
{
    return is_hmac(signing) && keyring_has_passphrase(keyring);
}

const char *signing_key_flag(const Signing *signing)
{
    return is_hmac(signing) ? "the passphrase" : "--verify-key";
}

bool signing_take_key(Signing *signing, Keyring *keyring, const ChainKey *root_key, Error *err)
{
    signing->keyring = keyring;
    signing->root_key = root_key;
    signing->verified = false;
    /* Otherwise anyone with the passphrase could stand in for the holder of the private key. */
    if (is_hmac(signing) && keyring_public_key(keyring))
        return FAIL(err, ERROR_UNTRUSTED, "if that is as it should be, leave out --verify-key",
                    "wrong key: the chain is signed with its passphrase, not with a key pair");
    if (signing_needs_root(signing, keyring) &&
        (!root_key || !text_equal(root_key->kek_mode, KEK_PASSPHRASE)))
        return FAIL(err, ERROR_UNTRUSTED, HINT_DISTRUST,
                    "the chain is signed with a passphrase, but its root names none");
    signing->verified =
        is_hmac(signing) ? keyring_has_passphrase(keyring) : keyring_public_key(keyring) != NULL;
    if (signing->verified || !keyring_demands_signature(keyring))
        return true;
    error_set(err, ERROR_UNTRUSTED, NULL,
              "a signature is required, but there is no key to check the chain's (%s) with",
              signing->scheme);
    error_hint(err, "give %s", signing_key_flag(signing));
    return false;
}

/* A key's id is not signed, so it only chooses the message for a signature that has failed. */
static Fit blame(const Signature *signature, const char *label, Slice key)
{
    Buffer text = {0};

    buffer_reserve(&text, strlen(label) + key.size + 1);
    buffer_printf(&text, "%s\n", label);
    buffer_append(&text, key.data, key.size);
    DigestText id = digest_text(buffer_slice(&text));
    buffer_wipe(&text);
    return text_starts_with(id.text, signature->key_id) ? FIT_CHANGED : FIT_OTHER_KEY;
}

static bool judge_hmac(const Signing *signing, const Signature *signature, Slice message, Fit *out,
                       Error *err)
{
    Secret kek;

    if (!keyring_derive(signing->keyring, &signing->root_key->derivation, &kek, err))
        return false;
    Secret key = hkdf_derive(&kek, "sluice-manifest-sig/v1");
    *out = hmac_matches(&key, message, buffer_slice(&signature->mac))
               ? FIT_EXACT
               : blame(signature, "sluice-manifest-sig-keyid/v1",
                       (Slice){(const char *)key.bytes, KEY_BYTES});
    secret_wipe(&kek);
    secret_wipe(&key);
    return true;
}

static Fit judge_public(const Signing *signing, const Signature *signature, Slice message)
{
    EVP_PKEY *key = keyring_public_key(signing->keyring);
    unsigned char *der = NULL;
    Fit fit;

    if (public_signature_matches(key, public_algorithm(signing->scheme), message,
                                 buffer_slice(&signature->mac)))
        return FIT_EXACT;
    int size = i2d_PUBKEY(key, &der);
    if (size < KEY_BYTES)
        fit = FIT_OTHER_KEY;
    else if (text_equal(signing->scheme, SCHEME_ED25519))
        fit = blame(signature, "sluice-manifest-sig-ed25519-keyid/v1",
                    (Slice){(const char *)der + size - KEY_BYTES, KEY_BYTES});
    else
        fit = blame(signature, "sluice-manifest-sig-kms-keyid/v1",
                    (Slice){(const char *)der, (size_t)size});
    OPENSSL_free(der);
    return fit;
}

/* Fails for another key's signature; one of ours over other bytes is for the caller to explain. */
static bool judge(const Signing *signing, const Signature *signature, const Buffer *message,
                  bool *fits, Error *err)
{
    Fit fit = FIT_CHANGED;

    if (!is_hmac(signing))
        fit = judge_public(signing, signature, buffer_slice(message));
    else if (!judge_hmac(signing, signature, buffer_slice(message), &fit, err))
        return false;
    *fits = fit == FIT_EXACT;
    if (fit != FIT_OTHER_KEY)
        return true;
    error_set(err, ERROR_UNTRUSTED, NULL, "wrong %s: its signature was made with another (key %s)",
              is_hmac(signing) ? "passphrase" : "key", signature->key_id);
    error_hint(err, "check %s", signing_key_flag(signing));
    return false;
}

static bool read_version(const Signature *signature, const char *family, int newest, int *out,
                         Error *err)
{
    Slice rest = slice_of(signature->canon);
    uint64_t version = 0;

    if (!scan_skip(&rest, family) || rest.size != 1 || !scan_number(rest, 10, &version) ||
        version < CANON_OLDEST || version > (uint64_t)newest)
        return FAIL(err, ERROR_DAMAGED, HINT_UPGRADE, "unsupported signature version \"%s\"",
                    signature->canon);
    *out = (int)version;
    return true;
}

static bool check_catalog(const Signing *signing, const Catalog *catalog,
                          const Signature *signature, Buffer *message, Error *err)
{
    size_t count = catalog->retired_links + catalog->link_count;
    bool fits = true;
    int version;

    if (!read_version(signature, CANON_CATALOG, CANON_NEWEST_CATALOG, &version, err))
        return false;
    canon_catalog(catalog, version, signing->scheme, message);
    if (signing->verified && !judge(signing, signature, message, &fits, err))
        return false;
    if (signature->sequence != (int64_t)count)
        return FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                    "it lists %zu links but its signature is for %" PRId64
                    ": the signature is stale, or a link was %s",
                    count, signature->sequence,
                    signature->sequence > (int64_t)count ? "dropped" : "added");
    return fits || FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                        "its signature does not fit: that is stale, or the catalog was changed");
}

bool signature_check_catalog(const Signing *signing, const Catalog *catalog, const Object *object,
                             Error *err)
{
    Signature signature;
    Buffer message = {0};

    if (catalog->is_listing)
        return FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                    "the chain is signed, but " CATALOG_KEY " is missing");
    bool ok = signature_parse(object, &signature, err) &&
              check_catalog(signing, catalog, &signature, &message, err);
    signature_free(&signature);
    buffer_free(&message);
    return ok || WRAP(err, CATALOG_KEY);
}

static bool refuse_changed(const Manifest *manifest, Error *err)
{
    const char *recorded = json_string_value(json_object_get(manifest->json, "schema_hash"));
    char fingerprint[65];

    fingerprint_schema(manifest->schema, fingerprint);
    if (json_array_size(json_object_get(manifest->json, "schema_delta")) && recorded &&
        !text_equal(recorded, fingerprint))
        return FAIL(err, ERROR_UNTRUSTED, "check it with: sluice backup verify",
                    "its signature does not fit: the manifest was changed, or its writer hashes "
                    "schemas in a way that tailrace does not know");
    return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                "the key is right but its signature does not fit: the manifest was changed");
}

static bool check_manifest(const Signing *signing, const Manifest *manifest, size_t sequence,
                           const Signature *signature, Buffer *message, Error *err)
{
    size_t chunk_count = canon_chunk_count(manifest);
    bool fits = true;
    int version;

    if (!check_scheme(signing, signature, err) ||
        !read_version(signature, CANON_MANIFEST, CANON_NEWEST_MANIFEST, &version, err))
        return false;
    if (signature->sequence != (int64_t)sequence)
        return FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                    "it is link %zu but its signature is for link %" PRId64
                    ": the signature is stale, or links were swapped",
                    sequence, signature->sequence);
    if (signature->chunk_count != (int64_t)chunk_count)
        return FAIL(err, ERROR_UNSETTLED, HINT_WAIT,
                    "it lists %zu chunks but its signature is for %" PRId64
                    ": the signature is stale, or a chunk was %s",
                    chunk_count, signature->chunk_count,
                    signature->chunk_count > (int64_t)chunk_count ? "dropped" : "added");
    if (signing->verified &&
        (!canon_manifest(manifest, version, signing->scheme, sequence, message, err) ||
         !judge(signing, signature, message, &fits, err)))
        return false;
    return fits || refuse_changed(manifest, err);
}

bool signature_check_manifest(const Signing *signing, const Manifest *manifest, size_t sequence,
                              const Object *object, Error *err)
{
    Signature signature;
    Buffer message = {0};
    bool ok = signature_parse(object, &signature, err) &&
              check_manifest(signing, manifest, sequence, &signature, &message, err);

    signature_free(&signature);
    buffer_free(&message);
    return ok;
}
