#include "tests/support/follower.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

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

    memory_store_reset_log(f->world->memory);
    if (!chain_cache_poll(f->cache, &news, err))
        return false;
    while (!replay_catch_up(f->replay, &f->outcome, err)) {
        if (err->kind != ERROR_BUSY)
            return false;
        await_lock(f->target->inner);
    }
    /* With --heal, a follower waits where it would otherwise stop. */
    if (f->outcome.state != REPLAY_BLOCKED)
        return true;
    Arena arena = {0};
    error_set(err, ERROR_REFUSED, NULL, "%s", follower_claim(f, &arena).blocked);
    arena_free(&arena);
    return false;
}

Claim follower_claim(Follower *f, Arena *arena)
{
    Cursor cursor = {0};
    Error err = {0};

    require_ok(f->reader->ops->connect(f->reader, &err), err);
    require_ok(cursor_read(f->reader, false, arena, &cursor, &err), err);
    Claim claim = {.link_id = cursor.generation ? cursor.place.link_id : NULL,
                   .is_unfinished = cursor.place.link_unfinished,
                   .commit = cursor.place.commit,
                   .end = cursor.place.end,
                   .blocked = cursor.health.blocked,
                   .is_half_made = !cursor_schema_is_settled(&cursor),
                   .relaxed = cursor.schema.relaxed};
    for (size_t i = 0; i < cursor.health.warnings.count; i++)
        claim.warns_of_stale_rows |=
            strstr(cursor.health.warnings.items[i], "smart compaction") != NULL;
    const char **unproven = arena_alloc(arena, cursor.proof.unproven.count, sizeof(char *));
    for (size_t i = 0; i < cursor.proof.unproven.count; i++) {
        unproven[i] = cursor.proof.unproven.items[i].table;
        world_trace(f->world, "  unproven %s: %s", unproven[i],
                    cursor.proof.unproven.items[i].reason);
    }
    claim.unproven = (Names){unproven, cursor.proof.unproven.count};
    return claim;
}

Observation follower_observe(Follower *f, ObserveDetail detail)
{
    Observation seen = {0};
    Error err = {0};

    /* Until its first commit, a SQLite target has no file. */
    if (client_kind(f->client) == SQL_SQLITE && access(f->location, F_OK) != 0)
        return seen;
    if (!observe(f->client, detail, &seen, &err))
        stop_test("seed %" PRIu64 ": a reader failed: %s", f->world->seed, err.message);
    return seen;
}
