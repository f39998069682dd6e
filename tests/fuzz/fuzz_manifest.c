/* The input is a manifest. */
#include "chain/crypto/canon.h"
#include "chain/crypto/fingerprint.h"
#include "chain/summary.h"
#include "tests/fuzz/fuzz.h"

static void describe(const Table *table)
{
    Buffer text = {0};

    for (size_t i = 0; table && i < table->column_count; i++) {
        type_describe(type_base(&table->columns[i].type), &text);
        expect(table_column(table, table->columns[i].name) == (int)i);
    }
    buffer_free(&text);
}

static void check_link(const Link *link)
{
    Arena arena = {0};
    Error err = {0};
    Sequences sequences;

    expect(strlen(link->id) == 16);
    for (size_t i = 0; i < link->chunk_count; i++)
        expect(store_key_is_safe(link->chunks[i].key));
    for (size_t i = 0; i < link->schema->table_count; i++)
        describe(&link->schema->tables[i]);
    for (size_t i = 0; i < link->delta_count; i++) {
        describe(link->deltas[i].before);
        describe(link->deltas[i].after);
    }
    expect(sequences_parse(link->sequences, &arena, &sequences, &err));
    arena_free(&arena);
}

static void check_manifest(const Manifest *manifest)
{
    static const Segment segment = {.id = "", .dir = "seg-1"};
    Pools pools = {0};
    Buffer canon = {0};
    Error err = {0};
    char fingerprint[65];

    if (!canon_manifest(manifest, CANON_NEWEST_MANIFEST, "ed25519", 0, &canon, &err))
        expect_refusal(err);
    fingerprint_schema(manifest->schema, fingerprint);
    Summary *summary = summary_new(manifest, "manifest.json", &segment, &pools, &err);
    if (summary)
        check_link(&summary->link);
    else
        expect_refusal(err);
    summary_release(summary);
    expect(!pools.schemas.newest && !pools.sequences.newest && !pools.engines.newest);
    buffer_free(&canon);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Manifest manifest;
    Error err = {0};

    if (manifest_open((Slice){(const char *)data, size}, &manifest, &err))
        check_manifest(&manifest);
    else
        expect_refusal(err);
    manifest_close(&manifest);
    return 0;
}
