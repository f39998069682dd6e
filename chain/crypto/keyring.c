#include "chain/crypto/keyring.h"

#include <assert.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/scan.h"
#include "base/text.h"
#include "chain/crypto/counted.h"
#include "chain/crypto/derive.h"
#include "chain/crypto/primitives.h"
#include "chain/crypto/services.h"

enum { LONGEST_KEY_FILE_BYTES = 64 * 1024, REMEMBERED_KEYS = 8 };

/* The newest few keys, each under a digest of all that it was made from. */
typedef struct {
    Digest names[REMEMBERED_KEYS];
    Secret keys[REMEMBERED_KEYS];
    size_t count;
} KeyMemory;

struct Keyring {
    Buffer passphrase;
    KeyServices *services;
    EVP_PKEY *public_key;
    bool require_signature;

    /* Held while a key is made, so that threads which need the same one make it once. */
    pthread_mutex_t derive_lock, unwrap_lock;
    KeyMemory derived, unwrapped;
};

static bool read_key_file(const char *flag, const char *path, Buffer *out, Error *err)
{
    return file_read(path, LONGEST_KEY_FILE_BYTES, out) ||
           FAIL(err, ERROR_USAGE, "check the file's name and permissions", "%s %s: %s", flag, path,
                errno == EFBIG ? "too large to be a key" : strerror(errno));
}

static bool read_passphrase(const KeyOptions *options, Buffer *out, Error *err)
{
    if (options->passphrase_env && options->passphrase_file)
        return FAIL(err, ERROR_USAGE, "give only one of them",
                    "--passphrase-env and --passphrase-file are both given");
    if (options->passphrase_env) {
        const char *value = getenv(options->passphrase_env);
        /* The flag's value is left out, as it may be the passphrase itself, given by mistake. */
        if (!value || !*value)
            return FAIL(err, ERROR_USAGE, "give the name of an exported variable, not its value",
                        "the variable that --passphrase-env names is empty or not set");
        buffer_puts(out, value);
    }
    if (!options->passphrase_file)
        return true;
    if (!read_key_file("--passphrase-file", options->passphrase_file, out, err))
        return false;
    buffer_truncate(out, scan_trim_end(buffer_slice(out)).size);
    return out->size || FAIL(err, ERROR_USAGE, "put the passphrase in it",
                             "--passphrase-file %s is empty", options->passphrase_file);
}

static bool read_public_key(const char *path, EVP_PKEY **out, Error *err)
{
    Buffer text = {0};
    bool ok = read_key_file("--verify-key", path, &text, err);

    if (ok && strstr(buffer_text(&text), "-----BEGIN PUBLIC KEY-----")) {
        BIO *source = BIO_new_mem_buf(text.data, (int)text.size);
        *out = PEM_read_bio_PUBKEY(source, NULL, NULL, "");
        BIO_free(source);
        ERR_clear_error();
    }
    if (ok && !*out)
        ok = FAIL(err, ERROR_USAGE, "give the public half, such as sluice-verify-key.pem",
                  "--verify-key %s is not a public key in PEM form", path);
    buffer_wipe(&text);
    return ok;
}

Keyring *keyring_open(const KeyOptions *options, Error *err)
{
    Keyring *keyring = mem_alloc(1, sizeof *keyring);

    pthread_mutex_init(&keyring->derive_lock, NULL);
    pthread_mutex_init(&keyring->unwrap_lock, NULL);
    keyring->services = key_services_open(options, err);
    keyring->require_signature = options->require_signature;
    if (keyring->services && read_passphrase(options, &keyring->passphrase, err) &&
        (!options->verify_key_file ||
         read_public_key(options->verify_key_file, &keyring->public_key, err)))
        return keyring;
    keyring_close(keyring);
    return NULL;
}

void keyring_close(Keyring *keyring)
{
    if (!keyring)
        return;
    buffer_wipe(&keyring->passphrase);
    key_services_close(keyring->services);
    EVP_PKEY_free(keyring->public_key);
    pthread_mutex_destroy(&keyring->derive_lock);
    pthread_mutex_destroy(&keyring->unwrap_lock);
    OPENSSL_cleanse(keyring, sizeof *keyring);
    free(keyring);
}

bool keyring_has_passphrase(const Keyring *keyring)
{
    return keyring && keyring->passphrase.size > 0;
}

bool keyring_has_secret(const Keyring *keyring)
{
    return keyring_has_passphrase(keyring) || (keyring && key_services_named(keyring->services));
}

bool keyring_demands_signature(const Keyring *keyring)
{
    return keyring && (keyring->require_signature || keyring->public_key);
}

EVP_PKEY *keyring_public_key(const Keyring *keyring)
{
    return keyring ? keyring->public_key : NULL;
}

/* Frees parts. */
static Digest name_of(Buffer *parts)
{
    Digest name = digest_of(buffer_slice(parts));

    buffer_free(parts);
    return name;
}

static bool recall(const KeyMemory *memory, const Digest *name, Secret *out)
{
    for (size_t i = 0; i < memory->count && i < REMEMBERED_KEYS; i++) {
        if (digest_equal(&memory->names[i], name)) {
            *out = memory->keys[i];
            return true;
        }
    }
    return false;
}

static void remember(KeyMemory *memory, const Digest *name, const Secret *key)
{
    size_t slot = memory->count++ % REMEMBERED_KEYS;

    memory->names[slot] = *name;
    memory->keys[slot] = *key;
}

bool keyring_derive(Keyring *keyring, const Derivation *derivation, Secret *out, Error *err)
{
    Buffer parts = {0};

    counted_bytes(&parts, derivation->salt);
    counted_number(&parts, derivation->memory_kib);
    counted_number(&parts, derivation->iterations);
    counted_number(&parts, derivation->parallelism);
    Digest name = name_of(&parts);

    pthread_mutex_lock(&keyring->derive_lock);
    bool ok = recall(&keyring->derived, &name, out);
    if (!ok && derive_key(buffer_slice(&keyring->passphrase), derivation, out, err)) {
        remember(&keyring->derived, &name, out);
        ok = true;
    }
    pthread_mutex_unlock(&keyring->derive_lock);
    return ok;
}

static bool unwrap_by_passphrase(Keyring *keyring, const WrappedKey *wrap, Secret *out, Error *err)
{
    char sealed[NONCE_BYTES + KEY_BYTES + TAG_BYTES];
    Secret kek;

    if (wrap->bytes.size != sizeof sealed)
        return FAIL(err, ERROR_DAMAGED, HINT_RESTORE, "its wrapped key has %zu bytes, not %zu",
                    wrap->bytes.size, sizeof sealed);
    if (!keyring_derive(keyring, &wrap->key->derivation, &kek, err))
        return false;
    memcpy(sealed, wrap->bytes.data, sizeof sealed);
    bool ok = gcm_open(&kek, wrap->binding, sealed, sizeof sealed);
    memcpy(out->bytes, sealed + NONCE_BYTES, KEY_BYTES);
    OPENSSL_cleanse(sealed, sizeof sealed);
    secret_wipe(&kek);
    return ok || FAIL(err, ERROR_UNTRUSTED,
                      "check the passphrase; if it is right, the manifest with the key was changed",
                      "wrong passphrase: it does not unwrap the chain's key");
}

static bool can_unwrap(const Keyring *keyring, const ChainKey *key)
{
    if (text_equal(key->kek_mode, KEK_PASSPHRASE))
        return keyring_has_passphrase(keyring);
    return keyring && key_services_reach(keyring->services, key, keyring_has_passphrase(keyring));
}

static bool unwrap(Keyring *keyring, const WrappedKey *wrap, Secret *out, Error *err)
{
    if (text_equal(wrap->key->kek_mode, KEK_PASSPHRASE))
        return unwrap_by_passphrase(keyring, wrap, out, err);
    return key_services_unwrap(keyring->services, wrap, out, err);
}

static bool unwrap_once(Keyring *keyring, const WrappedKey *wrap, Secret *out, Error *err)
{
    Buffer parts = {0};

    COUNTED(&parts, wrap->key->kek_mode, wrap->key->kek_ref, wrap->binding);
    counted_bytes(&parts, wrap->bytes);
    Digest name = name_of(&parts);

    pthread_mutex_lock(&keyring->unwrap_lock);
    bool ok = recall(&keyring->unwrapped, &name, out);
    if (!ok && unwrap(keyring, wrap, out, err)) {
        remember(&keyring->unwrapped, &name, out);
        ok = true;
    }
    pthread_mutex_unlock(&keyring->unwrap_lock);
    return ok;
}

static bool refuse_without_key(const ChainKey *key, Error *err)
{
    if (text_equal(key->kek_mode, KEK_PASSPHRASE))
        return FAIL(err, ERROR_UNTRUSTED,
                    "give it with --passphrase-env VAR or --passphrase-file F",
                    "the chain is encrypted, and no passphrase was given");
    return key_services_refuse(key, err);
}

static bool chunk_key(Keyring *keyring, const ChunkSeal *seal, Secret *out, Error *err)
{
    const ChainKey *key = seal->key;

    if (!key || (!seal->wrapped.size && !key->wrapped.size))
        return FAIL(err, ERROR_DAMAGED, HINT_RESTORE, "it is encrypted, but no key is recorded");
    if (!can_unwrap(keyring, key))
        return refuse_without_key(key, err);
    /* A chunk's own key is bound to nothing, and is not needed again. */
    if (seal->wrapped.size)
        return unwrap(keyring, &(WrappedKey){key, seal->wrapped, ""}, out, err);
    return unwrap_once(keyring, &(WrappedKey){key, key->wrapped, key->binding}, out, err);
}

bool keyring_can_unseal(const Keyring *keyring, const ChunkRef *chunk)
{
    return !chunk->seal || (chunk->seal->key && can_unwrap(keyring, chunk->seal->key));
}

bool keyring_try(Keyring *keyring, const ChunkRef *chunk, Error *err)
{
    Secret key;
    bool ok = !chunk->seal || chunk_key(keyring, chunk->seal, &key, err);

    secret_wipe(&key);
    return ok;
}

bool keyring_unseal(Keyring *keyring, const ChunkRef *chunk, Buffer *bytes, Error *err)
{
    Secret key;

    if (!chunk->seal)
        return true;
    if (!chunk_key(keyring, chunk->seal, &key, err))
        return false;
    bool ok = gcm_open(&key, chunk->seal->aad, bytes->data, bytes->size);
    secret_wipe(&key);
    if (!ok) {
        buffer_truncate(bytes, 0);
        return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                    "the key is right but the tag does not fit: the chunk was changed, or swapped "
                    "with another");
    }
    assert(bytes->size >= NONCE_BYTES + TAG_BYTES);
    size_t size = bytes->size - NONCE_BYTES - TAG_BYTES;
    memmove(bytes->data, bytes->data + NONCE_BYTES, size);
    buffer_truncate(bytes, size);
    return true;
}
