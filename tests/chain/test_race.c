/* Races a writer against the cache. The writer's puts and deletes wait in a queue, and land in
 * their order just before reads that the test chooses. */
#include <inttypes.h>

#include "base/random.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const char *key;
    Slice content; /* NULL data for a delete */
} Write;

typedef struct {
    ChainRig rig;
    Arena arena;
    Write *queue;
    size_t queued, landed;
    Random random;
    size_t reads;
    size_t burst_at; /* the read before which all lands; SIZE_MAX for some before any read */
    Anchor anchor;
    bool follows; /* moves its anchor along, as a follower does */
} Race;

static bool queue_put(void *context, const char *key, Slice content, Error *err)
{
    Race *race = context;

    (void)err;
    if (content.data)
        content.data = arena_strndup(&race->arena, content.data, content.size);
    ARRAY_PUSH(race->queue, race->queued, (Write){arena_strdup(&race->arena, key), content});
    return true;
}

static bool queue_delete(void *context, const char *key, Error *err)
{
    return queue_put(context, key, (Slice){0}, err);
}

static void land(Race *race, size_t count)
{
    for (; count > 0 && race->landed < race->queued; count--) {
        const Write *write = &race->queue[race->landed++];
        if (write->content.data)
            memory_store_put(race->rig.memory, write->key, write->content);
        else
            memory_store_delete(race->rig.memory, write->key);
    }
}

static bool before_read(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Race *race = context;

    (void)memory, (void)read, (void)err;
    if (race->reads++ == race->burst_at)
        land(race, SIZE_MAX);
    if (race->burst_at == SIZE_MAX && random_percent(&race->random, 40))
        land(race, 1 + random_below(&race->random, random_percent(&race->random, 20) ? 60 : 4));
    return true;
}

static void race_start(Race *race, uint64_t seed)
{
    ChainRig *rig = &race->rig;

    *race = (Race){.random = {seed}, .burst_at = SIZE_MAX, .anchor = *WHOLE_CHAIN};
    rig->memory = memory_store_new(NULL);
    rig->store = memory_store_base(rig->memory);
    rig->cache = chain_cache_new(rig->store, NULL);
    rig->writer = synth_new((SynthSink){race, queue_put, queue_delete},
                            &(SynthOptions){.codec = SYNTH_PLAIN});
    chain_rig_write(rig, "table t(id int pk, v text); row t id=0,v=a; full; tx; link; full; tx; "
                         "link; tx; link");
    land(race, SIZE_MAX);
}

static void race_end(Race *race)
{
    chain_cache_free(race->rig.cache);
    synth_free(race->rig.writer);
    memory_store_free(race->rig.memory);
    arena_free(&race->arena);
    free(race->queue);
}

static void move_anchor(Race *race, const Chain *chain)
{
    size_t read = chain->link_count - chain->first_read;
    size_t behind = random_percent(&race->random, 70) ? 0 : random_below(&race->random, read);
    const Link *link = chain->links[chain->link_count - 1 - behind];

    if (race->follows)
        race->anchor = (Anchor){FROM_LINK, arena_strdup(&race->arena, link->id),
                                arena_strdup(&race->arena, link->key), link->created_ns, false};
}

/* The worst that a race may do to a tick is to have it wait. */
static void racing_tick(Race *race)
{
    const Chain *chain = NULL;
    TokenNews news;
    Error err = {0};

    race->reads = 0;
    memory_store_set_hook(race->rig.memory, before_read, race);
    if (chain_cache_poll(race->rig.cache, &news, &err))
        chain = chain_cache_load(race->rig.cache, &race->anchor, &err);
    memory_store_set_hook(race->rig.memory, NULL, NULL);
    require_ok(chain || err.kind == ERROR_UNSETTLED, err);
    if (chain)
        move_anchor(race, chain);
}

static const Chain *assert_quiet_tick_equals_fresh_walk(Race *race)
{
    ChainCache *fresh = chain_cache_new(race->rig.store, NULL);
    Buffer got = {0}, wanted = {0};
    Error err = {0};
    const Chain *whole = chain_cache_load(fresh, WHOLE_CHAIN, &err);
    const Chain *cached = chain_rig_tick(&race->rig, &race->anchor);

    require_ok(whole, err);
    chain_print(cached, cached->first_read, &got);
    chain_print(whole, cached->first_read, &wanted);
    assert_string_equal(buffer_text(&got), buffer_text(&wanted));
    for (size_t i = cached->first_read; i < cached->link_count; i++)
        assert_int_equal(cached->links[i]->gap, GAP_NONE);
    for (size_t i = 0; race->anchor.kind == FROM_LINK && i < cached->first_read; i++)
        assert_string_not_equal(whole->links[i]->id, race->anchor.id);
    buffer_free(&got);
    buffer_free(&wanted);
    chain_cache_free(fresh);
    return cached;
}

static void assert_ends_as_written(Race *race)
{
    land(race, SIZE_MAX);
    const Chain *chain = assert_quiet_tick_equals_fresh_walk(race);
    assert_int_equal(chain->link_count, synth_link_count(race->rig.writer));
    for (size_t i = chain->first_read; i < chain->link_count; i++) {
        SynthLink written = synth_link_at(race->rig.writer, i);
        assert_string_equal(chain->links[i]->id, written.id);
        assert_string_equal(chain->links[i]->key, written.key);
        assert_int_equal(chain->links[i]->chunk_count, written.chunk_count);
    }
}

/* Each leaves a finished incremental at the tail, so any can follow any. */
static const char *const events[] = {
    "tx; link",
    "tx; grow",
    "tx; grow; tx; link",
    "tx; link; tx; link; tx; grow",
    "tx; link in_progress; tx; grow in_progress; tx; grow",
    "tx; link unlisted; tx; link",
    "table t(id int pk, v text, w int); tx; link; table t(id int pk, v text); tx; link",
    "tx; full; tx; link",
    "full; tx; link; compact",
    "full; tx; tx; link; smart",
    "full; tx; link; prune 1",
};

/* False once the tick has no such read. */
static bool race_at_read(const char *first, const char *second, size_t read, bool follows)
{
    Race race;

    race_start(&race, read);
    race.follows = follows;
    racing_tick(&race);
    chain_rig_write(&race.rig, first);
    land(&race, SIZE_MAX);
    chain_rig_write(&race.rig, second);
    race.burst_at = read;
    racing_tick(&race);
    bool struck = race.reads > read;
    assert_ends_as_written(&race);
    race_end(&race);
    return struck;
}

static void every_event_strikes_before_every_read_of_a_tick(void **state)
{
    (void)state;
    for (size_t pair = 0; pair < ARRAY_LEN(events) * ARRAY_LEN(events); pair++) {
        for (int follows = 0; follows <= 1; follows++) {
            size_t read = 0;
            while (race_at_read(events[pair / ARRAY_LEN(events)], events[pair % ARRAY_LEN(events)],
                                read, follows))
                read++;
            assert_true(read >= 2);
        }
    }
}

static void race_at_random(uint64_t seed)
{
    Race race;

    race_start(&race, seed);
    race.follows = random_percent(&race.random, 60);
    race.anchor = random_percent(&race.random, 50) ? *NEWEST_FULL : *WHOLE_CHAIN;
    memory_store_set_etags(race.rig.memory, random_percent(&race.random, 75));
    for (int step = 0; step < 15; step++) {
        chain_rig_write(&race.rig, events[random_below(&race.random, ARRAY_LEN(events))]);
        for (uint64_t ticks = random_below(&race.random, 4); ticks > 0; ticks--)
            racing_tick(&race);
        if (random_percent(&race.random, 30))
            assert_quiet_tick_equals_fresh_walk(&race);
    }
    assert_ends_as_written(&race);
    race_end(&race);
}

static uint64_t running_seed;

static void the_cached_chain_always_ends_equal_to_a_fresh_walk(void **state)
{
    (void)state;
    uint64_t first = env_number("TEST_SEED", 1), count = env_number("TEST_SEEDS", 40);

    for (running_seed = first; running_seed - first < count; running_seed++)
        race_at_random(running_seed);
    running_seed--;
}

static int print_seed(void **state)
{
    (void)state;
    print_message("the last seed was TEST_SEED=%" PRIu64 "\n", running_seed);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_strikes_before_every_read_of_a_tick),
        cmocka_unit_test_teardown(the_cached_chain_always_ends_equal_to_a_fresh_walk, print_seed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
