/* A week of writers against the fixed and the adaptive pace. It prints the table that is in
 * docs/pacing.md. */
#include "broker/pace.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    WEEK = 7 * 24 * HOUR,
    TICK_MS = 100,
    /* As the follower's own tests count them at a server: the token, and for each link of one
     * chunk, that chunk and one more manifest. */
    TICK_REQUESTS = 2,
    LINK_REQUESTS = 2,
};

typedef struct {
    Random random;
    int64_t link_ms; /* when its next link appears */
    uint64_t burst_left;
} Writer;

/* The time from one link to the next. */
typedef int64_t Rhythm(Writer *writer);

static int64_t about(Writer *writer, int64_t gap_ms, int64_t spread_ms)
{
    return gap_ms - spread_ms + (int64_t)random_below(&writer->random, 2 * (uint64_t)spread_ms + 1);
}

static int64_t steady(Writer *writer)
{
    return about(writer, 5 * MINUTE, SECOND);
}

static int64_t skipping(Writer *writer)
{
    int64_t gap_ms = steady(writer);

    while (random_percent(&writer->random, 25))
        gap_ms += steady(writer);
    return gap_ms;
}

static int64_t retuned(Writer *writer)
{
    static const int64_t gaps_ms[] = {5 * MINUTE, MINUTE, 4 * MINUTE, 20 * MINUTE, 3 * MINUTE};

    return about(writer, gaps_ms[(size_t)(writer->link_ms / HOUR / 12) % ARRAY_LEN(gaps_ms)],
                 SECOND);
}

static int64_t bursty(Writer *writer)
{
    if (writer->burst_left--)
        return about(writer, 20 * SECOND, 15 * SECOND);
    writer->burst_left = 10 + random_below(&writer->random, 40);
    return about(writer, 2 * HOUR, HOUR);
}

static int64_t silent(Writer *writer)
{
    (void)writer;
    return 2 * (int64_t)WEEK;
}

typedef struct {
    double requests;
    double staleness_s; /* from a link's appearance to the end of the tick that finds it */
    double worst_s;
} Outcome;

static Outcome live_a_week(Rhythm *rhythm, const PaceOptions *options, uint64_t seed)
{
    Writer writer = {.random = {seed}};
    Outcome outcome = {0};
    size_t links = 0;
    Pace pace;

    writer.link_ms = rhythm(&writer);
    pace_init(&pace, options, (Random){~seed});
    for (int64_t now_ms = 0; now_ms < WEEK;) {
        PaceTick tick = {.started_ms = now_ms, .ended_ms = now_ms + TICK_MS};
        for (; writer.link_ms <= now_ms; writer.link_ms += rhythm(&writer)) {
            double stale_s = (double)(tick.ended_ms - writer.link_ms) / SECOND;
            outcome.staleness_s += stale_s;
            outcome.worst_s = stale_s > outcome.worst_s ? stale_s : outcome.worst_s;
            tick.new_links++;
        }
        links += tick.new_links;
        outcome.requests += (double)(TICK_REQUESTS + LINK_REQUESTS * tick.new_links);
        now_ms = pace_next(&pace, &tick).due_ms;
        require(now_ms - tick.ended_ms >= pace.floor_ms);
        require(!pace.adaptive || now_ms - tick.ended_ms <= pace.ceiling_ms);
    }
    outcome.staleness_s /= (double)(links ? links : 1);
    return outcome;
}

typedef struct {
    const char *name;
    Rhythm *rhythm;
    double most_requests; /* the adaptive pace's, as a share of the fixed one's */
    double most_staleness;
} WeekCase;

static const WeekCase cases[] = {
    {"steady", steady, 0.5, 0.5}, {"skipping", skipping, 0.75, 1}, {"retuned", retuned, 1, 1},
    {"bursty", bursty, 0.75, 4},  {"silent", silent, 0.125, 1},
};

static void compares_the_paces(void **state)
{
    static const PaceOptions paces[] = {{0}, {.min_ms = 5 * SECOND, .max_ms = 5 * MINUTE}};
    const WeekCase *c = *state;
    uint64_t first = env_number("TEST_SEED", 1);
    uint64_t count = env_number("TEST_SEEDS", 20);
    Outcome means[2] = {0};

    for (uint64_t seed = first; seed < first + count; seed++) {
        Outcome week[2];
        for (size_t i = 0; i < 2; i++) {
            week[i] = live_a_week(c->rhythm, &paces[i], seed);
            means[i].requests += week[i].requests / (double)count;
            means[i].staleness_s += week[i].staleness_s / (double)count;
            means[i].worst_s += week[i].worst_s / (double)count;
        }
        if (week[1].requests > week[0].requests * c->most_requests ||
            week[1].staleness_s > week[0].staleness_s * c->most_staleness)
            stop_test("seed %llu: %.0f requests and %.1f s, against %.0f and %.1f s",
                      (unsigned long long)seed, week[1].requests, week[1].staleness_s,
                      week[0].requests, week[0].staleness_s);
    }
    for (size_t i = 0; i < 2; i++)
        print_message("| %s | %s | %.0f | %.1f s | %.0f s |\n", c->name, i ? "adaptive" : "fixed",
                      means[i].requests, means[i].staleness_s, means[i].worst_s);
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_LEN(cases)];

    TABLE_TESTS(tests, cases, compares_the_paces);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
