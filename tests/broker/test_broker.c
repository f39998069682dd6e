#include "base/log.h"
#include "replay/promote.h"
#include "tests/broker/stage.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static const char ids[] = "SELECT group_concat(id) FROM t";

static Stage *caught_up(BrokerOptions options)
{
    Stage *stage = stage_new(options);

    stage_run(stage, 0);
    assert_string_equal(stage_sql(stage, ids), "1,2");
    memory_store_reset_log(stage->memory);
    return stage;
}

static const char *target_state(const Stage *stage)
{
    Buffer text = {0};

    seen_cursor_describe(broker_seen_cursor(stage->broker), &text);
    const char *kept = env_text("%s", text.data);
    buffer_free(&text);
    return kept;
}

static void an_idle_tick_is_two_unchanged_answers(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});
    const Totals *totals = &broker_monitor(stage->broker)->totals;

    (void)state;
    stage_run(stage, 10 * MINUTE_MS);
    assert_in_range(totals->ticks[TICK_IDLE], 18, 20);
    assert_int_equal(stage_requests(stage), 2 * totals->ticks[TICK_IDLE]);
    assert_int_equal(memory_store_count(stage->memory, 304), stage_requests(stage));
    assert_int_equal(status_lag_ms(stage_status(stage), stage->clock.now_ms), 0);
    stage_free(stage);
}

static void a_new_link_waits_for_the_tick_or_a_wake_up(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    synth_run(stage->writer, "insert t id=3; link");
    stage_run(stage, 29 * SECOND_MS);
    assert_int_equal(stage_requests(stage), 0);
    stage_run(stage, 5 * SECOND_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2,3");

    synth_run(stage->writer, "insert t id=4; link");
    broker_wake(stage->broker);
    stage_run(stage, 0);
    assert_string_equal(stage_sql(stage, ids), "1,2,3,4");
    stage_free(stage);
}

static void a_flood_of_wake_ups_is_bounded(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    for (int i = 0; i < 2000; i++) {
        broker_wake(stage->broker);
        stage_run(stage, 5);
    }
    assert_in_range(stage_requests(stage), 2, 2 * 21);
    stage_free(stage);
}

static void retry_after_outranks_a_wake_up(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    stage->parts.store->hold_until_ms = stage->clock.now_ms + 2 * MINUTE_MS;
    broker_wake(stage->broker);
    stage_run(stage, 2 * MINUTE_MS - 1);
    assert_int_equal(stage_requests(stage), 0);
    stage_run(stage, 1);
    assert_int_equal(stage_requests(stage), 2);
    stage_free(stage);
}

static void a_store_outage_is_retried_and_never_called_caught_up(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});
    Monitor *monitor = broker_monitor(stage->broker);
    Buffer why_not = {0};

    (void)state;
    stage->store_fault = ERROR_TRANSIENT;
    stage_run(stage, 20 * MINUTE_MS);
    assert_int_equal(broker_state(stage->broker), BROKER_STORE_DOWN);
    assert_int_equal(stage_state(stage), STATE_BEHIND);
    assert_int_equal(status_lag_ms(stage_status(stage), stage->clock.now_ms), -1);
    assert_false(monitor_is_ready(monitor, &why_not));
    assert_contains(why_not.data, "the store is down");
    assert_true(monitor_is_alive(monitor));
    assert_in_range(monitor->totals.errors[ERROR_TRANSIENT], 3, 150);

    stage->store_fault = ERROR_NONE;
    synth_run(stage->writer, "insert t id=3; link");
    stage_run(stage, 10 * MINUTE_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2,3");
    assert_int_equal(stage_state(stage), STATE_CAUGHT_UP);
    assert_true(monitor_is_ready(monitor, &why_not));
    buffer_free(&why_not);
    stage_free(stage);
}

static void lag_grows_while_the_target_is_down(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    stage_set_target_down(stage, true);
    stage_run(stage, SECOND_MS);
    assert_contains(stage_status(stage)->fault.message, "the target is down");
    synth_run(stage->writer, "insert t id=3; link");
    stage_run(stage, 5 * MINUTE_MS);
    assert_int_equal(stage_status(stage)->pending_links, 1);
    assert_int_equal(status_lag_ms(stage_status(stage), stage->clock.now_ms), 5 * MINUTE_MS);
    assert_in_range(stage_requests(stage), 18, 24);

    stage_set_target_down(stage, false);
    stage_run(stage, SECOND_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2,3");
    assert_int_equal(stage_status(stage)->fault.kind, ERROR_NONE);
    stage_free(stage);
}

static void a_second_follower_waits_and_takes_over(void **state)
{
    Stage *stage = stage_new((BrokerOptions){.pace.interval_ms = HOUR_MS});
    Target *first = stage_other_target(stage);
    Error err;

    (void)state;
    require_ok(first->ops->connect(first, &err) && first->ops->lock(first, &err), err);
    stage_run(stage, 0);
    memory_store_reset_log(stage->memory);
    stage_run(stage, 10 * SECOND_MS);
    assert_int_equal(stage_status(stage)->fault.kind, ERROR_BUSY);
    assert_int_equal(stage_requests(stage), 0);

    target_close(first);
    stage_run(stage, SECOND_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2");
    stage_free(stage);
}

static void promotion_ends_the_follower_between_ticks(void **state)
{
    Stage *stage = caught_up((BrokerOptions){.pace.interval_ms = HOUR_MS});
    Target *other = stage_other_target(stage);
    Promotion promotion;
    Arena arena = {0};
    Error err;

    (void)state;
    require_ok(promote_target(other, 0, 0, &arena, &promotion, &err), err);
    assert_true(promotion.follower_lingers);
    stage->store_fault = ERROR_TRANSIENT;
    assert_false(stage_try(stage, SECOND_MS, &err));
    assert_int_equal(err.kind, ERROR_REFUSED);
    assert_contains(err.message, "promoted");
    arena_free(&arena);
    target_close(other);
    stage_free(stage);
}

static void a_delayed_link_lands_on_time_at_no_request_for_the_token(void **state)
{
    Stage *stage = stage_new(
        (BrokerOptions){.replay.apply_delay_ms = 10 * MINUTE_MS, .pace.interval_ms = HOUR_MS});

    (void)state;
    stage_run(stage, 9 * MINUTE_MS);
    assert_string_equal(stage_sql(stage, ids), "1");
    assert_int_equal(stage_state(stage), STATE_DELAYED);
    memory_store_reset_log(stage->memory);
    stage_run(stage, MINUTE_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2");
    assert_int_equal(memory_store_count(stage->memory, 304), 0);
    stage_free(stage);
}

static void until_ends_a_running_follower(void **state)
{
    Stage *stage = caught_up((BrokerOptions){.replay.until = {UNTIL_POSITION, "0/1000200", 0}});

    (void)state;
    assert_int_equal(broker_state(stage->broker), BROKER_FOLLOWING);
    synth_run(stage->writer, "insert t id=3; insert t id=4; link");
    stage_run(stage, MINUTE_MS);
    assert_int_equal(broker_state(stage->broker), BROKER_DONE);
    assert_string_equal(stage_sql(stage, ids), "1,2,3");
    stage_free(stage);
}

static void a_catalog_that_goes_back_is_reported_until_it_returns(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});
    Buffer older = {0};

    (void)state;
    memory_store_peek(stage->memory, "lineage.json", &older);
    synth_run(stage->writer, "insert t id=3; link");
    stage_run(stage, MINUTE_MS);
    memory_store_put(stage->memory, "lineage.json", buffer_slice(&older));
    stage_run(stage, MINUTE_MS);
    assert_int_not_equal(stage_state(stage), STATE_CAUGHT_UP);
    assert_contains(stage_status(stage)->fault.message, "ends before");

    synth_run(stage->writer, "insert t id=4; link");
    stage_run(stage, 10 * MINUTE_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2,3,4");
    buffer_free(&older);
    stage_free(stage);
}

static void a_target_put_back_is_noticed_before_the_next_tick(void **state)
{
    Stage *stage = caught_up((BrokerOptions){.pace.interval_ms = HOUR_MS});

    (void)state;
    stage_sql(stage, env_text(".backup %s.old", stage->path));
    synth_run(stage->writer, "insert t id=3; link");
    broker_wake(stage->broker);
    stage_run(stage, SECOND_MS);
    stage_sql(stage, env_text(".restore %s.old", stage->path));
    assert_string_equal(stage_sql(stage, ids), "1,2");
    stage_run(stage, SECOND_MS);
    assert_string_equal(stage_sql(stage, ids), "1,2,3");
    stage_free(stage);
}

static void drift_ends_it_and_stays_in_the_cursor(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});
    ReplayOutcome outcome;
    Error err;

    (void)state;
    stage_sql(stage, "DELETE FROM t WHERE id = 2");
    synth_run(stage->writer, "update t id=2 -> v=c; link");
    assert_false(stage_try(stage, MINUTE_MS, &err));
    assert_int_equal(err.kind, ERROR_DIVERGED);
    assert_contains(broker_seen_cursor(stage->broker)->cursor.health.diverged, "id=2");
    assert_contains(target_state(stage), "stands at");
    assert_contains(target_state(stage), "(0/1000100)");

    stage_sql(stage, "INSERT INTO t VALUES (2, 'b')");
    require_ok(broker_tick(stage->broker, &outcome, &err), err);
    assert_string_equal(broker_seen_cursor(stage->broker)->cursor.health.diverged, "");
    stage_free(stage);
}

static void a_fault_before_any_commit_leaves_the_target_unchanged(void **state)
{
    Stage *stage = stage_new((BrokerOptions){0});
    Error err;

    (void)state;
    stage->store_fault = ERROR_DAMAGED;
    assert_false(stage_try(stage, HOUR_MS, &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_string_equal(target_state(stage), "the target is unchanged");
    stage_free(stage);
}

static void status_tells_idle_behind_and_stuck_apart(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});
    const Status *status = stage_status(stage);

    (void)state;
    stage_run(stage, 20 * MINUTE_MS);
    assert_int_equal(stage_state(stage), STATE_CAUGHT_UP);
    assert_false(status_is_stuck(status, stage->clock.now_ms));

    synth_run(stage->writer, "insert t id=3; link");
    memory_store_delete(stage->memory, synth_chunk_key(stage->writer, 2, 0));
    stage_run(stage, MINUTE_MS);
    assert_int_equal(stage_state(stage), STATE_BEHIND);
    assert_false(status_is_stuck(status, stage->clock.now_ms));
    stage_run(stage, 10 * MINUTE_MS);
    assert_true(status_is_stuck(status, stage->clock.now_ms));
    assert_contains(status->fault.message, "missing");
    stage_free(stage);
}

static void a_loop_that_stops_turning_is_not_alive(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    stage->clock.now_ms += 3 * MINUTE_MS;
    assert_false(monitor_is_alive(broker_monitor(stage->broker)));
    stage_run(stage, 0);
    assert_true(monitor_is_alive(broker_monitor(stage->broker)));
    stage_free(stage);
}

static void assert_overdue(Stage *stage, bool overdue)
{
    Monitor *monitor = broker_monitor(stage->broker);
    json_t *status = monitor_status_json(monitor);
    Buffer why_not = {0};

    assert_int_equal(json_is_null(json_object_get(status, "lag_seconds")), overdue);
    assert_int_equal(monitor_is_ready(monitor, &why_not), !overdue);
    assert_contains(buffer_text(&why_not), overdue ? "a tick is overdue" : "");
    buffer_free(&why_not);
    json_decref(status);
}

static void a_tick_that_does_not_begin_is_overdue(void **state)
{
    Stage *stage = caught_up((BrokerOptions){0});

    (void)state;
    stage->clock.now_ms += 34 * SECOND_MS;
    assert_overdue(stage, false);
    stage->clock.now_ms += 5 * SECOND_MS;
    assert_overdue(stage, true);
    stage_run(stage, 0);
    assert_overdue(stage, false);
    stage_free(stage);
}

static bool hang(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Stage *stage = context;

    (void)read, (void)err;
    stage->clock.now_ms += 10 * SECOND_MS;
    assert_overdue(stage, false);
    stage->clock.now_ms += 1;
    assert_overdue(stage, true);
    memory_store_set_hook(memory, NULL, NULL);
    return true;
}

static void a_tick_that_hangs_is_overdue(void **state)
{
    Stage *stage = caught_up((BrokerOptions){.pace.interval_ms = 10 * SECOND_MS});

    (void)state;
    memory_store_set_hook(stage->memory, hang, stage);
    stage_run(stage, 12 * SECOND_MS);
    assert_true(stage_requests(stage) >= 2);
    assert_overdue(stage, false);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_tick_is_two_unchanged_answers),
        cmocka_unit_test(a_new_link_waits_for_the_tick_or_a_wake_up),
        cmocka_unit_test(a_flood_of_wake_ups_is_bounded),
        cmocka_unit_test(retry_after_outranks_a_wake_up),
        cmocka_unit_test(a_store_outage_is_retried_and_never_called_caught_up),
        cmocka_unit_test(lag_grows_while_the_target_is_down),
        cmocka_unit_test(a_second_follower_waits_and_takes_over),
        cmocka_unit_test(promotion_ends_the_follower_between_ticks),
        cmocka_unit_test(a_delayed_link_lands_on_time_at_no_request_for_the_token),
        cmocka_unit_test(until_ends_a_running_follower),
        cmocka_unit_test(a_catalog_that_goes_back_is_reported_until_it_returns),
        cmocka_unit_test(a_target_put_back_is_noticed_before_the_next_tick),
        cmocka_unit_test(drift_ends_it_and_stays_in_the_cursor),
        cmocka_unit_test(a_fault_before_any_commit_leaves_the_target_unchanged),
        cmocka_unit_test(status_tells_idle_behind_and_stuck_apart),
        cmocka_unit_test(a_loop_that_stops_turning_is_not_alive),
        cmocka_unit_test(a_tick_that_does_not_begin_is_overdue),
        cmocka_unit_test(a_tick_that_hangs_is_overdue),
    };

    log_configure(LOG_SILENT, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
