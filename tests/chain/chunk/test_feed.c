#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "chain/cache.h"
#include "chain/chunk/cell.h"
#include "chain/chunk/feed.h"
#include "chain/chunk/lines.h"
#include "tests/support/env.h"
#include "tests/support/memory_store.h"
#include "tests/support/unit.h"

#define CHANGES "{\"_h\":1,\"chunk_kind\":\"changes\"}\n"
#define ROWS "{\"_h\":1,\"columns\":[\"a\",\"b\"]}\n"
#define BEGIN "{\"_t\":\"tx_begin\"}\n"

static void compress_into(Buffer *out, Codec codec, Slice text)
{
    size_t room = ZSTD_compressBound(text.size) + 64;
    z_stream gzip = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};

    if (codec == CODEC_ZSTD) {
        buffer_advance(out,
                       ZSTD_compress(buffer_reserve(out, room), room, text.data, text.size, 1));
    } else if (codec == CODEC_GZIP) {
        gzip.next_out = (Bytef *)buffer_reserve(out, room);
        gzip.avail_out = (uInt)room;
        require(deflateInit2(&gzip, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
        require(deflate(&gzip, Z_FINISH) == Z_STREAM_END);
        buffer_advance(out, gzip.total_out);
        deflateEnd(&gzip);
    } else {
        buffer_append(out, text.data, text.size);
    }
}

static bool drain(Feed *feed, size_t *count, Error *err)
{
    const Record *record;

    if (!feed_open_next(feed, err))
        return false;
    for (*count = 0; feed_read(feed, &record, err); ++*count)
        if (!record)
            return true;
    return false;
}

/* Stores the bytes under their own hash, and reads them. */
static bool read_stored(Slice stored, ChunkRef chunk, Error *err)
{
    MemoryStore *memory = memory_store_new(NULL);
    const ChunkRef *chunks[] = {&chunk};
    size_t count = 0;

    chunk.key = "c";
    chunk.sha256 = digest_of(stored);
    memory_store_put(memory, "c", stored);
    Feed *feed = feed_new(memory_store_base(memory), NULL, chunks, 1, MIB);
    bool ok = drain(feed, &count, err);
    assert_true(!ok || count == chunk.row_count);
    feed_free(feed);
    memory_store_free(memory);
    return ok;
}

typedef struct {
    const char *name, *text;
    bool holds_changes;
    uint64_t row_count;
    const char *problem;
} Content;

static const Content contents[] = {
    {"only a header", CHANGES, true, 0, NULL},
    {"no last LF", ROWS "{\"a\":1,\"b\":2}", false, 1, NULL},
    {"nothing at all", "", true, 0, "chunk c: empty"},
    {"no header", BEGIN, true, 1, "chunk c: line 1: not a chunk header"},
    {"an unknown _h", "{\"_h\":2}\n", false, 0, "unknown chunk version"},
    {"an unknown chunk_kind", "{\"_h\":1,\"chunk_kind\":\"ddl\"}\n", true, 0, "unknown chunk_kind"},
    {"rows for changes", ROWS, true, 0, "holds rows"},
    {"changes for rows", CHANGES, false, 0, "holds changes"},
    {"too few records", CHANGES BEGIN, true, 2, "holds 1 records, but its row_count is 2"},
    {"too many records", CHANGES BEGIN BEGIN, true, 1, "more than 1 records"},
    {"a blank line", CHANGES BEGIN "\n" BEGIN, true, 3, "chunk c: line 3: expected an object"},
    {"a row that lacks a column", ROWS "{\"a\":1}\n", false, 1, "1 of the header's 2 columns"},
};

static void is_judged_alike_in_each_codec(void **state)
{
    const Content *c = *state;

    for (int i = 0; i < 6; i++) {
        Codec codec = (Codec)(i % 3);
        ChunkRef chunk = {.row_count = c->row_count, .holds_changes = c->holds_changes};
        Buffer stored = {0};
        Error err = {0};
        chunk.codec = i < 3 ? codec : CODEC_SNIFF;
        compress_into(&stored, codec, slice_of(c->text));
        assert_int_equal(read_stored(buffer_slice(&stored), chunk, &err), !c->problem);
        assert_int_equal(err.kind, c->problem ? ERROR_DAMAGED : ERROR_NONE);
        assert_contains(err.message, c->problem ? c->problem : "");
        buffer_free(&stored);
    }
}

static void a_stream_must_be_whole(void **state)
{
    Error err;

    (void)state;
    for (Codec codec = CODEC_GZIP; codec <= CODEC_ZSTD; codec++) {
        ChunkRef chunk = {.row_count = 2, .codec = codec, .holds_changes = true};
        Buffer stored = {0};
        compress_into(&stored, codec, slice_of(CHANGES BEGIN));
        compress_into(&stored, codec, slice_of(BEGIN));
        require_ok(read_stored(buffer_slice(&stored), chunk, &err), err);
        for (size_t size = 0; size < stored.size; size++)
            assert_false(read_stored((Slice){stored.data, size}, chunk, &err));
        assert_contains(err.message, "cut short");
        buffer_puts(&stored, "rubbish");
        assert_false(read_stored(buffer_slice(&stored), chunk, &err));
        assert_false(read_stored(slice_of(CHANGES BEGIN BEGIN), chunk, &err));
        assert_contains(err.message, codec == CODEC_GZIP ? "not valid gzip" : "not valid zstd");
        buffer_free(&stored);
    }
}

static void a_vast_window_is_refused(void **state)
{
    static const char frame[] = "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00";
    Error err;

    (void)state;
    assert_false(read_stored((Slice){frame, 9}, (ChunkRef){.codec = CODEC_ZSTD}, &err));
    assert_contains(err.message, "window is over the limit of 128 MiB");
}

static void a_line_may_fill_64_mib_and_no_more(void **state)
{
    Error err;

    (void)state;
    for (size_t extra = 0; extra < 2; extra++) {
        size_t size = LINE_LIMIT_BYTES + extra - strlen("{\"a\":1,\"b\":\"\"}\n");
        Buffer text = {0}, stored = {0};
        buffer_puts(&text, ROWS "{\"a\":1,\"b\":\"");
        memset(buffer_reserve(&text, size + 64), 'x', size);
        buffer_advance(&text, size);
        buffer_puts(&text, "\"}\n{\"a\":1,\"b\":2}\n");
        compress_into(&stored, CODEC_ZSTD, buffer_slice(&text));
        buffer_free(&text);
        ChunkRef chunk = {.row_count = 2, .codec = CODEC_ZSTD};
        assert_int_equal(read_stored(buffer_slice(&stored), chunk, &err), extra == 0);
        buffer_free(&stored);
    }
    assert_contains(err.message, "line 2: the line is over the limit of 64 MiB");
}

static bool heal_on_second_read(void *context, MemoryStore *memory, const MemoryRead *read,
                                Error *err)
{
    int *reads = context;

    (void)err;
    if (strcmp(read->key, "healed") == 0 && ++*reads == 2)
        memory_store_put(memory, "healed", slice_of(CHANGES BEGIN));
    return true;
}

static void a_cut_chunk_is_fetched_again_and_refused_while_it_stays_bad(void **state)
{
    static const char *const keys[] = {"cut", "absent", "healed"};
    MemoryStore *memory = memory_store_new(NULL);
    ChunkRef refs[3];
    const ChunkRef *chunks[] = {&refs[0], &refs[1], &refs[2]};
    const Record *record;
    int reads = 0;
    size_t count = 0;
    Error err;

    (void)state;
    for (size_t i = 0; i < 3; i++)
        refs[i] =
            (ChunkRef){keys[i], digest_of(slice_of(CHANGES BEGIN)), 1, CODEC_NONE, true, NULL};
    memory_store_put(memory, "cut", slice_of(CHANGES));
    memory_store_put(memory, "healed", slice_of(CHANGES));
    memory_store_set_hook(memory, heal_on_second_read, &reads);
    Feed *feed = feed_new(memory_store_base(memory), NULL, chunks, 3, MIB);

    assert_false(feed_open_next(feed, &err));
    assert_int_equal(err.kind, ERROR_UNSETTLED);
    assert_contains(err.message, "chunk cut: checksum mismatch");
    assert_true(feed_read(feed, &record, &err) && !record);
    assert_false(feed_open_next(feed, &err));
    assert_int_equal(err.kind, ERROR_UNSETTLED);
    assert_contains(err.message, "chunk absent: missing");
    require_ok(drain(feed, &count, &err), err);
    assert_int_equal(count, 1);
    assert_int_equal(memory_store_count(memory, -1), 5);
    feed_free(feed);
    memory_store_free(memory);
}

static void convert_image(const Table *table, Image image, bool in_change)
{
    Arena arena = {0};
    Error err;
    Cell cell;

    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        int place = table_column(table, arena_strndup(&arena, field->name.data, field->name.size));
        require(place >= 0);
        require_ok(cell_from_field(field, &table->columns[place].type, table->dialect, in_change,
                                   &arena, &cell, &err),
                   err);
    }
    arena_free(&arena);
}

static uint64_t convert_chunk(Store *store, Keyring *keyring, const Link *link,
                              const ChunkRef *chunk, const TableData *data)
{
    Feed *feed = feed_new(store, keyring, &chunk, 1, MIB);
    const Record *record;
    uint64_t count = 0;
    Error err;

    require_ok(feed_open_next(feed, &err), err);
    for (;; count++) {
        require_ok(feed_read(feed, &record, &err), err);
        if (!record)
            break;
        const Table *table = data ? schema_table(link->schema, data->schema, data->name)
                                  : schema_table(link->schema, record->schema, record->table);
        convert_image(table, record->before, !data);
        convert_image(table, record->after, !data);
    }
    feed_free(feed);
    return count;
}

static void every_value_of_a_real_chain_converts(const char *name)
{
    KeyOptions keys = {.passphrase_env = "TEST_PASSPHRASE"};
    uint64_t count = 0;
    TokenNews news;
    Error err;

    Store *store = store_open(env_chain(env_text("%s/store", name)), &(StoreOptions){0}, &err);
    require_ok(store, err);
    setenv(keys.passphrase_env, "correct horse battery staple", 1);
    Keyring *keyring = strstr(name, "encrypted") ? keyring_open(&keys, &err) : NULL;
    ChainCache *cache = chain_cache_new(store, keyring);
    require_ok(chain_cache_poll(cache, &news, &err), err);
    const Chain *chain = chain_cache_load(cache, &(Anchor){.kind = FROM_START}, &err);
    require_ok(chain, err);
    for (size_t i = 0; i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        for (size_t t = 0; t < link->table_count; t++)
            for (size_t c = 0; c < link->tables[t].chunk_count; c++)
                count += convert_chunk(store, keyring, link, &link->tables[t].chunks[c],
                                       &link->tables[t]);
        for (size_t c = 0; !link->is_full && c < link->chunk_count; c++)
            count += convert_chunk(store, keyring, link, &link->chunks[c], NULL);
    }
    assert_true(count > 0);
    chain_cache_free(cache);
    keyring_close(keyring);
    store_close(store);
}

static void real_chains_are_read(void **state)
{
    static const char *const names[] = {
        "types", "mariadb", "tricky", "pagila", "shop-gzip", "shop-plain", "encrypted-per-chunk"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        every_value_of_a_real_chain_converts(names[i]);
}

static void assert_repeats(Slice text, const char *unit, size_t count)
{
    assert_int_equal(text.size, strlen(unit) * count);
    for (size_t i = 0; i < text.size; i++)
        require(text.data[i] == unit[i % strlen(unit)]);
}

/* The feed gives back the parts of a large line that it has copied, and must keep the others. */
static void large_lines_keep_every_value(void **state)
{
    static const Codec codecs[] = {CODEC_NONE, CODEC_ZSTD, CODEC_GZIP};
    enum { UNITS = 700 * 1000 };
    Buffer text = {0};

    (void)state;
    buffer_puts(&text, ROWS);
    for (int row = 0; row < 2; row++) {
        buffer_puts(&text, "{\"a\":\"");
        for (int i = 0; i < UNITS; i++)
            buffer_puts(&text, "abc\\n");
        buffer_puts(&text, "\",\"b\":\"");
        for (int i = 0; i < UNITS; i++)
            buffer_puts(&text, "plain");
        buffer_puts(&text, "\"}\n");
    }
    buffer_puts(&text, "{\"a\":\"x\",\"b\":\"y\"}\n");
    for (size_t i = 0; i < ARRAY_LEN(codecs); i++) {
        MemoryStore *memory = memory_store_new(NULL);
        Buffer stored = {0};
        const Record *record;
        Error err = {0};

        compress_into(&stored, codecs[i], buffer_slice(&text));
        memory_store_put(memory, "c", buffer_slice(&stored));
        ChunkRef chunk = {.key = "c",
                          .codec = codecs[i],
                          .row_count = 3,
                          .sha256 = digest_of(buffer_slice(&stored))};
        const ChunkRef *chunks[] = {&chunk};
        Feed *feed = feed_new(memory_store_base(memory), NULL, chunks, 1, MIB);
        require_ok(feed_open_next(feed, &err), err);
        for (int row = 0; row < 3; row++) {
            require_ok(feed_read(feed, &record, &err) && record, err);
            assert_true(slice_is(record->after.fields[0].name, "a") &&
                        slice_is(record->after.fields[1].name, "b"));
            assert_repeats(record->after.fields[0].text, row < 2 ? "abc\n" : "x",
                           row < 2 ? UNITS : 1);
            assert_repeats(record->after.fields[1].text, row < 2 ? "plain" : "y",
                           row < 2 ? UNITS : 1);
        }
        feed_free(feed);
        memory_store_free(memory);
        buffer_free(&stored);
    }
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_lines_keep_every_value),
        cmocka_unit_test(a_stream_must_be_whole),
        cmocka_unit_test(a_vast_window_is_refused),
        cmocka_unit_test(a_line_may_fill_64_mib_and_no_more),
        cmocka_unit_test(a_cut_chunk_is_fetched_again_and_refused_while_it_stays_bad),
        cmocka_unit_test(real_chains_are_read),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(contents, is_judged_alike_in_each_codec);
    return failures;
}
