#include "tests/support/follower.h"

#include <inttypes.h>
#include <poll.h>

#include "tests/support/unit.h"

/* A server frees the lock of a connection that has closed, but not at once. */
#define LOCK_TRIES 2000
#define LOCK_PAUSE_MS 5

static Target *open_target(const char *location)
{
    Error err = {0};
    Target *target = target_open(location, &err);

    require_ok(target, err);
    return target;
}

Follower follower_of(World *world, const char *location)
{
    return (Follower){world, location, .reader = open_target(location),
                      .client = client_new(location)};
}

void follower_start(Follower *f)
{
    Store *store = memory_store_base(f->world->memory);

    f->target = faulty_target_new(open_target(f->location));
    f->cache = chain_cache_new(store, NULL);
    f->replay = replay_new(
        &(ReplayParts){store, NULL, f->cache, &f->target->target, &f->world->clock.clock},
        &f->options);
}

void follower_stop(Follower *f)
{
    if (!f->replay)
        return;
    replay_free(f->replay);
    chain_cache_free(f->cache);
    target_close(&f->target->target);
    f->replay = NULL;
}

void follower_free(Follower *f)
{
    follower_stop(f);
    target_close(f->reader);
    client_free(f->client);
}

static void await_lock(Target *target)
{
    Error err = {0};

    for (int i = 0; i < LOCK_TRIES; i++) {
        require_ok(target->ops->connect(target, &err), err);
        if (target->ops->lock(target, &err))
            return;
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    stop_test("the lock stays taken: %s", err.message);
}

bool follower_tick(Follower *f, Error *err)
{
    TokenNews news;
    ReplayOutcome outcome;

    memory_store_reset_log(f->world->memory);
    if (!chain_cache_poll(f->cache, &news, err))
        return false;
    while (!replay_catch_up(f->replay, &outcome, err)) {
        if (err->kind != ERROR_BUSY)
            return false;
        await_lock(f->target->inner);
    }
    return true;
}

Observation follower_observe(Follower *f, ObserveDetail detail)
{
    Observation seen = {0};
    Arena arena = {0};
    Cursor cursor = {0};
    Error err = {0};

    if (!f->reader->ops->connect(f->reader, &err) ||
        !cursor_read(f->reader, false, &arena, &cursor, &err) ||
        (cursor.generation > 0 && !observe(f->client, detail, &seen, &err)))
        stop_test("seed %" PRIu64 ": a reader failed: %s", f->world->seed, err.message);
    arena_free(&arena);
    require_ok(cursor_read(f->reader, false, &seen.arena, &seen.cursor, &err), err);
    return seen;
}
