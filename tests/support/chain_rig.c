#include "tests/support/chain_rig.h"

#include <inttypes.h>

#include "base/scan.h"
#include "chain/catalog.h"
#include "chain/rawjson.h"
#include "tests/support/env.h"
#include "tests/support/memory_sink.h"
#include "tests/support/unit.h"

static ChainRig *empty_rig(void)
{
    ChainRig *rig = mem_alloc(1, sizeof *rig);

    rig->memory = memory_store_new(NULL);
    rig->store = memory_store_base(rig->memory);
    rig->cache = chain_cache_new(rig->store, NULL);
    return rig;
}

ChainRig *chain_rig_new(const char *script)
{
    ChainRig *rig = empty_rig();

    rig->writer = synth_new(memory_sink(rig->memory), &(SynthOptions){.codec = SYNTH_PLAIN});
    synth_run(rig->writer, "table t(id int pk, v text); row t id=0,v=a; full");
    chain_rig_write(rig, script);
    return rig;
}

ChainRig *chain_rig_real(const char *store)
{
    const char *directory = env_chain(store);
    ChainRig *rig = empty_rig();

    memory_store_load(rig->memory, directory);
    return rig;
}

void chain_rig_free(ChainRig *rig)
{
    chain_cache_free(rig->cache);
    keyring_close(rig->keyring);
    synth_free(rig->writer);
    memory_store_free(rig->memory);
    free(rig);
}

void chain_rig_write(ChainRig *rig, const char *script)
{
    for (Slice rest = slice_of(script); rest.size;) {
        Slice statement = scan_until(&rest, ';');
        scan_skip(&statement, " ");
        char *text = mem_strndup(statement.data, statement.size);
        synth_run(rig->writer, slice_is(statement, "tx") ? "update t id=0 -> v=b" : text);
        free(text);
    }
}

void chain_rig_restart(ChainRig *rig, const KeyOptions *keys)
{
    Error err = {0};

    chain_cache_free(rig->cache);
    keyring_close(rig->keyring);
    rig->keyring = NULL;
    if (keys)
        require_ok(rig->keyring = keyring_open(keys, &err), err);
    rig->cache = chain_cache_new(rig->store, rig->keyring);
    memory_store_reset_log(rig->memory);
}

KeyOptions keys_with_passphrase(const char *passphrase)
{
    setenv("TEST_PASSPHRASE", passphrase, 1);
    return (KeyOptions){.passphrase_env = "TEST_PASSPHRASE"};
}

static const Chain *try_tick(ChainRig *rig, const Anchor *anchor, Error *err)
{
    TokenNews news;

    memory_store_reset_log(rig->memory);
    return chain_cache_poll(rig->cache, &news, err) ? chain_cache_load(rig->cache, anchor, err)
                                                    : NULL;
}

const Chain *chain_rig_tick(ChainRig *rig, const Anchor *anchor)
{
    Error err = {0};
    const Chain *chain = try_tick(rig, anchor, &err);

    require_ok(chain, err);
    return chain;
}

void chain_rig_refuses(ChainRig *rig, const Anchor *anchor, ErrorKind kind, const char *part)
{
    Error err = {0};

    assert_null(try_tick(rig, anchor, &err));
    assert_contains(err.message, part);
    assert_string_equal(error_kind_name(err.kind), error_kind_name(kind));
    assert_true(err.hint[0]);
}

bool chain_rig_unseal_all(ChainRig *rig, Buffer *out, Error *err)
{
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    bool ok = true;

    for (size_t i = 0; i < chain->link_count; i++) {
        for (size_t j = 0; ok && j < chain->links[i]->chunk_count; j++) {
            const ChunkRef *chunk = &chain->links[i]->chunks[j];
            Buffer bytes = {0};
            require(memory_store_peek(rig->memory, chunk->key, &bytes));
            ok = keyring_unseal(rig->keyring, chunk, &bytes, err);
            if (ok && out)
                buffer_append(out, bytes.data, bytes.size);
            buffer_free(&bytes);
        }
    }
    return ok;
}

const char *chain_rig_key(ChainRig *rig, size_t link)
{
    Error err = {0};
    Catalog *catalog = catalog_parse(slice_of(chain_rig_object(rig, CATALOG_KEY)), &err);

    require_ok(catalog && link < catalog->link_count, err);
    const char *key = env_text("%s", catalog->keys[link]);
    catalog_release(catalog);
    return key;
}

const char *chain_rig_object(ChainRig *rig, const char *key)
{
    Buffer stored = {0}, compact = {0};

    if (!memory_store_peek(rig->memory, key, &stored))
        stop_test("there is no %s", key);
    rawjson_compact(buffer_slice(&stored), &compact);
    const char *text = env_text("%s", buffer_text(&compact));
    buffer_free(&stored);
    buffer_free(&compact);
    return text;
}

void chain_rig_edit(ChainRig *rig, const char *key, const char *from, const char *to)
{
    const char *text = chain_rig_object(rig, key);

    assert_contains(text, from);
    const char *found = strstr(text, from);
    memory_store_put(
        rig->memory, key,
        slice_of(env_text("%.*s%s%s", (int)(found - text), text, to, found + strlen(from))));
}

void chain_rig_copy(ChainRig *rig, const char *from_key, const char *to_key)
{
    Buffer bytes = {0};

    require(memory_store_peek(rig->memory, from_key, &bytes));
    memory_store_put(rig->memory, to_key, buffer_slice(&bytes));
    buffer_free(&bytes);
}

Anchor anchor_at(const Link *link)
{
    return (Anchor){.kind = FROM_LINK,
                    .id = env_text("%s", link->id),
                    .key = env_text("%s", link->key),
                    .created_ns = link->created_ns};
}

static void print_link(const Link *link, Buffer *out)
{
    buffer_printf(out, "%s after %s, %s in %zu, %" PRId64 ", %s to %s, %zu deltas, schema %" PRIx64,
                  link->id, link->parent_id, link->key, link->segment, link->created_ns,
                  link->start.token, link->end.token, link->delta_count,
                  digest_quick(slice_of(link->schema->digest), 0));
    for (size_t i = 0; i < link->chunk_count; i++) {
        const ChunkRef *chunk = &link->chunks[i];
        char hash[65];
        digest_hex(&chunk->sha256, hash);
        buffer_printf(out, "\n  %s %s %" PRIu64, chunk->key, hash, chunk->row_count);
    }
    buffer_putc(out, '\n');
}

void chain_print(const Chain *chain, size_t first, Buffer *out)
{
    buffer_printf(out, "%s from %s, %zu links\n", chain->origin, chain->source_engine,
                  chain->link_count);
    for (size_t i = 0; i < chain->segment_count; i++) {
        const Segment *segment = &chain->segments[i];
        buffer_printf(out, "segment %s in '%s', %zu links from %zu, covering %s\n", segment->id,
                      segment->dir, segment->link_count, segment->first_link,
                      segment->coverage_start.token);
    }
    for (size_t i = first; i < chain->link_count; i++)
        print_link(chain->links[i], out);
}
