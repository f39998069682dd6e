#include "chain/crypto/seal.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/timefmt.h"
#include "chain/crypto/counted.h"

#define ALGORITHM "AES-256-GCM"

/* What a manifest may ask of key derivation. */
enum { MOST_SALT_BYTES = 1024, MOST_MEMORY_KIB = 2 << 20, MOST_ITERATIONS = 64, MOST_LANES = 32 };

static void put_field(Buffer *out, const Manifest *manifest, const char *name, const char *value)
{
    if (manifest->version >= FORMAT_COUNTED_AAD)
        COUNTED(out, name, value);
    else
        buffer_printf(out, "\n%s=%s", name, value);
}

/* How every binding and every chunk's additional data starts. */
static void put_identity(Buffer *out, const Manifest *manifest, const char *purpose)
{
    char label[32];
    bool counted = manifest->version >= FORMAT_COUNTED_AAD;

    snprintf(label, sizeof label, "sluice-%s/v%d", purpose, counted ? 2 : 1);
    if (counted)
        COUNTED(out, label);
    else
        buffer_puts(out, label);
    put_field(out, manifest, "created_at", time_format(manifest->created_ns).text);
    put_field(out, manifest, "source_engine", manifest->source_engine);
    put_field(out, manifest, "kind", manifest->kind);
}

/* Frees text. */
static const char *keep_if_bound(Fields *fields, const Manifest *manifest, Buffer *text)
{
    const char *kept =
        manifest->version >= FORMAT_AAD ? arena_strdup(fields->arena, buffer_text(text)) : "";

    buffer_free(text);
    return kept;
}

static void check_algorithm(Fields *fields, const json_t *json)
{
    const char *algorithm = field_peek(fields, json, "algorithm");

    if (!text_equal(algorithm, ALGORITHM))
        fields_fail(fields, HINT_UPGRADE, "unknown encryption algorithm \"%s\"", algorithm);
}

static uint32_t within(Fields *fields, const char *name, int64_t value, int64_t least, int64_t most)
{
    if (value < least || value > most)
        fields_fail(fields, HINT_DISTRUST,
                    "argon2id's %s is %" PRId64 ", outside the limits of %" PRId64 " to %" PRId64,
                    name, value, least, most);
    return (uint32_t)value;
}

static uint32_t read_cost(Fields *fields, const json_t *json, const char *key, int64_t most)
{
    return within(fields, key, field_number(fields, json, key), 1, most);
}

static Derivation read_derivation(Fields *fields, const json_t *json)
{
    Slice salt = field_bytes(fields, json, "salt");

    within(fields, "salt size", (int64_t)salt.size, 1, MOST_SALT_BYTES);
    within(fields, "key_len", field_number(fields, json, "key_len"), KEY_BYTES, KEY_BYTES);
    return (Derivation){
        .salt = salt,
        .memory_kib = read_cost(fields, json, "memory_kib", MOST_MEMORY_KIB),
        .iterations = read_cost(fields, json, "iterations", MOST_ITERATIONS),
        .parallelism = read_cost(fields, json, "parallelism", MOST_LANES),
    };
}

const ChainKey *seal_read_key(Fields *fields, const Manifest *manifest)
{
    const json_t *json = field_object(fields, manifest->json, "chain_encryption");
    const char *mode = field_peek(fields, json, "mode");
    Buffer binding = {0};

    if (!json)
        return NULL;
    check_algorithm(fields, json);
    if (*mode && !text_equal(mode, "per-chain") && !text_equal(mode, "per-chunk"))
        fields_fail(fields, HINT_UPGRADE, "unknown encryption mode \"%s\"", mode);
    put_identity(&binding, manifest, "cek-binding");

    ChainKey *key = arena_alloc(fields->arena, 1, sizeof *key);
    key->kek_mode = field_text(fields, json, "kek_mode");
    key->kek_ref = field_text(fields, json, "kek_ref");
    key->wrapped = field_bytes(fields, json, "wrapped_cek");
    key->binding = keep_if_bound(fields, manifest, &binding);
    if (text_equal(key->kek_mode, KEK_PASSPHRASE))
        key->derivation = read_derivation(fields, field_object(fields, json, "argon2id"));
    return key;
}

ChunkSeal seal_read_chunk(Fields *fields, const Manifest *manifest, const json_t *chunk,
                          const json_t *table, size_t index)
{
    const json_t *json = field_object(fields, chunk, "encryption");
    Buffer aad = {0};
    char place[24];

    check_algorithm(fields, json);
    put_identity(&aad, manifest, "chunk-aad");
    put_field(&aad, manifest, "file", field_peek(fields, chunk, "file"));
    if (!table) {
        snprintf(place, sizeof place, "%zu", index);
        put_field(&aad, manifest, "index", place);
    } else if (manifest->version >= FORMAT_TABLE_IN_AAD) {
        put_field(&aad, manifest, "schema", field_peek(fields, table, "schema"));
        put_field(&aad, manifest, "table", field_peek(fields, table, "name"));
    }
    return (ChunkSeal){.wrapped = field_bytes(fields, json, "wrapped_cek"),
                       .aad = keep_if_bound(fields, manifest, &aad)};
}
