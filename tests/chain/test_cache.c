#include <malloc.h>

#include "tests/support/bucket.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

#define FOUR_LINKS "tx; link; tx; link; tx; link; tx; link"

static const Link *tail_of(const Chain *chain)
{
    return chain->links[chain->link_count - 1];
}

static void assert_reads(ChainRig *rig, size_t bodies, size_t unchanged, size_t missing)
{
    assert_int_equal(memory_store_count(rig->memory, 200), bodies);
    assert_int_equal(memory_store_count(rig->memory, 304), unchanged);
    assert_int_equal(memory_store_count(rig->memory, -1), bodies + unchanged + missing);
}

static const Chain *tick(ChainCache *cache, const Anchor *anchor)
{
    Error err = {0};
    TokenNews news;

    require_ok(chain_cache_poll(cache, &news, &err), err);
    const Chain *chain = chain_cache_load(cache, anchor, &err);
    require_ok(chain, err);
    return chain;
}

static void week_keeps_to_its_budgets_at_the_server(void **state)
{
    (void)state;
    const char *dir = env_temp_dir(), *catalog = env_text("%s/store/lineage.json", dir);
    Error err = {0};

    require(env_shell(NULL,
                      "tar --zstd -xf '%s' -C '%s' && cd '%s' && mv store/lineage.json whole && "
                      "jq 'del(.segments[0].incrementals[-1])' whole >'%s'",
                      env_chain("week/store.tar.zst"), dir, dir, catalog) == 0);
    test_aws_reset();
    HttpServer *server = http_server_start(env_text("%s/store", dir));
    Store *store = store_open(http_server_s3_url(server), &(StoreOptions){0}, &err);
    require_ok(store, err);
    ChainCache *cache = chain_cache_new(store, NULL);
    const Chain *chain = tick(cache, WHOLE_CHAIN);
    assert_int_equal(chain->link_count, 2016);
    assert_ptr_equal(chain->links[0]->schema, tail_of(chain)->schema);
    assert_int_equal(http_server_counts(server).bodies, 1 + 2016);
    Anchor anchor = anchor_at(tail_of(chain));

    http_server_reset(server);
    for (int i = 0; i < 100; i++)
        tick(cache, &anchor);
    assert_int_equal(http_server_counts(server).requests, 200);
    assert_int_equal(http_server_counts(server).unchanged, 200);

    require(env_shell(NULL, "mv '%s/whole' '%s'", dir, catalog) == 0);
    http_server_reset(server);
    anchor = anchor_at(tail_of(tick(cache, &anchor)));
    assert_int_equal(http_server_counts(server).requests, 3);
    assert_int_equal(http_server_counts(server).bodies, 2);

    chain_cache_drop(cache);
    http_server_reset(server);
    assert_int_equal(tick(cache, &anchor)->first_read, 2016);
    assert_int_equal(http_server_counts(server).requests, 4);
    chain_cache_free(cache);
    store_close(store);
    http_server_stop(server);
}

static void the_poll_tells_news_by_bytes_with_or_without_etags(void **state)
{
    (void)state;
    for (int etags = 0; etags <= 1; etags++) {
        ChainRig *rig = chain_rig_new(FOUR_LINKS);
        TokenNews news;
        Error err = {0};

        memory_store_set_etags(rig->memory, etags);
        memory_store_set_fresh(rig->memory, 7000);
        const Link *full = chain_rig_tick(rig, WHOLE_CHAIN)->links[0];
        chain_rig_copy(rig, "lineage.json", "lineage.json");
        require_ok(chain_cache_poll(rig->cache, &news, &err), err);
        assert_false(news.changed);
        assert_int_equal(news.fresh_ms, 7000);
        assert_ptr_equal(chain_rig_tick(rig, WHOLE_CHAIN)->links[0], full);
        assert_reads(rig, etags ? 0 : 2, etags ? 2 : 0, 0);

        chain_rig_write(rig, "tx; grow");
        require_ok(chain_cache_poll(rig->cache, &news, &err), err);
        assert_true(news.changed);
        chain_rig_free(rig);
    }
}

typedef struct {
    const char *name;
    const char *script;
    size_t bodies, unchanged, missing;
    size_t links_read; /* from the anchor, which was the tail, or else from the start */
} StepCase;

/* A walk that starts over asks for two signatures, to learn that the chain has none. */
static const StepCase steps[] = {
    {"one new link", "tx; link", 2, 1, 0, 2},
    {"three new links", "tx; link; tx; link; tx; link", 4, 1, 0, 4},
    {"the tail grows in place", "tx; grow", 1, 1, 0, 1},
    {"the tail grows, then has a child", "tx; grow; tx; link", 3, 0, 0, 2},
    {"the tail is in_progress", "tx; link in_progress", 2, 1, 0, 1},
    {"the anchor is in_progress again", "tx; grow in_progress", 2, 1, 0, 1},
    {"a rotation", "tx; full; tx; link", 3, 1, 0, 3},
    {"compaction renames the anchor", "full; tx; link; compact", 3, 0, 2, 2},
    {"prune keeps the anchor", "prune 1", 1, 1, 2, 1},
    {"prune removes the anchor", "full; tx; link; prune 2", 3, 0, 2, 2},
};

static void step_reads_only_what_it_must(void **state)
{
    const StepCase *c = *state;
    ChainRig *rig = chain_rig_new(FOUR_LINKS "; full; " FOUR_LINKS);
    Anchor anchor = anchor_at(tail_of(chain_rig_tick(rig, WHOLE_CHAIN)));

    chain_rig_tick(rig, &anchor);
    chain_rig_write(rig, c->script);
    const Chain *chain = chain_rig_tick(rig, &anchor);
    assert_reads(rig, c->bodies, c->unchanged, c->missing);
    assert_int_equal(chain->link_count - chain->first_read, c->links_read);
    assert_string_equal(tail_of(chain)->id, synth_link_at(rig->writer, chain->link_count - 1).id);
    chain_rig_tick(rig, &anchor);
    assert_reads(rig, 0, 2, 0);
    chain_rig_free(rig);
}

static void the_newest_full_needs_only_the_last_segment(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(FOUR_LINKS "; full; tx; link; tx; link");
    const Chain *chain = chain_rig_tick(rig, NEWEST_FULL);

    assert_reads(rig, 4, 0, 2);
    assert_int_equal(chain->first_read, 5);
    assert_null(chain->links[4]);

    chain = chain_rig_tick(rig, WHOLE_CHAIN);
    assert_reads(rig, 5, 2, 0);
    assert_int_equal(chain->first_read, 0);
    chain_rig_free(rig);
}

static void the_anchor_is_found_by_id_by_key_or_by_reading_everything(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(FOUR_LINKS "; full; " FOUR_LINKS);
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    Anchor full = anchor_at(chain->links[5]), link = anchor_at(chain->links[8]);
    const char *other_key = env_text("%s", chain->links[9]->key);
    const struct {
        Anchor anchor;
        size_t first_read, bodies;
    } searches[] = {
        {{FROM_LINK, full.id, "", 0, false}, 5, 6},
        {{FROM_LINK, link.id, other_key, 0, false}, 8, 3},
        {{FROM_LINK, "grown", link.key, link.created_ns, false}, 8, 3},
        {{FROM_LINK, "grown", other_key, link.created_ns, false}, 8, 11},
        {{FROM_LINK, "foreign", link.key, 1, false}, 0, 11},
    };

    for (size_t i = 0; i < ARRAY_LEN(searches); i++) {
        chain_rig_restart(rig, NULL);
        assert_int_equal(chain_rig_tick(rig, &searches[i].anchor)->first_read,
                         searches[i].first_read);
        assert_reads(rig, searches[i].bodies, 0, 2);
        chain_rig_tick(rig, &searches[i].anchor);
        assert_reads(rig, 0, 2, 0);
    }
    chain_rig_free(rig);
}

static void lineage_json_goes_back_to_before_the_cursor(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("tx; link");

    chain_rig_copy(rig, "lineage.json", "older");
    chain_rig_write(rig, FOUR_LINKS);
    Anchor anchor = anchor_at(tail_of(chain_rig_tick(rig, WHOLE_CHAIN)));
    chain_rig_copy(rig, "older", "lineage.json");
    const Chain *chain = chain_rig_tick(rig, &anchor);
    assert_int_equal(chain->link_count, 2);
    assert_int_equal(chain->first_read, 0);

    chain_rig_write(rig, "catalog");
    assert_string_equal(tail_of(chain_rig_tick(rig, &anchor))->id, anchor.id);
    chain_rig_free(rig);
}

static void another_chain_replaces_the_stores_contents(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_real("shop-plain/store");
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    const char *origin = env_text("%s", chain->origin);
    Anchor anchor = anchor_at(tail_of(chain));

    memory_store_delete_all(rig->memory, "");
    memory_store_load(rig->memory, env_chain("keyless/store"));
    chain = chain_rig_tick(rig, &anchor);
    assert_string_not_equal(chain->origin, origin);
    assert_int_equal(chain->first_read, 0);
    assert_null(schema_table(chain->links[0]->schema, "public", "customers"));
    chain_rig_free(rig);
}

static void the_origin_outlasts_compaction_and_prune(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_real("rotation/store");
    const char *origin = env_text("%s", chain_rig_tick(rig, WHOLE_CHAIN)->origin);

    memory_store_load(rig->memory, env_chain("rotation/store-pruned"));
    assert_string_equal(chain_rig_tick(rig, WHOLE_CHAIN)->origin, origin);
    memory_store_load(rig->memory, env_chain("rotation/store-smart"));
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    assert_string_equal(chain->origin, origin);
    assert_true(chain->segments[0].merged);
    chain_rig_free(rig);
}

static bool fail_one_read(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    int *reads_left = context;

    (void)memory;
    return (*reads_left)-- != 0 || FAIL(err, ERROR_TRANSIENT, "wait", "%s: HTTP 500", read->key);
}

static void a_fault_in_any_read_is_never_taken_for_no_news(void **state)
{
    (void)state;
    for (int failing = 0; failing < 4; failing++) {
        ChainRig *rig = chain_rig_new("tx; link");
        int reads_left = failing;
        Error err = {0};

        chain_rig_tick(rig, WHOLE_CHAIN);
        chain_rig_write(rig, "tx; link; tx; link");
        memory_store_set_hook(rig->memory, fail_one_read, &reads_left);
        chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_TRANSIENT, "HTTP 500");
        const Chain *chain = chain_cache_load(rig->cache, WHOLE_CHAIN, &err);
        require_ok(chain, err);
        assert_int_equal(chain->link_count, 4);
        chain_rig_free(rig);
    }
}

/* Every so many reads of the walk fail in turn. Going on costs the token and the read that failed.
 */
static void walk_through_outages(ChainRig *rig, int every)
{
    Buffer wanted = {0};

    chain_print(chain_rig_tick(rig, WHOLE_CHAIN), 0, &wanted);
    size_t bodies = memory_store_count(rig->memory, 200),
           reads = memory_store_count(rig->memory, -1);
    for (int failing = 2; failing < (int)reads; failing += every) {
        int reads_left = failing;
        Buffer found = {0};

        chain_rig_restart(rig, NULL);
        memory_store_set_hook(rig->memory, fail_one_read, &reads_left);
        chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_TRANSIENT, "HTTP 500");
        size_t before = memory_store_count(rig->memory, 200);
        chain_print(chain_rig_tick(rig, WHOLE_CHAIN), 0, &found);
        assert_int_equal(before + memory_store_count(rig->memory, 200), bodies);
        assert_string_equal(found.data, wanted.data);
        buffer_free(&found);
    }
    buffer_free(&wanted);
    chain_rig_free(rig);
}

static void a_walk_goes_on_from_where_an_outage_stopped_it(void **state)
{
    (void)state;
    walk_through_outages(chain_rig_new(FOUR_LINKS), 1);
}

/* Its manifests are parsed ahead, in batches, on a second thread. */
static void so_does_a_long_walk(void **state)
{
    Buffer script = {0};

    (void)state;
    for (int i = 0; i < 520; i++)
        buffer_puts(&script, i ? "; tx; link" : "tx; link");
    walk_through_outages(chain_rig_new(buffer_text(&script)), 64);
    buffer_free(&script);
}

typedef struct {
    const char *name;
    const char *store;
    const char *suffix; /* of the object that fails, after the second link's key */
    size_t read_twice;
} ReadAheadCase;

static const ReadAheadCase read_aheads[] = {
    {"a manifest fails", "shop/store", "", 0},
    {"in a signed chain, which costs the tail's signature", "signed-hmac/store", "", 1},
    {"a signature fails, which costs its manifest too", "signed-hmac/store", ".sig", 2},
};

/* The second link fails only once all that comes after it has been read. */
static void what_was_read_ahead_of_an_outage_is_kept(void **state)
{
    const ReadAheadCase *c = *state;
    HttpServer *server = http_server_start(env_chain(c->store));
    Error err = {0};
    Store *store =
        store_open(http_server_http_url(server), &(StoreOptions){.retry = {.attempts = 1}}, &err);
    ChainCache *cache = chain_cache_new(store, NULL);
    const Chain *chain = tick(cache, WHOLE_CHAIN);
    size_t link_count = chain->link_count, bodies = http_server_counts(server).bodies;

    require(link_count > 3);
    http_server_reset(server);
    http_server_inject(server, env_text("%s%s", chain->links[1]->key, c->suffix), -1,
                       (ServerFault){.status = 503, .delay_ms = 1000});
    chain_cache_drop(cache);
    assert_null(chain_cache_load(cache, WHOLE_CHAIN, &err));
    http_server_heal(server);
    assert_int_equal(tick(cache, WHOLE_CHAIN)->link_count, link_count);
    assert_int_equal(http_server_counts(server).bodies, bodies + c->read_twice);
    chain_cache_free(cache);
    store_close(store);
    http_server_stop(server);
}

static void what_an_interrupted_walk_read_does_not_outlast_a_compaction(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(FOUR_LINKS "; rotate; tx; link; rotate; tx; link");
    int reads_left = 7;
    Buffer found = {0}, wanted = {0};

    memory_store_set_hook(rig->memory, fail_one_read, &reads_left);
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_TRANSIENT, "HTTP 500");
    require(synth_compact(rig->writer, 0, 2, true));
    chain_print(chain_rig_tick(rig, WHOLE_CHAIN), 0, &found);
    chain_rig_restart(rig, NULL);
    chain_print(chain_rig_tick(rig, WHOLE_CHAIN), 0, &wanted);
    assert_string_equal(found.data, wanted.data);
    buffer_free(&found);
    buffer_free(&wanted);
    chain_rig_free(rig);
}

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer's own count, since glibc's sees nothing under it. */
size_t __sanitizer_get_current_allocated_bytes(void);
#define allocated_bytes() __sanitizer_get_current_allocated_bytes()
#else
#define allocated_bytes() (mallinfo2().uordblks + mallinfo2().hblkhd)
#endif

static size_t bytes_held_by_cache(ChainRig *rig)
{
    size_t before = allocated_bytes();

    chain_cache_drop(rig->cache);
    return before - allocated_bytes();
}

static void a_link_costs_under_a_kilobyte_and_none_behind_the_anchor(void **state)
{
    (void)state;
    enum { LINKS = 2000, CATALOG_BYTES_A_LINK = 160 };
    ChainRig *rig = chain_rig_new("");

    for (int i = 0; i < LINKS; i++)
        chain_rig_write(rig, "tx; link unlisted");
    chain_rig_write(rig, "catalog");
    Anchor anchor = anchor_at(tail_of(chain_rig_tick(rig, WHOLE_CHAIN)));
    assert_in_range(bytes_held_by_cache(rig), 0, LINKS * 1024);

    chain_rig_tick(rig, WHOLE_CHAIN);
    chain_rig_tick(rig, &anchor);
    assert_in_range(bytes_held_by_cache(rig), 0, LINKS * CATALOG_BYTES_A_LINK);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(week_keeps_to_its_budgets_at_the_server),
        cmocka_unit_test(the_poll_tells_news_by_bytes_with_or_without_etags),
        cmocka_unit_test(the_newest_full_needs_only_the_last_segment),
        cmocka_unit_test(the_anchor_is_found_by_id_by_key_or_by_reading_everything),
        cmocka_unit_test(lineage_json_goes_back_to_before_the_cursor),
        cmocka_unit_test(another_chain_replaces_the_stores_contents),
        cmocka_unit_test(the_origin_outlasts_compaction_and_prune),
        cmocka_unit_test(a_fault_in_any_read_is_never_taken_for_no_news),
        cmocka_unit_test(a_walk_goes_on_from_where_an_outage_stopped_it),
        cmocka_unit_test(so_does_a_long_walk),
        cmocka_unit_test(what_an_interrupted_walk_read_does_not_outlast_a_compaction),
        cmocka_unit_test(a_link_costs_under_a_kilobyte_and_none_behind_the_anchor),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(read_aheads, what_was_read_ahead_of_an_outage_is_kept);
    failures += RUN_TABLE(steps, step_reads_only_what_it_must);
    return failures;
}
