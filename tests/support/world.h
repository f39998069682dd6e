/* tests/support/world.h: a seeded source whose writer fills a store in memory. The writer's puts
 * and deletes wait in a queue, so that a follower can meet the store between any two of them.
 *
 * To look into one seed: TEST_TRACE=1 prints each step, and TEST_KEEP=DIR keeps every object. */
#pragma once

#include "tests/support/memory_store.h"
#include "tools/synth/model/life.h"

typedef struct {
    char *key;
    Buffer content;
    bool removes;
} Delivery;

/* What maintenance has done to a link, at any time. */
typedef struct {
    bool merged, rewritten;
    bool left_alone; /* it was all that the chain had */
} Upkeep;

typedef struct {
    uint64_t seed;
    Random random; /* for the test's own choices */
    ManualClock clock;
    MemoryStore *memory;
    Source source;
    LifeOptions options; /* as drawn */
    Life *life;
    Delivery *queue;
    size_t queued, delivered;
    bool traces;
    Upkeep *upkeep; /* by SynthLink.serial; they outlast the links */
    size_t upkeep_count;
    size_t first_kept;
} World;

/* Draws the engine, the codec and the sizes from the seed, and with them which of the events that
 * allowed permits take place. The first full is in the queue. */
World *world_new(uint64_t seed, LifeOptions allowed);
void world_free(World *world);
bool world_chance(World *world, unsigned percent);
size_t world_below(World *world, size_t bound);
void world_trace(const World *world, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

void world_step(World *world);
/* The last step: the writer finishes what it has begun. */
void world_settle(World *world);
/* Lets that many of the queued puts and deletes reach the store, or all there are. */
void world_deliver(World *world, size_t count);
bool world_is_delivered(const World *world);
