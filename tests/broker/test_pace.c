#include "broker/pace.h"
#include "tests/support/unit.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, START_MS = 1000000 };

typedef struct {
    Pace pace;
    int64_t now_ms;
    PacePlan plan;
} Follower;

static Follower follower_new(PaceOptions options, uint64_t seed)
{
    Follower follower = {.now_ms = START_MS};

    pace_init(&follower.pace, &options, (Random){seed});
    return follower;
}

/* Runs a tick that takes no time, moves on to the next, and returns the wait between them. */
static int64_t tick(Follower *follower, PaceTick saw)
{
    saw.started_ms = saw.ended_ms = follower->now_ms;
    follower->plan = pace_next(&follower->pace, &saw);
    follower->now_ms = follower->plan.due_ms;
    return follower->now_ms - saw.ended_ms;
}

static void a_fixed_pace_is_never_early_and_at_most_a_tenth_late(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Follower follower = follower_new((PaceOptions){0}, seed);
        for (size_t i = 0; i < 50; i++)
            assert_in_range(tick(&follower, (PaceTick){.new_links = i % 2}), 30000, 33000);
    }
}

static void followers_that_start_together_spread_over_the_interval(void **state)
{
    size_t tenths[10] = {0};

    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        Follower follower = follower_new((PaceOptions){0}, seed);
        while (follower.now_ms < START_MS + 15 * MINUTE)
            tick(&follower, (PaceTick){0});
        tenths[follower.now_ms % 30000 / 3000]++;
    }
    for (size_t i = 0; i < ARRAY_LEN(tenths); i++)
        assert_in_range(tenths[i], 50, 170);
}

static void it_tightens_after_news_and_relaxes_while_quiet(void **state)
{
    Follower follower = follower_new((PaceOptions){.min_ms = SECOND, .max_ms = MINUTE}, 1);
    int64_t wait_ms = 0;

    (void)state;
    for (size_t i = 0; i < 40; i++) {
        int64_t before_ms = wait_ms;
        wait_ms = tick(&follower, (PaceTick){0});
        assert_in_range(wait_ms, before_ms * 9 / 10, MINUTE);
    }
    assert_in_range(wait_ms, 54 * SECOND, MINUTE);
    assert_in_range(tick(&follower, (PaceTick){.new_links = 1}), SECOND, 1100);
}

static void one_bound_takes_the_interval_for_the_other(void **state)
{
    static const struct {
        PaceOptions options;
        int64_t floor_ms;
        int64_t ceiling_ms;
    } cases[] = {
        {{.min_ms = SECOND}, SECOND, 30 * SECOND},
        {{.min_ms = MINUTE}, MINUTE, MINUTE},
        {{.max_ms = MINUTE}, 30 * SECOND, MINUTE},
        {{.max_ms = SECOND}, SECOND, SECOND},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        Follower follower = follower_new(cases[i].options, i);
        for (size_t n = 0; n < 100; n++)
            assert_in_range(tick(&follower, (PaceTick){.new_links = n % 30 == 0}),
                            cases[i].floor_ms, cases[i].ceiling_ms);
    }
}

static void a_fresh_token_is_not_read_again(void **state)
{
    Follower fixed = follower_new((PaceOptions){0}, 1);
    Follower adaptive = follower_new((PaceOptions){.min_ms = SECOND, .max_ms = MINUTE}, 1);

    (void)state;
    assert_in_range(tick(&fixed, (PaceTick){.fresh_ms = SECOND}), 30000, 33000);
    assert_in_range(tick(&fixed, (PaceTick){.fresh_ms = 2 * MINUTE}), 120000, 123000);
    assert_false(fixed.plan.warn_capped);
    assert_int_equal(tick(&fixed, (PaceTick){.fresh_ms = 600 * MINUTE}), 5 * MINUTE);
    assert_true(fixed.plan.warn_capped);
    tick(&fixed, (PaceTick){.fresh_ms = 600 * MINUTE});
    assert_false(fixed.plan.warn_capped);
    assert_int_equal(tick(&adaptive, (PaceTick){.fresh_ms = 2 * MINUTE}), MINUTE);
}

static void backoff_doubles_with_full_jitter_until_progress(void **state)
{
    int64_t longest_ms[12] = {0};
    int64_t shortest_ms = INT64_MAX;

    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Follower follower = follower_new((PaceOptions){0}, seed);
        int64_t wait_ms = 0;
        for (size_t i = 0; i < ARRAY_LEN(longest_ms); i++) {
            wait_ms = tick(&follower, (PaceTick){.failed = true});
            longest_ms[i] = wait_ms > longest_ms[i] ? wait_ms : longest_ms[i];
        }
        shortest_ms = wait_ms < shortest_ms ? wait_ms : shortest_ms;
        for (size_t i = 0; i < 100; i++)
            assert_in_range(tick(&follower, (PaceTick){.failed = true}), 100, MINUTE);
        assert_in_range(tick(&follower, (PaceTick){.failed = true, .progressed = true}), 100, 1000);
    }
    for (size_t i = 0; i < ARRAY_LEN(longest_ms); i++) {
        int64_t step_ms = i < 6 ? SECOND << i : MINUTE;
        assert_in_range(longest_ms[i], step_ms * 9 / 10, step_ms);
    }
    assert_in_range(shortest_ms, 100, 3 * SECOND);
}

static void retry_after_outranks_the_ceiling_and_a_wake_up(void **state)
{
    Follower follower = follower_new((PaceOptions){.min_ms = SECOND, .max_ms = 2 * SECOND}, 1);
    PaceTick held = {.failed = true, .hold_until_ms = START_MS + MINUTE};

    (void)state;
    assert_in_range(tick(&follower, held), MINUTE, 66 * SECOND);
    assert_int_equal(pace_wake(&follower.pace, START_MS + 1), START_MS + MINUTE);
}

static void a_wake_up_means_now_but_a_flood_is_bounded(void **state)
{
    Follower follower = follower_new((PaceOptions){0}, 1);
    size_t ticks = 0;

    (void)state;
    tick(&follower, (PaceTick){.fresh_ms = MINUTE});
    assert_int_equal(pace_wake(&follower.pace, START_MS), START_MS);
    for (int64_t now_ms = START_MS; now_ms < START_MS + MINUTE; now_ms++) {
        if (pace_wake(&follower.pace, now_ms) > now_ms)
            continue;
        follower.now_ms = now_ms;
        tick(&follower, (PaceTick){0});
        ticks++;
    }
    assert_in_range(ticks, 60, 70);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fixed_pace_is_never_early_and_at_most_a_tenth_late),
        cmocka_unit_test(followers_that_start_together_spread_over_the_interval),
        cmocka_unit_test(it_tightens_after_news_and_relaxes_while_quiet),
        cmocka_unit_test(one_bound_takes_the_interval_for_the_other),
        cmocka_unit_test(a_fresh_token_is_not_read_again),
        cmocka_unit_test(backoff_doubles_with_full_jitter_until_progress),
        cmocka_unit_test(retry_after_outranks_the_ceiling_and_a_wake_up),
        cmocka_unit_test(a_wake_up_means_now_but_a_flood_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
