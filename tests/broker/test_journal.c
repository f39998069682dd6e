#include <fcntl.h>
#include <unistd.h>

#include "broker/progress.h"
#include "tests/broker/stage.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* What the broker logs in that time. */
static const char *logged(Stage *stage, int64_t duration_ms)
{
    const char *path = env_text("%s/log", env_temp_dir());
    int saved = dup(STDERR_FILENO), file = open(path, O_WRONLY | O_CREAT, 0600);
    Buffer text = {0};
    Error err;

    require(saved >= 0 && file >= 0);
    dup2(file, STDERR_FILENO);
    bool ok = stage_try(stage, duration_ms, &err);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(file);
    require_ok(ok, err);
    env_read_file(path, &text);
    const char *kept = env_text("%s", buffer_text(&text));
    buffer_free(&text);
    return kept;
}

static void work_is_logged_and_idle_ticks_are_not(void **state)
{
    Stage *stage = stage_new((BrokerOptions){0});

    (void)state;
    assert_string_equal(logged(stage, 0),
                        env_text("seeded 1 table, 1 row from full %.8s in 0.0s\n"
                                 "applied %.8s: 1 transaction, 1 row, at 0/1000100\n"
                                 "caught up; checking every 30s\n",
                                 synth_link_at(stage->writer, 0).id,
                                 synth_link_at(stage->writer, 1).id));
    assert_string_equal(logged(stage, 5 * MINUTE_MS), "");

    const char *id = synth_run(stage->writer, "insert t id=3; delete t id=1; link");
    assert_string_equal(logged(stage, MINUTE_MS),
                        env_text("applied %.8s: 2 transactions, 2 rows, at 0/1000300\n", id));
    stage_free(stage);
}

static void a_lasting_fault_does_not_flood_the_log(void **state)
{
    Stage *stage = stage_new((BrokerOptions){.pace = {.min_ms = SECOND_MS, .max_ms = MINUTE_MS}});
    size_t warnings = 0;

    (void)state;
    assert_contains(logged(stage, 0), "checking every 1s to 1m");
    stage_set_target_down(stage, true);
    const char *log = logged(stage, HOUR_MS);
    for (const char *at = log; (at = strstr(at, "warning: the target is down")); at++)
        warnings++;
    assert_in_range(warnings, 4, 10);
    assert_contains(log, "will retry; failing for ");

    stage_set_target_down(stage, false);
    assert_contains(logged(stage, 2 * SECOND_MS), "recovered after ");
    stage_free(stage);
}

static void progress_gives_the_rate_and_the_time_left(void **state)
{
    ManualClock clock;
    Progress progress = {.clock = &clock.clock, .unit = "rows"};
    Buffer line = {0};

    (void)state;
    manual_clock_init(&clock, HOUR_MS);
    progress_describe(&progress, "orders", 990000, 4000000, &line);
    assert_string_equal(line.data, "orders 990k/4.0M rows");
    clock.now_ms += SECOND_MS;
    buffer_truncate(&line, 0);
    progress_describe(&progress, "orders", 1200000, 4000000, &line);
    assert_string_equal(line.data, "orders 1.2M/4.0M rows, 210k/s, 14s left");
    buffer_truncate(&line, 0);
    progress_describe(&progress, "lines", 7, 0, &line);
    assert_string_equal(line.data, "lines 7 rows");
    buffer_free(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_is_logged_and_idle_ticks_are_not),
        cmocka_unit_test(a_lasting_fault_does_not_flood_the_log),
        cmocka_unit_test(progress_gives_the_rate_and_the_time_left),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
