#include "base/log.h"
#include "replay/promote.h"
#include "tests/broker/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static const char ids[] = "SELECT group_concat(id) FROM t";

static Rig *caught_up(BrokerOptions options)
{
    Rig *rig = rig_new(options);

    rig_run(rig, 0);
    assert_string_equal(rig_sql(rig, ids), "1,2");
    memory_store_reset_log(rig->memory);
    return rig;
}

static const char *target_state(const Rig *rig)
{
    Buffer text = {0};

    standing_describe(broker_standing(rig->broker), &text);
    const char *kept = env_text("%s", text.data);
    buffer_free(&text);
    return kept;
}

static void an_idle_tick_is_two_unchanged_answers(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});
    const Totals *totals = &broker_monitor(rig->broker)->totals;

    (void)state;
    rig_run(rig, 10 * MINUTE_MS);
    assert_in_range(totals->ticks[TICK_IDLE], 18, 20);
    assert_int_equal(rig_requests(rig), 2 * totals->ticks[TICK_IDLE]);
    assert_int_equal(memory_store_count(rig->memory, 304), rig_requests(rig));
    assert_int_equal(status_lag_ms(rig_status(rig), rig->clock.now_ms), 0);
    rig_free(rig);
}

static void a_new_link_waits_for_the_tick_or_a_wake_up(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});

    (void)state;
    synth_run(rig->writer, "insert t id=3; link");
    rig_run(rig, 29 * SECOND_MS);
    assert_int_equal(rig_requests(rig), 0);
    rig_run(rig, 5 * SECOND_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2,3");

    synth_run(rig->writer, "insert t id=4; link");
    broker_wake(rig->broker);
    rig_run(rig, 0);
    assert_string_equal(rig_sql(rig, ids), "1,2,3,4");
    rig_free(rig);
}

static void a_flood_of_wake_ups_is_bounded(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});

    (void)state;
    for (int i = 0; i < 2000; i++) {
        broker_wake(rig->broker);
        rig_run(rig, 5);
    }
    assert_in_range(rig_requests(rig), 2, 2 * 21);
    rig_free(rig);
}

static void retry_after_outranks_a_wake_up(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});

    (void)state;
    rig->parts.store->hold_until_ms = rig->clock.now_ms + 2 * MINUTE_MS;
    broker_wake(rig->broker);
    rig_run(rig, 2 * MINUTE_MS - 1);
    assert_int_equal(rig_requests(rig), 0);
    rig_run(rig, 1);
    assert_int_equal(rig_requests(rig), 2);
    rig_free(rig);
}

static void a_store_outage_is_retried_and_never_called_caught_up(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});
    Monitor *monitor = broker_monitor(rig->broker);
    Buffer why_not = {0};

    (void)state;
    rig->store_fault = ERROR_TRANSIENT;
    rig_run(rig, 20 * MINUTE_MS);
    assert_int_equal(rig_state(rig), STATE_BEHIND);
    assert_int_equal(status_lag_ms(rig_status(rig), rig->clock.now_ms), -1);
    assert_false(monitor_is_ready(monitor, &why_not));
    assert_contains(why_not.data, "the store is down");
    assert_true(monitor_is_alive(monitor));
    assert_in_range(monitor->totals.errors[ERROR_TRANSIENT], 3, 150);

    rig->store_fault = ERROR_NONE;
    synth_run(rig->writer, "insert t id=3; link");
    rig_run(rig, 10 * MINUTE_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2,3");
    assert_int_equal(rig_state(rig), STATE_CAUGHT_UP);
    assert_true(monitor_is_ready(monitor, &why_not));
    buffer_free(&why_not);
    rig_free(rig);
}

static void lag_grows_while_the_target_is_down(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});

    (void)state;
    rig_set_target_down(rig, true);
    rig_run(rig, SECOND_MS);
    assert_contains(rig_status(rig)->fault.message, "the target is down");
    synth_run(rig->writer, "insert t id=3; link");
    rig_run(rig, 5 * MINUTE_MS);
    assert_int_equal(rig_status(rig)->pending_links, 1);
    assert_int_equal(status_lag_ms(rig_status(rig), rig->clock.now_ms), 5 * MINUTE_MS);
    assert_in_range(rig_requests(rig), 18, 24);

    rig_set_target_down(rig, false);
    rig_run(rig, SECOND_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2,3");
    assert_int_equal(rig_status(rig)->fault.kind, ERROR_NONE);
    rig_free(rig);
}

static void a_second_follower_waits_and_takes_over(void **state)
{
    Rig *rig = rig_new((BrokerOptions){.pace.interval_ms = HOUR_MS});
    Target *first = rig_other_target(rig);
    Error err;

    (void)state;
    require_ok(first->ops->connect(first, &err) && first->ops->lock(first, &err), err);
    rig_run(rig, 0);
    memory_store_reset_log(rig->memory);
    rig_run(rig, 10 * SECOND_MS);
    assert_int_equal(rig_status(rig)->fault.kind, ERROR_BUSY);
    assert_int_equal(rig_requests(rig), 0);

    target_close(first);
    rig_run(rig, SECOND_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2");
    rig_free(rig);
}

static void promotion_ends_the_follower_between_ticks(void **state)
{
    Rig *rig = caught_up((BrokerOptions){.pace.interval_ms = HOUR_MS});
    Target *other = rig_other_target(rig);
    Promotion promotion;
    Arena arena = {0};
    Error err;

    (void)state;
    require_ok(promote_target(other, 0, 0, &arena, &promotion, &err), err);
    assert_true(promotion.follower_lingers);
    rig->store_fault = ERROR_TRANSIENT;
    assert_false(rig_try(rig, SECOND_MS, &err));
    assert_int_equal(err.kind, ERROR_REFUSED);
    assert_contains(err.message, "promoted");
    arena_free(&arena);
    target_close(other);
    rig_free(rig);
}

static void a_delayed_link_lands_on_time_at_no_request_for_the_token(void **state)
{
    Rig *rig = rig_new(
        (BrokerOptions){.replay.apply_delay_ms = 10 * MINUTE_MS, .pace.interval_ms = HOUR_MS});

    (void)state;
    rig_run(rig, 9 * MINUTE_MS);
    assert_string_equal(rig_sql(rig, ids), "1");
    assert_int_equal(rig_state(rig), STATE_DELAYED);
    memory_store_reset_log(rig->memory);
    rig_run(rig, MINUTE_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2");
    assert_int_equal(memory_store_count(rig->memory, 304), 0);
    rig_free(rig);
}

static void until_ends_a_running_follower(void **state)
{
    Rig *rig = caught_up((BrokerOptions){.replay.until = {UNTIL_POSITION, "0/1000200", 0}});

    (void)state;
    assert_false(broker_is_done(rig->broker));
    synth_run(rig->writer, "insert t id=3; insert t id=4; link");
    rig_run(rig, MINUTE_MS);
    assert_true(broker_is_done(rig->broker));
    assert_string_equal(rig_sql(rig, ids), "1,2,3");
    rig_free(rig);
}

static void a_catalog_that_goes_back_is_reported_until_it_returns(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});
    Buffer older = {0};

    (void)state;
    memory_store_peek(rig->memory, "lineage.json", &older);
    synth_run(rig->writer, "insert t id=3; link");
    rig_run(rig, MINUTE_MS);
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&older));
    rig_run(rig, MINUTE_MS);
    assert_int_not_equal(rig_state(rig), STATE_CAUGHT_UP);
    assert_contains(rig_status(rig)->fault.message, "ends before");

    synth_run(rig->writer, "insert t id=4; link");
    rig_run(rig, 10 * MINUTE_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2,3,4");
    buffer_free(&older);
    rig_free(rig);
}

static void a_target_put_back_is_noticed_before_the_next_tick(void **state)
{
    Rig *rig = caught_up((BrokerOptions){.pace.interval_ms = HOUR_MS});

    (void)state;
    rig_sql(rig, env_text(".backup %s.old", rig->path));
    synth_run(rig->writer, "insert t id=3; link");
    broker_wake(rig->broker);
    rig_run(rig, SECOND_MS);
    rig_sql(rig, env_text(".restore %s.old", rig->path));
    assert_string_equal(rig_sql(rig, ids), "1,2");
    rig_run(rig, SECOND_MS);
    assert_string_equal(rig_sql(rig, ids), "1,2,3");
    rig_free(rig);
}

static void drift_ends_it_and_stays_in_the_cursor(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});
    ReplayOutcome outcome;
    Error err;

    (void)state;
    rig_sql(rig, "DELETE FROM t WHERE id = 2");
    synth_run(rig->writer, "update t id=2 -> v=c; link");
    assert_false(rig_try(rig, MINUTE_MS, &err));
    assert_int_equal(err.kind, ERROR_DIVERGED);
    assert_contains(broker_standing(rig->broker)->cursor.diverged, "id=2");
    assert_contains(target_state(rig), "stands at");
    assert_contains(target_state(rig), "(0/1000100)");

    rig_sql(rig, "INSERT INTO t VALUES (2, 'b')");
    require_ok(broker_tick(rig->broker, &outcome, &err), err);
    assert_string_equal(broker_standing(rig->broker)->cursor.diverged, "");
    rig_free(rig);
}

static void a_fault_before_any_commit_leaves_the_target_unchanged(void **state)
{
    Rig *rig = rig_new((BrokerOptions){0});
    Error err;

    (void)state;
    rig->store_fault = ERROR_DAMAGED;
    assert_false(rig_try(rig, HOUR_MS, &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_string_equal(target_state(rig), "the target is unchanged");
    rig_free(rig);
}

static void status_tells_idle_behind_and_stuck_apart(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});
    const Status *status = rig_status(rig);

    (void)state;
    rig_run(rig, 20 * MINUTE_MS);
    assert_int_equal(rig_state(rig), STATE_CAUGHT_UP);
    assert_false(status_is_stuck(status, rig->clock.now_ms));

    synth_run(rig->writer, "insert t id=3; link");
    memory_store_delete(rig->memory, synth_chunk_key(rig->writer, 2, 0));
    rig_run(rig, MINUTE_MS);
    assert_int_equal(rig_state(rig), STATE_BEHIND);
    assert_false(status_is_stuck(status, rig->clock.now_ms));
    rig_run(rig, 10 * MINUTE_MS);
    assert_true(status_is_stuck(status, rig->clock.now_ms));
    assert_contains(status->fault.message, "missing");
    rig_free(rig);
}

static void a_loop_that_stops_turning_is_not_alive(void **state)
{
    Rig *rig = caught_up((BrokerOptions){0});

    (void)state;
    rig->clock.now_ms += 3 * MINUTE_MS;
    assert_false(monitor_is_alive(broker_monitor(rig->broker)));
    rig_run(rig, 0);
    assert_true(monitor_is_alive(broker_monitor(rig->broker)));
    rig_free(rig);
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
    };

    log_configure(LOG_SILENT, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
