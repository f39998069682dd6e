#include "tests/support/sealer.h"

#include <argon2.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "base/digest.h"
#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define SALT "sixteen byte sal"

enum { MEMORY_KIB = 64, ITERATIONS = 1, LANES = 2 };

typedef struct {
    unsigned char bytes[32];
} Key;

typedef struct {
    MemoryStore *memory;
    const Sealing *sealing;
    Key kek, root_key;
    bool has_root;
    const char *dir, *parent;
    json_t *manifest;
} Sealer;

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static void set_base64(json_t *object, const char *key, Slice bytes)
{
    Buffer text = {0};

    text_base64_encode(bytes, &text);
    json_object_set_new(object, key, json_string(buffer_text(&text)));
    buffer_free(&text);
}

static Key random_key(void)
{
    Key key;

    require(RAND_bytes(key.bytes, sizeof key.bytes));
    return key;
}

static void encrypt(const Key *key, const char *aad, Slice plain, Buffer *out)
{
    unsigned char *nonce = (unsigned char *)buffer_reserve(out, 12 + plain.size + 16);
    unsigned char *body = nonce + 12;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int size;

    require(RAND_bytes(nonce, 12) &&
            EVP_EncryptInit(cipher, EVP_aes_256_gcm(), key->bytes, nonce) &&
            EVP_EncryptUpdate(cipher, NULL, &size, (const void *)aad, (int)strlen(aad)) &&
            EVP_EncryptUpdate(cipher, body, &size, (const void *)plain.data, (int)plain.size) &&
            EVP_EncryptFinal(cipher, body + plain.size, &size) &&
            EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, 16, body + plain.size));
    EVP_CIPHER_CTX_free(cipher);
    buffer_advance(out, 12 + plain.size + 16);
}

static const char *with(const Sealer *s, const char *text, const char *name, const char *value)
{
    if (s->sealing->version < 5)
        return "";
    if (s->sealing->version < 9)
        return env_text("%s\n%s=%s", text, name, value);
    return env_text("%s%zu:%s\n%zu:%s\n", text, strlen(name), name, strlen(value), value);
}

static const char *identity(const Sealer *s, const char *label)
{
    const char *text = s->sealing->version < 9 ? env_text("%s/v1", label)
                                               : env_text("%zu:%s/v2\n", strlen(label) + 3, label);

    text = with(s, text, "created_at", text_at(s->manifest, "created_at"));
    text = with(s, text, "source_engine", text_at(s->manifest, "source_engine"));
    return with(s, text, "kind", text_at(s->manifest, "kind"));
}

static void set_wrapped(const Sealer *s, json_t *object, const Key *key, const char *binding)
{
    Slice bytes = {(const char *)key->bytes, sizeof key->bytes};
    Buffer wrapped = {0};

    if (s->sealing->wrap)
        s->sealing->wrap(bytes, binding, &wrapped);
    else
        encrypt(&s->kek, binding, bytes, &wrapped);
    set_base64(object, "wrapped_cek", buffer_slice(&wrapped));
    buffer_free(&wrapped);
}

static const char *key_of(const Sealer *s, const char *path)
{
    return env_text("%s%s%s", s->dir, *s->dir ? "/" : "", path);
}

static void seal_chunk(const Sealer *s, json_t *chunk, Key key, const char *aad)
{
    const char *path = key_of(s, text_at(chunk, "file"));
    json_t *encryption =
        json_pack("{s:s,s:i,s:i}", "algorithm", "AES-256-GCM", "nonce_len", 12, "auth_tag_len", 16);
    Buffer plain = {0}, sealed = {0};

    if (s->sealing->per_chunk) {
        key = random_key();
        set_wrapped(s, encryption, &key, "");
    }
    require(memory_store_peek(s->memory, path, &plain));
    encrypt(&key, aad, buffer_slice(&plain), &sealed);
    memory_store_put(s->memory, path, buffer_slice(&sealed));
    json_object_set_new(chunk, "sha256", json_string(digest_text(buffer_slice(&sealed)).text));
    json_object_set_new(chunk, "encryption", encryption);
    buffer_free(&plain);
    buffer_free(&sealed);
}

static const char *chunk_aad(const Sealer *s, const json_t *chunk)
{
    return with(s, identity(s, "sluice-chunk-aad"), "file", text_at(chunk, "file"));
}

static void describe_key(const Sealer *s, const Key *key)
{
    const Sealing *sealing = s->sealing;
    json_t *json = json_pack("{s:s,s:s,s:s,s:s*}", "algorithm", "AES-256-GCM", "mode",
                             sealing->per_chunk ? "per-chunk" : "per-chain", "kek_mode",
                             sealing->wrap ? sealing->kek_mode : "passphrase-argon2id", "kek_ref",
                             sealing->kek_ref);

    if (!sealing->per_chunk)
        set_wrapped(s, json, key, identity(s, "sluice-cek-binding"));
    if (!sealing->wrap) {
        json_t *argon = json_pack("{s:i,s:i,s:i,s:i}", "memory_kib", MEMORY_KIB, "iterations",
                                  ITERATIONS, "parallelism", LANES, "key_len", 32);
        set_base64(argon, "salt", slice_of(SALT));
        json_object_set_new(json, "argon2id", argon);
    }
    json_object_set_new(s->manifest, "chain_encryption", json);
}

static void seal_full(Sealer *s)
{
    const json_t *tables = json_object_get(s->manifest, "tables");
    Key key = random_key();

    if (!s->has_root)
        s->root_key = key;
    s->has_root = true;
    describe_key(s, &key);
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        const json_t *chunks = json_object_get(table, "chunks");
        for (size_t j = 0; j < json_array_size(chunks); j++) {
            const char *aad = chunk_aad(s, json_array_get(chunks, j));
            if (s->sealing->version >= 7)
                aad = with(s, with(s, aad, "schema", text_at(table, "schema")), "table",
                           text_at(table, "name"));
            seal_chunk(s, json_array_get(chunks, j), key, aad);
        }
    }
}

static void seal_incremental(Sealer *s)
{
    const json_t *chunks = json_object_get(s->manifest, "change_chunks");

    json_object_set_new(s->manifest, "parent_backup_id", json_string(s->parent));
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        json_t *chunk = json_array_get(chunks, i);
        seal_chunk(s, chunk, s->root_key,
                   with(s, chunk_aad(s, chunk), "index", env_text("%zu", i)));
    }
}

static const char *backup_id(const Sealer *s)
{
    const json_t *end = json_object_get(s->manifest, "end_position");
    const char *lines =
        env_text("v=1\ncreated_at=%s\nsource_engine=%s\nkind=%s\nend_position_engine=%s\n"
                 "end_position_token=%s%s",
                 text_at(s->manifest, "created_at"), text_at(s->manifest, "source_engine"),
                 text_at(s->manifest, "kind"), text_at(end, "Engine"), text_at(end, "Token"),
                 s->sealing->version >= 8 ? "\ncdc_position_commits_after_rows=false" : "");

    return env_text("%.16s", digest_text(slice_of(lines)).text);
}

static json_t *load(MemoryStore *memory, const char *key)
{
    Buffer text = {0};

    require(memory_store_peek(memory, key, &text));
    json_t *json = json_loadb(text.data, text.size, 0, NULL);
    buffer_free(&text);
    return json;
}

static void store(MemoryStore *memory, const char *key, json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2));

    require(text);
    memory_store_put(memory, key, slice_of(text));
    free(text);
    json_decref(json);
}

static void seal_link(Sealer *s, const char *path, void (*seal)(Sealer *))
{
    s->manifest = load(s->memory, key_of(s, path));
    seal(s);
    s->parent = backup_id(s);
    json_object_set_new(s->manifest, "format_version", json_integer(s->sealing->version));
    json_object_set_new(s->manifest, "backup_id", json_string(s->parent));
    store(s->memory, key_of(s, path), s->manifest);
}

void seal_chain(MemoryStore *memory, const Sealing *sealing)
{
    Sealer s = {.memory = memory, .sealing = sealing};
    json_t *catalog = load(memory, "lineage.json");
    const json_t *segments = json_object_get(catalog, "segments");

    if (!sealing->wrap)
        require(argon2id_hash_raw(ITERATIONS, MEMORY_KIB, LANES, sealing->passphrase,
                                  strlen(sealing->passphrase), SALT, strlen(SALT), s.kek.bytes,
                                  sizeof s.kek.bytes) == ARGON2_OK);
    for (size_t i = 0; i < json_array_size(segments); i++) {
        json_t *segment = json_array_get(segments, i);
        const json_t *paths = json_object_get(segment, "incrementals");
        s.dir = text_at(segment, "dir");
        seal_link(&s, text_at(segment, "full_manifest_path"), seal_full);
        json_object_set_new(segment, "segment_id", json_string(s.parent));
        for (size_t j = 0; j < json_array_size(paths); j++)
            seal_link(&s, json_string_value(json_array_get(paths, j)), seal_incremental);
    }
    store(memory, "lineage.json", catalog);
}
