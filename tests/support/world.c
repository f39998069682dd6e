#include "tests/support/world.h"

#include <inttypes.h>

#include "tests/support/env.h"
#include "tests/support/unit.h"

static bool queue_put(void *context, const char *key, Slice content, Error *err)
{
    World *world = context;
    Delivery delivery = {mem_strdup(key), .removes = !content.data};

    (void)err;
    buffer_append(&delivery.content, content.data, content.size);
    ARRAY_PUSH(world->queue, world->queued, delivery);
    return true;
}

static bool queue_remove(void *context, const char *key, Error *err)
{
    return queue_put(context, key, (Slice){0}, err);
}

bool world_chance(World *world, unsigned percent)
{
    return random_percent(&world->random, percent);
}

size_t world_below(World *world, size_t bound)
{
    return random_below(&world->random, bound);
}

void world_trace(const World *world, const char *fmt, ...)
{
    va_list args;

    if (!world->traces)
        return;
    va_start(args, fmt);
    vfprintf(stderr, fmt, args);
    fputc('\n', stderr);
    va_end(args);
}

static SynthOptions draw_writer(World *world)
{
    SynthOptions options = {.clock = &world->clock.clock};

    if (world_chance(world, 50))
        options.engine = (SynthEngine)world_below(world, SYNTH_VITESS + 1);
    options.codec = world_chance(world, 70) ? SYNTH_PLAIN : (SynthCodec)world_below(world, 2);
    options.chunk_lines = world_chance(world, 50) ? 2 + world_below(world, 20) : 0;
    options.smart_bytes = world_chance(world, 20) ? 2000 : 0;
    return options;
}

static LifeOptions draw_life(World *world, LifeOptions options)
{
    options.seed = random_next(&world->random);
    options.rows = 2 + world_below(world, 12);
    options.statements = 1 + world_below(world, 8);
    options.schema_changes &= world_chance(world, 60);
    options.rotation &= world_chance(world, 75);
    options.empty_transactions = world_chance(world, 70);
    options.prune &= world_chance(world, 40);
    options.smart_compaction &= world_chance(world, 40);
    options.lossy_writer &= world_chance(world, 10);
    options.migrations &= world_chance(world, 60);
    options.unseen_rewrites &= world_chance(world, 50);
    return options;
}

World *world_new(uint64_t seed, LifeOptions allowed)
{
    World *world = mem_alloc(1, sizeof *world);

    world->seed = seed;
    world->random = (Random){seed};
    world->traces = env_number("TEST_TRACE", 0);
    manual_clock_init(&world->clock, INT64_C(1767225600000));
    world->memory = memory_store_new(&world->clock.clock);
    SynthOptions writer = draw_writer(world);
    LifeOptions life = draw_life(world, allowed);
    world_trace(world, "seed %" PRIu64 ": engine %d, codec %d, smart compaction %d", seed,
                writer.engine, writer.codec, life.smart_compaction);
    world->source = (Source){synth_new((SynthSink){world, queue_put, queue_remove}, &writer),
                             writer.engine, .keeps_history = true};
    world->options = life;
    world->life = life_new(&world->source, &life);
    return world;
}

void world_free(World *world)
{
    world_deliver(world, SIZE_MAX);
    life_free(world->life);
    source_free(&world->source);
    synth_free(world->source.writer);
    memory_store_free(world->memory);
    free(world->queue);
    free(world->upkeep);
    free(world);
}

static void note_maintenance(World *world)
{
    Synth *writer = world->source.writer;
    size_t count = synth_link_count(writer);

    for (size_t i = 0; i < count; i++) {
        SynthLink link = synth_link_at(writer, i);
        while (world->upkeep_count <= link.serial)
            ARRAY_PUSH(world->upkeep, world->upkeep_count, (Upkeep){0});
        Upkeep *done = &world->upkeep[link.serial];
        *done = (Upkeep){link.merged, link.rewritten, done->left_alone || count == 1};
        if (i == 0)
            world->first_kept = link.serial;
    }
}

void world_step(World *world)
{
    size_t before, count;

    life_episodes(world->life, &before);
    world->clock.now_ms += 1 + (int64_t)world_below(world, 5000);
    world_trace(world, "writer: %s", life_step(world->life));
    const Episode *episodes = life_episodes(world->life, &count);
    for (const Episode *e = episodes + before; e < episodes + count; e++)
        world_trace(world, "  %s %zu %s%s%s%s", e->is_full ? "full" : "link", e->serial, e->id,
                    e->repeats ? " repeats" : "", e->ends_inside ? " ends inside" : "",
                    e->schema_ahead ? " schema ahead" : "");
    note_maintenance(world);
}

void world_settle(World *world)
{
    life_settle(world->life);
    note_maintenance(world);
}

void world_deliver(World *world, size_t count)
{
    const char *copy = getenv("TEST_KEEP");

    for (; count > 0 && !world_is_delivered(world); count--) {
        Delivery *next = &world->queue[world->delivered++];
        if (next->removes)
            memory_store_delete(world->memory, next->key);
        else
            memory_store_put(world->memory, next->key, buffer_slice(&next->content));
        if (copy && !next->removes)
            env_write_file(env_text("%s/%s", copy, next->key), buffer_slice(&next->content));
        free(next->key);
        buffer_free(&next->content);
    }
}

bool world_is_delivered(const World *world)
{
    return world->delivered == world->queued;
}
