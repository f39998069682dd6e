#include "broker/pace.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

enum {
    DEFAULT_INTERVAL_MS = 30 * 1000,
    DEFAULT_FRESH_CAP_MS = 5 * 60 * 1000,
    FIRST_BACKOFF_MS = 1000,
    LONGEST_BACKOFF_MS = 60 * 1000,
    WAKE_COST_MS = 1000,
    WAKE_BURST = 10,
    /* Up to 10% in all. Most of it is drawn once, so followers that start together drift apart
     * steadily; fresh draws alone would cancel out and keep them bunched for hours. */
    OWN_JITTER = 700,
    TICK_JITTER = 300,
    JITTER_SCALE = 10000,
    BACKOFF_FLOORS = 32, /* a fast pace backs off to this many floors, if under the longest */
    MOST_DOUBLINGS = 30,
    LEAST_GAPS = 3,
    MOST_SKIPPED_PERIODS = 4,
};

/* Functions, since MIN and MAX would draw a random argument twice. */
static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t draw(Pace *pace, int64_t highest)
{
    return (int64_t)random_below(&pace->random, (uint64_t)highest + 1);
}

/* Only ever added, so that no tick comes early. */
static int64_t jitter(Pace *pace, int64_t wait_ms)
{
    double share = (double)(pace->own_jitter + draw(pace, TICK_JITTER)) / JITTER_SCALE;

    return (int64_t)((double)wait_ms * share);
}

void pace_init(Pace *pace, const PaceOptions *options, Random random)
{
    int64_t interval_ms = options->interval_ms ? options->interval_ms : DEFAULT_INTERVAL_MS;

    *pace = (Pace){.adaptive = options->min_ms || options->max_ms, .random = random};
    pace->ceiling_ms = most(options->max_ms ? options->max_ms : interval_ms, options->min_ms);
    pace->floor_ms = options->min_ms ? options->min_ms : least(interval_ms, pace->ceiling_ms);
    pace->fresh_cap_ms = options->max_ms ? pace->ceiling_ms : DEFAULT_FRESH_CAP_MS;
    pace->own_jitter = draw(pace, OWN_JITTER);
}

/* The mean of the gaps near guess_ms, or 0 if that is no cadence. It takes three such gaps, and two
 * thirds of all gaps near it or a multiple: a writer skips a window in which nothing changed. */
static int64_t try_period(const Cadence *cadence, int64_t guess_ms)
{
    int64_t slack_ms = guess_ms / 4;
    int64_t sum_ms = 0;
    size_t single = 0;
    size_t fitting = 0;

    for (size_t i = 0; guess_ms > 0 && i < cadence->gap_count; i++) {
        int64_t gap_ms = cadence->gaps_ms[i];
        int64_t periods = most((gap_ms + guess_ms / 2) / guess_ms, 1);
        if (periods > MOST_SKIPPED_PERIODS || llabs(gap_ms - periods * guess_ms) > slack_ms)
            continue;
        fitting++;
        if (periods == 1) {
            single++;
            sum_ms += gap_ms;
        }
    }
    if (single < LEAST_GAPS || fitting * 3 < cadence->gap_count * 2)
        return 0;
    return sum_ms / (int64_t)single;
}

/* The shortest period that explains the gaps, or 0. */
static int64_t find_period(const Cadence *cadence)
{
    int64_t best_ms = 0;

    for (size_t i = 0; i < cadence->gap_count; i++) {
        int64_t period_ms = try_period(cadence, cadence->gaps_ms[i]);
        /* Of guesses at the same period, the newest stands. */
        if (period_ms && (!best_ms || period_ms < best_ms * 2 / 3))
            best_ms = period_ms;
    }
    return best_ms;
}

static void add_gap(Cadence *cadence, int64_t gap_ms)
{
    memmove(cadence->gaps_ms + 1, cadence->gaps_ms, sizeof cadence->gaps_ms - sizeof gap_ms);
    cadence->gaps_ms[0] = gap_ms;
    if (cadence->gap_count < ARRAY_LEN(cadence->gaps_ms))
        cadence->gap_count++;
    cadence->period_ms = find_period(cadence);
}

/* A link appeared between the last look and this one. */
static void note_link(Pace *pace, int64_t now_ms)
{
    Cadence *cadence = &pace->cadence;
    int64_t expected_ms = cadence->link_ms + cadence->period_ms - cadence->lead_ms;
    bool at_first_look = cadence->period_ms && pace->looked_ms < expected_ms;

    /* A link that is there at the first look may have waited long. Look sooner each time until
     * one look misses, which pins the writer's phase again. */
    cadence->lead_ms = at_first_look ? most(cadence->lead_ms * 2, pace->floor_ms / 4 + 1) : 0;
    cadence->lead_ms = least(cadence->lead_ms, cadence->period_ms / 2);
    if (cadence->has_link)
        add_gap(cadence, now_ms - cadence->link_ms);
    cadence->has_link = true;
    cadence->link_ms = now_ms;
}

static void observe(Pace *pace, const PaceTick *tick)
{
    if (tick->new_links || !pace->has_looked)
        pace->news_ms = tick->started_ms;
    /* A backlog says nothing of when its links came, except that our rhythm was too slow. */
    if (tick->new_links > 1)
        pace->cadence = (Cadence){0};
    else if (tick->new_links == 1 && pace->has_looked)
        note_link(pace, tick->started_ms);
    pace->has_looked = true;
    pace->looked_ms = tick->started_ms;
}

/* Before the ceiling and the floor are applied. */
static int64_t adaptive_wait(const Pace *pace, const PaceTick *tick)
{
    const Cadence *cadence = &pace->cadence;
    int64_t period_ms = cadence->period_ms;
    int64_t expected_ms = cadence->link_ms + period_ms - cadence->lead_ms;
    int64_t overdue_ms = tick->started_ms - expected_ms;

    if (!period_ms || overdue_ms > MOST_SKIPPED_PERIODS * period_ms)
        return (tick->ended_ms - pace->news_ms) / 3;
    if (overdue_ms < 0)
        return expected_ms - tick->ended_ms;
    /* It is late, or it skipped a window and keeps its rhythm. */
    int64_t late_ms = overdue_ms % period_ms;
    return least(overdue_ms < period_ms ? late_ms / 2 : late_ms, period_ms - late_ms);
}

static int64_t regular_wait(Pace *pace, const PaceTick *tick)
{
    if (!pace->adaptive)
        return pace->floor_ms + jitter(pace, pace->floor_ms);
    int64_t wait_ms = most(adaptive_wait(pace, tick), pace->floor_ms);
    /* A tenth of a long wait for an expected link would undo the prediction. */
    wait_ms += jitter(pace, pace->cadence.period_ms ? pace->floor_ms : wait_ms);
    if (wait_ms <= pace->ceiling_ms)
        return wait_ms;
    return most(pace->ceiling_ms - jitter(pace, pace->ceiling_ms), pace->floor_ms);
}

/* Full jitter, but for a tenth of the first step, which keeps a failing loop from spinning. */
static int64_t backoff_wait(Pace *pace)
{
    int64_t first_ms = least(pace->floor_ms, FIRST_BACKOFF_MS);
    int64_t cap_ms =
        most(pace->ceiling_ms, least(BACKOFF_FLOORS * pace->floor_ms, LONGEST_BACKOFF_MS));
    int64_t step_ms = least(first_ms << least(pace->failures, MOST_DOUBLINGS), cap_ms);

    pace->failures++;
    return most(draw(pace, step_ms), first_ms / 10 + 1);
}

static int64_t fresh_wait(Pace *pace, const PaceTick *tick, PacePlan *plan)
{
    bool capped = tick->fresh_ms > pace->fresh_cap_ms;

    plan->warn_capped = capped && !pace->capped;
    pace->capped = capped;
    if (tick->fresh_ms <= 0)
        return 0;
    /* Every follower behind one cache sees the same expiry. */
    int64_t spread_ms = jitter(pace, least(tick->fresh_ms, pace->floor_ms));
    return least(tick->fresh_ms + spread_ms, pace->fresh_cap_ms);
}

PacePlan pace_next(Pace *pace, const PaceTick *tick)
{
    PacePlan plan = {.fresh_cap_ms = pace->fresh_cap_ms};
    int64_t held_ms = tick->hold_until_ms ? tick->hold_until_ms - tick->ended_ms : 0;
    int64_t wait_ms;

    pace->wake_pending = false;
    pace->hold_until_ms = tick->hold_until_ms;
    if (!tick->failed || tick->progressed)
        pace->failures = 0;
    if (tick->failed) {
        wait_ms = backoff_wait(pace);
    } else {
        observe(pace, tick);
        wait_ms = regular_wait(pace, tick);
        wait_ms = most(wait_ms, fresh_wait(pace, tick, &plan));
    }
    if (held_ms > 0)
        wait_ms = most(wait_ms, held_ms + jitter(pace, least(held_ms, LONGEST_BACKOFF_MS)));
    plan.due_ms = tick->ended_ms + wait_ms;
    return plan;
}

int64_t pace_wake(Pace *pace, int64_t now_ms)
{
    if (!pace->wake_pending) {
        /* Each wake-up runs up a debt that time pays off. */
        int64_t allowed_ms = pace->wake_debt_ms - (int64_t)(WAKE_BURST - 1) * WAKE_COST_MS;
        pace->woken_ms = most(most(now_ms, allowed_ms), pace->hold_until_ms);
        pace->wake_debt_ms = most(pace->wake_debt_ms, pace->woken_ms) + WAKE_COST_MS;
        pace->wake_pending = true;
    }
    return pace->woken_ms;
}
