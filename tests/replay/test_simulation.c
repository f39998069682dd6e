/* A seeded source, its writer and a follower, with faults in the store and the target. After each
 * commit and each tick, the target holds what the source did at the cursor. */
#include <inttypes.h>

#include "base/text.h"
#include "replay/names.h"
#include "tests/support/oracle.h"
#include "tests/support/seeds.h"
#include "tests/support/unit.h"

#define WRITER_STEPS 70

typedef struct {
    size_t ticks, commits, store_faults, target_faults, crashes, refusals, warnings;
} Tally;

typedef struct {
    World *world;
    Follower follower;
    Standing standing;
    Tally *tally;
    unsigned fault_percent; /* of the store's reads, in this tick */
    bool races;             /* the writer's queue moves between reads */
    bool disturbed;         /* something went wrong on purpose in this tick */
    bool damaged;           /* an object was served with other bytes */
    char *spoiled_key;      /* the object that is missing or damaged for one read */
    Buffer spoiled;
    Arena gaps; /* the ids that the operator has accepted */
} Simulation;

static void restore_object(Simulation *sim)
{
    if (!sim->spoiled_key)
        return;
    memory_store_put(sim->world->memory, sim->spoiled_key, buffer_slice(&sim->spoiled));
    free(sim->spoiled_key);
    sim->spoiled_key = NULL;
    buffer_truncate(&sim->spoiled, 0);
}

static void spoil_object(Simulation *sim, const char *key)
{
    World *world = sim->world;

    if (!memory_store_peek(world->memory, key, &sim->spoiled))
        return;
    sim->spoiled_key = mem_strdup(key);
    if (world_chance(world, 40) && !text_equal(key, "lineage.json")) {
        memory_store_delete(world->memory, key);
        return;
    }
    char *bytes = mem_strndup(sim->spoiled.data, sim->spoiled.size);
    size_t size = sim->spoiled.size, place = world_below(world, size);
    /* Only a chunk has a hash that shows a changed byte. */
    if (strstr(key, "chunks/") && world_chance(world, 50))
        bytes[place] ^= 1;
    else
        size = place;
    memory_store_put(world->memory, key, (Slice){bytes, size});
    free(bytes);
    sim->damaged = true;
}

static bool before_read(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Simulation *sim = context;
    World *world = sim->world;

    (void)memory;
    restore_object(sim);
    if (sim->races)
        world_deliver(world, world_below(world, world_chance(world, 20) ? 40 : 3));
    if (!world_chance(world, sim->fault_percent))
        return true;
    world_trace(world, "  store fault at %s", read->key);
    sim->disturbed = true;
    sim->tally->store_faults++;
    if (world_chance(world, 50))
        return FAIL(err, ERROR_TRANSIENT, NULL, "injected store fault");
    spoil_object(sim, read->key);
    return true;
}

static void after_commit(void *context)
{
    Simulation *sim = context;

    sim->tally->commits++;
    oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, &sim->standing);
}

static void note_seed(void *context, const ReplayStep *step)
{
    Simulation *sim = context;

    if (step->seeded)
        sim->follower.options.reseed = RESEED_NEVER;
}

static void start_follower(Simulation *sim)
{
    World *world = sim->world;
    Follower *f = &sim->follower;

    f->options.memory_bytes =
        world_chance(world, 50) ? (size_t)1 << (11 + world_below(world, 8)) : 0;
    f->options.in_source_order = world_chance(world, 10);
    f->options.observer = (ReplayObserver){sim, note_seed, NULL, NULL};
    world_trace(world, "follower: starts with %zu bytes%s", f->options.memory_bytes,
                f->options.in_source_order ? ", in source order" : "");
    follower_start(f);
    f->target->changed = after_commit;
    f->target->context = sim;
}

static void plan_faults(Simulation *sim, bool calm)
{
    World *world = sim->world;
    FaultyTarget *target = sim->follower.target;

    sim->races = !calm && world_chance(world, 35);
    if (!sim->races)
        world_deliver(world, SIZE_MAX);
    sim->disturbed = !world_is_delivered(world);
    sim->damaged = target->struck = false;
    sim->fault_percent = !calm && world_chance(world, 25) ? 15 : 0;
    target->mishap = MISHAP_NONE;
    if (calm || world_chance(world, 60))
        return;
    target->mishap = (Mishap)(1 + world_below(world, MISHAP_COUNT - 1));
    target->fatal = world_chance(world, 50);
    target->at_commit = world_chance(world, 40);
    target->calls_left = world_below(world, target->at_commit ? 2 : 20);
}

/* What an operator does about a gap, or a warning that there may be one. */
static void reseed(Simulation *sim, const Error *err)
{
    const char *excuse = oracle_excuse(sim->world, &sim->standing);

    if (!excuse)
        stop_test("seed %" PRIu64 ": refused though nothing is lost: %s", sim->world->seed,
                  err->message);
    world_trace(sim->world, "operator: reseeds, as changes were %s", excuse);
    ++*(sim->standing.warned ? &sim->tally->warnings : &sim->tally->refusals);
    life_rotate(sim->world->life);
    world_deliver(sim->world, SIZE_MAX);
    follower_stop(&sim->follower);
    sim->follower.options.reseed = RESEED_ONCE;
}

static void judge_failure(Simulation *sim, const Error *err)
{
    bool may_wait = sim->disturbed || sim->follower.target->struck || oracle_must_wait(sim->world);

    oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, &sim->standing);
    /* A rewritten link can also break the rule that it ends with its last record. */
    if (sim->standing.warned || err->kind == ERROR_GAP ||
        (err->kind == ERROR_DAMAGED && !sim->damaged)) {
        reseed(sim, err);
        return;
    }
    if (!(may_wait && error_may_pass(err)) && !(sim->damaged && err->kind == ERROR_DAMAGED))
        stop_test("seed %" PRIu64 ": %s: %s", sim->world->seed, error_kind_name(err->kind),
                  err->message);
}

/* This writer stops only between two events, so it loses no row of a transaction that it cuts. An
 * operator who knows that follows the hint. */
static bool accept_cut_transaction(Simulation *sim, const Error *err)
{
    static const char flag[] = "--accept-gap ";
    Names *accepted = &sim->follower.options.accept_gaps;

    if (err->kind != ERROR_GAP || !strstr(err->message, "ends inside a transaction"))
        return false;
    const char *id = arena_strndup(&sim->gaps, strstr(err->hint, flag) + strlen(flag), 16);
    require(!names_contain(*accepted, id));
    *accepted = names_with(*accepted, id, &sim->gaps);
    follower_stop(&sim->follower);
    return true;
}

static bool tick(Simulation *sim, bool calm)
{
    Follower *f = &sim->follower;
    Error err = {0};

    if (!f->replay)
        start_follower(sim);
    plan_faults(sim, calm);
    bool sees_all = world_is_delivered(sim->world), ok = follower_tick(f, &err);
    bool crashed = f->target->struck && f->target->fatal;
    restore_object(sim);
    world_trace(sim->world, "follower: %s%s", ok ? "caught up" : err.message,
                crashed ? "; crashed" : "");
    sim->tally->ticks++;
    sim->tally->target_faults += f->target->struck;
    sim->tally->crashes += crashed;
    if (!ok && accept_cut_transaction(sim, &err))
        return tick(sim, calm);
    if (!ok)
        judge_failure(sim, &err);
    else if (sees_all)
        oracle_check_caught_up(f, &sim->standing);
    if (ok && sim->standing.warned)
        reseed(sim, &err);
    if (crashed || world_chance(sim->world, 5))
        follower_stop(f);
    return ok && !sim->standing.warned;
}

static void simulate(uint64_t seed, DatabaseKind kind, Tally *tally)
{
    LifeOptions all = {.for_mysql = kind == DATABASE_MYSQL,
                       .schema_changes = true,
                       .rotation = true,
                       .prune = true,
                       .smart_compaction = true,
                       .lossy_writer = true};
    Database *database = database_new(kind);
    World *world = world_new(seed, all);
    Simulation sim = {world, follower_of(world, database->url), .tally = tally};
    unsigned tick_percent = 3 + (unsigned)world_below(world, 45);

    memory_store_set_etags(world->memory, world_chance(world, 70));
    memory_store_set_hook(world->memory, before_read, &sim);
    world_deliver(world, SIZE_MAX);
    for (size_t step = 0; step < WRITER_STEPS; step++) {
        if (world_chance(world, step == 0 ? 70 : tick_percent))
            tick(&sim, false);
        world_step(world);
    }
    world_settle(world);
    /* The first may meet a gap; the reseed that answers it must not. */
    require(tick(&sim, true) || tick(&sim, true));
    require(sim.standing.link.moment == world->source.history_count - 1);
    buffer_free(&sim.spoiled);
    arena_free(&sim.gaps);
    follower_free(&sim.follower);
    world_free(world);
    database_drop(database);
}

static void target_is_always_at_a_commit(DatabaseKind kind, uint64_t first, uint64_t seeds)
{
    Tally tally = {0};

    for (uint64_t seed = first; seed < first + seeds; seed++)
        simulate(seed, kind, &tally);
    print_message("%" PRIu64 " seeds from %" PRIu64 ": %zu ticks, %zu commits, %zu store faults, "
                  "%zu target faults (%zu crashes), %zu rightful refusals, %zu warnings\n",
                  seeds, first, tally.ticks, tally.commits, tally.store_faults, tally.target_faults,
                  tally.crashes, tally.refusals, tally.warnings);
}

int main(void)
{
    return seeds_run(target_is_always_at_a_commit, 100);
}
