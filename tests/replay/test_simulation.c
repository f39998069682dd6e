/* A seeded source, its writer and a follower, with faults in the store and the target. After each
 * commit and each tick, the target holds what the source did at the cursor. Only a table that the
 * source has migrated may differ, if it is listed as unproven or no link shows the change, and only
 * until the next full. */
#include <inttypes.h>
#include <pthread.h>

#include "base/text.h"
#include "replay/names.h"
#include "replay/promote.h"
#include "tests/support/oracle.h"
#include "tests/support/seeds.h"
#include "tests/support/unit.h"
#include "tools/synth/engine.h"

#define WRITER_STEPS 70
#define BACKLOG_STEPS 400

typedef struct {
    size_t ticks, commits, store_faults, target_faults, crashes, refusals, warnings;
    size_t untils, restores, backlogs, blocked, healed;
} Tally;

typedef struct {
    World *world;
    Follower follower;
    Sighting sighting;
    Tally *tally;
    pthread_t thread;       /* only its reads meet faults and races, so a seed can be repeated */
    bool is_blocked;        /* the last tick stopped for want of a later full */
    bool is_ending;         /* from now on, each tick is a single run */
    bool only_refuses;      /* the store's faults are all of the kind that a retry puts right */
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
    if (!pthread_equal(pthread_self(), sim->thread))
        return true;
    restore_object(sim);
    if (sim->races)
        world_deliver(world, world_below(world, world_chance(world, 20) ? 40 : 3));
    if (!world_chance(world, sim->fault_percent))
        return true;
    world_trace(world, "  store fault at %s", read->key);
    sim->disturbed = true;
    sim->tally->store_faults++;
    if (sim->only_refuses || world_chance(world, 50)) {
        error_set(err, ERROR_TRANSIENT, NULL, "injected store fault");
        err->momentary = true;
        return false;
    }
    spoil_object(sim, read->key);
    return true;
}

static void after_commit(void *context)
{
    Simulation *sim = context;

    sim->tally->commits++;
    oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, &sim->sighting);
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
    /* The target remembers its filter, so it need not be given again. */
    f->options.filter =
        sim->sighting.seeded && world_chance(world, 50) ? (TableFilter){0} : f->filter;
    /* One that keeps running waits for a full, where a single run fails. With file positions the
     * operator needs that failure's hint; see run_tick. With little memory it would compare in the
     * background, and no seed could be repeated. */
    f->options.keeps_running =
        !sim->is_ending && f->options.memory_bytes == 0 && f->options.until.kind == UNTIL_END &&
        world->source.engine != SYNTH_MYSQL_FILE_POS && world_chance(world, 50);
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

/* With file positions, a link that ends inside a transaction may have lost rows. This writer stops
 * only between two events, and an operator who knows that follows the hint. */
static bool run_tick(Simulation *sim, Error *err)
{
    static const char flag[] = "--accept-gap ";
    Names *accepted = &sim->follower.options.accept_gaps;

    while (!follower_tick(&sim->follower, err)) {
        if (err->kind != ERROR_GAP || !strstr(err->message, "ends inside a transaction") ||
            !strstr(err->hint, flag))
            return false;
        const char *id = arena_strndup(&sim->gaps, strstr(err->hint, flag) + strlen(flag), 16);
        if (names_contain(*accepted, id))
            stop_test("seed %" PRIu64 ": --accept-gap %s is ignored", sim->world->seed, id);
        *accepted = names_with(*accepted, id, &sim->gaps);
        world_trace(sim->world, "operator: --accept-gap %s", id);
        follower_stop(&sim->follower);
        start_follower(sim);
    }
    return true;
}

/* What an operator does about a gap, or a warning that there may be one. */
static void reseed(Simulation *sim)
{
    world_trace(sim->world, "operator: reseeds");
    ++*(sim->sighting.warned ? &sim->tally->warnings : &sim->tally->refusals);
    life_rotate(sim->world->life);
    world_deliver(sim->world, SIZE_MAX);
    follower_stop(&sim->follower);
    sim->follower.options.reseed = RESEED_ONCE;
}

/* Once it has had the chance, the target must be right as of the chain's newest full. A
 * follower that keeps running may put a proof off after a fault; a single run may not. */
static void demand_proof(Simulation *sim)
{
    const Episode *full = oracle_newest_full(sim->world);

    if (full && full->moment > sim->sighting.proven && !sim->follower.options.keeps_running)
        sim->sighting.proven = full->moment;
}

/* Replay has stopped, or waits, for a later full. There must be a cause, and no such full. */
static void judge_block(Simulation *sim, const Error *err, bool had_its_chance)
{
    const World *world = sim->world;
    const Episode *full = oracle_newest_full(world);
    Sighting *sighting = &sim->sighting;

    oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, sighting);
    Excuse excuse = oracle_excuse(world, sighting);
    if (had_its_chance && full && sighting->moment < full->moment)
        stop_test("seed %" PRIu64 ": not healed by full %s: %s", world->seed, full->id,
                  err->message);
    /* Half-way through a schema change, where --until may have left it, nothing can be proven. */
    if (had_its_chance && !sighting->partly) {
        demand_proof(sim);
        oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, sighting);
    }
    if (!oracle_may_block(world, sighting->proven) && excuse == EXCUSE_NONE &&
        !oracle_must_wait(world))
        stop_test("seed %" PRIu64 ": blocked with no cause: %s", world->seed, err->message);
    sim->tally->blocked++;
    sim->is_blocked = true;
}

static void judge_failure(Simulation *sim, const Error *err, bool had_its_chance)
{
    const World *world = sim->world;
    bool may_wait = sim->disturbed || sim->follower.target->struck || oracle_must_wait(world);

    oracle_check(&sim->follower, !sim->follower.reader->ddl_commits, &sim->sighting);
    if ((may_wait && error_may_pass(err)) || (sim->damaged && err->kind == ERROR_DAMAGED))
        return;
    Excuse excuse = oracle_excuse(world, &sim->sighting);
    /* A rewritten link can also break the rule that it ends with its last record. */
    bool is_gap = err->kind == ERROR_GAP || err->kind == ERROR_DAMAGED;
    if ((sim->sighting.warned || (is_gap && !sim->follower.options.heal)) && excuse != EXCUSE_NONE)
        reseed(sim);
    else if (is_gap || err->kind == ERROR_REFUSED || err->kind == ERROR_DIVERGED)
        judge_block(sim, err, had_its_chance);
    else
        stop_test("seed %" PRIu64 ": %s: %s", world->seed, error_kind_name(err->kind),
                  err->message);
}

/* Returns whether the target has caught up. */
static bool judge_tick(Simulation *sim, bool ok, const Error *err, bool sees_all)
{
    Follower *f = &sim->follower;
    bool had_its_chance = sees_all && !sim->disturbed && !f->target->struck;

    world_trace(sim->world, "follower: %s", ok ? "caught up" : err->message);
    if (!ok) {
        judge_failure(sim, err, had_its_chance);
        return false;
    }
    if (had_its_chance)
        demand_proof(sim);
    if (sees_all)
        oracle_check_caught_up(f, &sim->sighting);
    sim->tally->healed += sim->is_blocked;
    sim->is_blocked = false;
    if (!sim->sighting.warned)
        return true;
    reseed(sim);
    return false;
}

/* Returns whether the target has caught up. */
static bool tick(Simulation *sim, bool calm)
{
    Follower *f = &sim->follower;
    Error err = {0};

    if (!f->replay)
        start_follower(sim);
    plan_faults(sim, calm);
    bool sees_all = world_is_delivered(sim->world), ok = run_tick(sim, &err);
    bool crashed = f->target->struck && f->target->fatal;
    restore_object(sim);
    sim->tally->ticks++;
    sim->tally->target_faults += f->target->struck;
    sim->tally->crashes += crashed;
    bool caught_up = judge_tick(sim, ok, &err, sees_all);
    if (crashed || world_chance(sim->world, 5))
        follower_stop(f);
    return caught_up;
}

/* Whether --until can name that commit exactly. docs/guarantees.md gives both exceptions. */
static bool can_be_named(const World *world, size_t moment)
{
    size_t count, before = source_last_commit(&world->source, moment - 1);
    const Episode *episodes = life_episodes(world->life, &count);

    for (const Episode *e = episodes; e < episodes + count; e++) {
        /* The first commit after a full can have the full's own position, which names the full. */
        if (e->is_full && before <= e->moment && e->moment < moment &&
            world->source.engine == SYNTH_POSTGRES)
            return false;
        /* DDL moves no position here, though it does in a real source. */
        if (e->is_full && e->moment > moment &&
            source_last_commit(&world->source, e->moment) == moment)
            return false;
    }
    for (const Episode *e = episodes; e < episodes + count; e++) {
        /* Smart compaction can leave no trace of a row that lived only inside one link. */
        if (!e->is_full && e->moment >= moment)
            return e->moment == moment || e->serial >= world->upkeep_count ||
                   !world->upkeep[e->serial].rewritten;
    }
    return false;
}

/* A random commit after that moment which the chain holds, or 0. */
static size_t draw_commit(World *world, size_t after)
{
    size_t count;
    const Episode *last = life_episodes(world->life, &count);

    last += count - 1;
    last -= last->is_full && count > 1;
    if (last->moment <= after || !engine_marks_transactions(world->source.engine) ||
        world->options.lossy_writer)
        return 0;
    size_t moment = after + 1 + world_below(world, last->moment - after);
    return world->source.history[moment].position && can_be_named(world, moment) ? moment : 0;
}

/* One run with --until that commit. Returns whether the target got there. */
static bool follow_until(Simulation *sim, size_t moment)
{
    Follower *f = &sim->follower;
    const World *world = sim->world;
    Error err = {0};

    follower_stop(f);
    sim->sighting.until = moment;
    f->options.until = (Until){UNTIL_POSITION, world->source.history[moment].position};
    world_trace(world, "operator: --until %s, moment %zu", f->options.until.text, moment);
    start_follower(sim);
    plan_faults(sim, true);
    bool ok = run_tick(sim, &err);
    world_trace(world, "follower: %s", ok ? "reached" : err.message);
    if (ok)
        oracle_check_reached(f, &sim->sighting);
    else
        oracle_check(f, !f->reader->ddl_commits, &sim->sighting);
    /* The point may have been pruned, or lie inside a link that smart compaction rewrote. */
    if (!ok && world->first_kept == 0 && !world->options.smart_compaction &&
        !oracle_may_block(world, sim->sighting.proven) && !oracle_must_wait(world) &&
        oracle_excuse(world, &sim->sighting) == EXCUSE_NONE)
        stop_test("seed %" PRIu64 ": --until: %s", world->seed, err.message);
    if (sim->sighting.seeded && !ok && sim->sighting.moment > moment)
        stop_test("seed %" PRIu64 ": the target went past --until", world->seed);
    follower_stop(f);
    f->options.until = (Until){0};
    sim->tally->untils += ok;
    return ok && !sim->sighting.warned;
}

static void stop_at_a_commit(Simulation *sim)
{
    size_t moment = draw_commit(sim->world, sim->sighting.moment);

    /* A tick that was cut short may have committed more than the oracle has seen. */
    if (moment && sim->sighting.seeded && !sim->sighting.ahead && !sim->sighting.warned &&
        sim->follower.options.reseed == RESEED_NEVER)
        follow_until(sim, moment);
}

/* The follower is away for a long time, and comes back to a store that fails one request in five.
 * A fault may cost only the request that it hit, so a single tick must do. */
static void meet_a_backlog(Simulation *sim)
{
    Store *store = memory_store_base(sim->world->memory);
    Error err = {0};

    for (size_t step = 0; step < BACKLOG_STEPS; step++)
        world_step(sim->world);
    world_settle(sim->world);
    if (!sim->follower.replay)
        start_follower(sim);
    plan_faults(sim, true);
    store->retry = (RetryPolicy){.attempts = 30, .patience_ms = INT32_MAX};
    sim->only_refuses = true;
    sim->fault_percent = 20;
    bool ok = run_tick(sim, &err);
    store->retry = (RetryPolicy){0};
    sim->only_refuses = sim->disturbed = false;
    sim->fault_percent = 0;
    sim->tally->backlogs += judge_tick(sim, ok, &err, true);
}

static void promote(Simulation *sim)
{
    Arena arena = {0};
    Promotion promotion;
    Error err = {0};

    follower_stop(&sim->follower);
    if (!promote_target(sim->follower.reader, 0, 0, &arena, &promotion, &err))
        stop_test("seed %" PRIu64 ": promote: %s", sim->world->seed, err.message);
    oracle_check_promoted(&sim->follower, &sim->sighting);
    arena_free(&arena);
}

/* A second, empty target is brought to a past commit, as `restore --until` does. */
static void restore_to_a_commit(const Simulation *first, DatabaseKind kind)
{
    World *world = first->world;
    size_t moment = draw_commit(world, 0);

    if (!moment)
        return;
    Database *database = database_new(kind);
    Simulation sim = {world, follower_of(world, database->url), .tally = first->tally};
    sim.follower.filter = first->follower.filter;
    memory_store_set_hook(world->memory, NULL, NULL);
    if (follow_until(&sim, moment)) {
        promote(&sim);
        sim.tally->restores++;
    }
    arena_free(&sim.gaps);
    follower_free(&sim.follower);
    database_drop(database);
}

static TableFilter draw_filter(World *world)
{
    static const char *const globs[] = {"t1", "x_*", "t0", "renamed*", "select"};
    Names some = {(const char **)globs + world_below(world, 2), 1};

    if (world_chance(world, 75))
        return (TableFilter){0};
    if (world_chance(world, 50))
        return (TableFilter){.exclude = some};
    some.count = 3 + world_below(world, 2);
    /* A filter is refused if it takes no table, or a child without the t0 that cascades into it. So
     * it must take t0 under any name. */
    if (world->options.migrations && some.items == globs)
        some.count = 4;
    world_trace(world, "operator: follows only %zu patterns from %s", some.count, some.items[0]);
    return (TableFilter){.include = some};
}

/* The first tick may meet a gap; the reseed that answers it must not. */
static bool catch_up_at_last(Simulation *sim)
{
    sim->is_ending = true;
    if (sim->follower.options.keeps_running)
        follower_stop(&sim->follower);
    for (int attempt = 0; attempt < 2; attempt++) {
        world_settle(sim->world);
        if (tick(sim, true))
            return true;
    }
    return false;
}

static void simulate(uint64_t seed, DatabaseKind kind, Tally *tally)
{
    bool heals = seed % 4 != 0;
    LifeOptions all = {.for_mysql = kind == DATABASE_MYSQL,
                       .schema_changes = true,
                       .rotation = true,
                       .prune = true,
                       .smart_compaction = true,
                       .migrations = true,
                       .unseen_rewrites = heals,
                       .lossy_writer = true};
    Database *database = database_new(kind);
    World *world = world_new(seed, all);
    Simulation sim = {world, follower_of(world, database->url), .tally = tally,
                      .thread = pthread_self()};
    unsigned tick_percent = 3 + (unsigned)world_below(world, 45);

    sim.follower.filter = draw_filter(world);
    sim.follower.options.heal = heals;
    /* After smart compaction, that flag accepts rows that may be stale. */
    sim.follower.options.accept_inferred =
        heals && !world->options.smart_compaction && world_chance(world, 25);
    world_trace(world, "operator: %s%s", heals ? "--heal" : "no flag",
                sim.follower.options.accept_inferred ? " --accept-inferred" : "");
    memory_store_set_etags(world->memory, world_chance(world, 70));
    memory_store_set_hook(world->memory, before_read, &sim);
    world_deliver(world, SIZE_MAX);
    for (size_t step = 0; step < WRITER_STEPS; step++) {
        if (world_chance(world, step == 0 ? 70 : tick_percent))
            tick(&sim, false);
        world_step(world);
        if (world_chance(world, 5))
            stop_at_a_commit(&sim);
    }
    if (seed % 16 == 2)
        meet_a_backlog(&sim);
    if (!catch_up_at_last(&sim) || world->options.migrations) {
        life_rotate(world->life);
        if (!catch_up_at_last(&sim))
            stop_test("seed %" PRIu64 ": a last rotation does not heal the target", seed);
        if (sim.sighting.unproven_count > 0)
            stop_test("seed %" PRIu64 ": a last rotation leaves a table unproven", seed);
    }
    if (sim.sighting.moment != world->source.history_count - 1)
        stop_test("seed %" PRIu64 ": the target ends short of the source", seed);
    promote(&sim);
    if (world_chance(world, 50))
        restore_to_a_commit(&sim, kind);
    buffer_free(&sim.spoiled);
    arena_free(&sim.gaps);
    follower_free(&sim.follower);
    world_free(world);
    database_drop(database);
}

static void target_is_always_at_a_commit(DatabaseKind kind, uint64_t first, uint64_t seeds)
{
    Tally t = {0};

    for (uint64_t seed = first; seed < first + seeds; seed++)
        simulate(seed, kind, &t);
    print_message("%" PRIu64 " seeds from %" PRIu64 ": %zu ticks, %zu commits, %zu store faults, "
                  "%zu target faults (%zu crashes), %zu rightful refusals, %zu warnings, "
                  "%zu stops at --until, %zu restores, %zu backlogs, %zu blocked ticks, "
                  "%zu healings after one\n",
                  seeds, first, t.ticks, t.commits, t.store_faults, t.target_faults, t.crashes,
                  t.refusals, t.warnings, t.untils, t.restores, t.backlogs, t.blocked, t.healed);
}

int main(void)
{
    return seeds_run(target_is_always_at_a_commit, 50);
}
