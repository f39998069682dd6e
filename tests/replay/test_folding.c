/* Two followers of one seeded chain, one of which folds: they must commit the same tables, and
 * refuse at the same link once the source has drifted from them. */
#include <inttypes.h>

#include "base/text.h"
#include "replay/names.h"
#include "tests/support/follower.h"
#include "tests/support/seeds.h"
#include "tests/support/unit.h"

#define WRITER_STEPS 60

typedef struct {
    Error err; /* of no kind if it caught up */
    Observation seen;
    Claim claim;
} Result;

static Arena accepted_ids; /* for one seed */

static Result catch_up(Follower *follower)
{
    Result result = {0};

    for (;;) {
        static const char flag[] = "--accept-gap ";
        Names *accepted = &follower->options.accept_gaps;

        if (follower_tick(follower, &result.err))
            result.err = (Error){0};
        if (!strstr(result.err.message, "ends inside a transaction"))
            break;
        /* This writer stops only between two events, so it loses no row of what it cuts. */
        const char *id =
            arena_strndup(&accepted_ids, strstr(result.err.hint, flag) + strlen(flag), 16);
        require(!names_contain(*accepted, id));
        *accepted = names_with(*accepted, id, &accepted_ids);
        follower_stop(follower);
        follower_start(follower);
    }
    result.seen = follower_observe(follower, OBSERVE_ROWS);
    result.claim = follower_claim(follower, &result.seen.arena);
    return result;
}

static void require_same(const World *world, const Result *a, const Result *b)
{
    const char *link_a = a->claim.link_id, *link_b = b->claim.link_id;

    if (a->err.kind != b->err.kind || !text_equal(link_a, link_b) ||
        !text_equal(buffer_text(&a->seen.rows), buffer_text(&b->seen.rows)))
        stop_test("seed %" PRIu64 ": they differ\n  folded, at %s: %s\n  ordered, at %s: %s",
                  world->seed, link_a, a->err.message, link_b, b->err.message);
}

/* The one way in which they may part: a unique value that a row holds only in passing meets a
 * drifted row's. Folding never writes that value, so it goes on. */
static bool met_in_passing(const Source *source, const Result *folded, const Result *ordered)
{
    const char *message = ordered->err.message;
    bool is_conflict = strstr(message, "breaks a constraint");

    /* Where rows are found by another index, the primary key is one more unique value. */
    for (size_t i = 0; i < source->table_count; i++)
        is_conflict |= source->tables[i]->identity && strstr(message, "finds a row already there");
    return ordered->err.kind == ERROR_DIVERGED && is_conflict &&
           position_compare(folded->claim.commit, ordered->claim.commit) == ORDER_AFTER;
}

/* Returns whether a follower refused. */
static bool compare(Follower *folded, Follower *ordered, bool drifted)
{
    World *world = folded->world;

    world_deliver(world, SIZE_MAX);
    Result a = catch_up(folded), b = catch_up(ordered);
    if (b.err.kind != ERROR_NONE && !drifted)
        stop_test("seed %" PRIu64 ": %s", world->seed, b.err.message);
    if (!met_in_passing(&world->source, &a, &b))
        require_same(world, &a, &b);
    observation_free(&a.seen);
    observation_free(&b.seen);
    return b.err.kind != ERROR_NONE;
}

static bool run_seed(uint64_t seed, DatabaseKind kind)
{
    Database *first = database_new(kind), *second = database_new(kind);
    World *world =
        world_new(seed, (LifeOptions){.for_mysql = kind == DATABASE_MYSQL, .schema_changes = true});
    Follower folded = follower_of(world, first->url), ordered = follower_of(world, second->url);
    size_t drift_at = world_below(world, WRITER_STEPS * 5 / 4);

    folded.options.memory_bytes = world_chance(world, 30) ? 32768 : 0;
    ordered.options.in_source_order = true;
    follower_start(&folded);
    follower_start(&ordered);
    bool refused = compare(&folded, &ordered, false);
    for (size_t step = 0; step < WRITER_STEPS && !refused; step++) {
        if (step == drift_at)
            life_drift(world->life);
        world_step(world);
        if (step == WRITER_STEPS - 1)
            world_settle(world);
        if (step == WRITER_STEPS - 1 || world_chance(world, 8))
            refused = compare(&folded, &ordered, step >= drift_at);
    }
    follower_free(&folded);
    follower_free(&ordered);
    arena_free(&accepted_ids);
    world_free(world);
    database_drop(first);
    database_drop(second);
    return refused;
}

static void folding_changes_no_table_and_no_refusal(DatabaseKind kind, uint64_t first,
                                                    uint64_t seeds)
{
    uint64_t refusals = 0;

    for (uint64_t seed = first; seed < first + seeds; seed++)
        refusals += run_seed(seed, kind);
    print_message("%" PRIu64 " seeds from %" PRIu64 ": %" PRIu64 " ended in a refusal\n", seeds,
                  first, refusals);
    if (seeds >= 100)
        assert_in_range(refusals, 1, seeds - 1);
}

int main(void)
{
    return seeds_run(folding_changes_no_table_and_no_refusal, 150);
}
