#include "broker/monitor.h"

#include <sys/param.h>

#include "base/timefmt.h"

#define MINUTE_MS (INT64_C(60) * 1000)
/* Between ticks, only connecting to the target can take long. */
#define IDLE_SILENCE_MS (2 * MINUTE_MS)
/* One statement, such as an index build, can take hours, and a restart would only begin it again.
 * Requests and connections have time-outs of their own. */
#define TICK_SILENCE_MS (6 * 60 * MINUTE_MS)
/* A tick is overdue this long after it should have begun. Once begun, it is overdue when it shows
 * no sign of life for an interval, within these bounds. */
#define LEAST_GRACE_MS (INT64_C(5) * 1000)
#define MOST_GRACE_MS (INT64_C(30) * 1000)

void monitor_init(Monitor *monitor, Clock *clock, int64_t apply_delay_ms, int64_t interval_ms)
{
    *monitor = (Monitor){.clock = clock, .interval_ms = interval_ms};
    monitor->beat_ms = monitor->tick_due_ms = clock->monotonic_ms(clock);
    pthread_mutex_init(&monitor->lock, NULL);
    status_locate(&monitor->status, NULL, &(Cursor){0});
    monitor->status.follower_running = true;
    monitor->status.apply_delay_ms = apply_delay_ms;
}

void monitor_free(Monitor *monitor)
{
    status_free(&monitor->status);
    pthread_mutex_destroy(&monitor->lock);
}

static bool tick_is_overdue(const Monitor *monitor, int64_t now_ms)
{
    /* A seed is not ready anyway, and its index builds are silent for long. */
    if (monitor->status.state == STATE_SEEDING)
        return false;
    if (monitor->in_tick)
        return now_ms - monitor->beat_ms >
               MIN(MAX(monitor->interval_ms, LEAST_GRACE_MS), MOST_GRACE_MS);
    return now_ms - MAX(monitor->tick_due_ms, monitor->beat_ms) > LEAST_GRACE_MS;
}

void monitor_lock(Monitor *monitor)
{
    Status *status = &monitor->status;

    pthread_mutex_lock(&monitor->lock);

    int64_t now_ms = monitor->clock->monotonic_ms(monitor->clock);
    if (!tick_is_overdue(monitor, now_ms))
        return;
    status_doubt(status);
    monitor->overdue |= status->fault.kind == ERROR_NONE;
    if (monitor->overdue)
        error_set(&status->fault, ERROR_TRANSIENT, NULL,
                  "a tick is overdue: the follower has waited %s for the target or the store",
                  duration_format(now_ms - monitor->beat_ms).text);
}

void monitor_unlock(Monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

/* Whatever the broker reports is also a sign of life. */
static void lock_with_beat(Monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->beat_ms = monitor->clock->monotonic_ms(monitor->clock);
    if (monitor->overdue)
        monitor->status.fault = (Error){0};
    monitor->overdue = false;
}

void monitor_beat(Monitor *monitor)
{
    lock_with_beat(monitor);
    monitor_unlock(monitor);
}

void monitor_expect_tick(Monitor *monitor, int64_t due_ms)
{
    lock_with_beat(monitor);
    monitor->tick_due_ms = due_ms;
    monitor_unlock(monitor);
}

void monitor_begin_tick(Monitor *monitor)
{
    lock_with_beat(monitor);
    monitor->in_tick = true;
    monitor_unlock(monitor);
}

void monitor_end_tick(Monitor *monitor, bool applied, const Error *fault)
{
    if (fault)
        monitor_fault(monitor, fault);
    lock_with_beat(monitor);
    if (fault) {
        monitor->totals.ticks[fault->kind == ERROR_BUSY ? TICK_WAITING : TICK_ERROR]++;
    } else {
        monitor->totals.ticks[applied ? TICK_APPLIED : TICK_IDLE]++;
        monitor->last_success_ms = monitor->clock->unix_ms(monitor->clock);
        monitor->status.fault = (Error){0};
    }
    monitor->started = true;
    monitor->in_tick = false;
    monitor_unlock(monitor);
}

void monitor_fault(Monitor *monitor, const Error *fault)
{
    lock_with_beat(monitor);
    monitor->status.fault = *fault;
    if (fault->kind != ERROR_BUSY)
        monitor->totals.errors[fault->kind]++;
    monitor_unlock(monitor);
}

void monitor_locate(Monitor *monitor, const Chain *chain, const Cursor *cursor, bool at_work)
{
    Status *status = &monitor->status;

    lock_with_beat(monitor);
    /* The cursor holds the last follower's delay until this one has written its own. */
    int64_t apply_delay_ms = status->apply_delay_ms;
    status_locate(status, chain, cursor);
    status->apply_delay_ms = apply_delay_ms;
    if (at_work && !cursor->generation)
        status->state = STATE_SEEDING;
    monitor->started |= at_work;
    monitor_unlock(monitor);
}

void monitor_take_left_out(Monitor *monitor, LeftOutList list, Arena *arena)
{
    lock_with_beat(monitor);
    arena_free(&monitor->status.left_out_arena);
    monitor->status.left_out_arena = *arena;
    monitor->status.left_out = list;
    *arena = (Arena){0};
    monitor_unlock(monitor);
}

void monitor_doubt(Monitor *monitor)
{
    lock_with_beat(monitor);
    status_doubt(&monitor->status);
    monitor_unlock(monitor);
}

void monitor_count_step(Monitor *monitor, const ReplayStep *step)
{
    Totals *totals = &monitor->totals;

    lock_with_beat(monitor);
    totals->links += step->seeded ? 1 : step->links;
    totals->transactions += step->transactions;
    totals->inserts += step->inserts;
    totals->updates += step->updates;
    totals->deletes += step->deletes;
    totals->truncates += step->truncates;
    totals->repaired += step->repaired;
    monitor_unlock(monitor);
}

bool monitor_is_alive(Monitor *monitor)
{
    monitor_lock(monitor);
    int64_t silent_ms = monitor->clock->monotonic_ms(monitor->clock) - monitor->beat_ms;
    bool alive = silent_ms < (monitor->in_tick ? TICK_SILENCE_MS : IDLE_SILENCE_MS) ||
                 (monitor->in_tick && monitor->status.state == STATE_SEEDING);
    monitor_unlock(monitor);
    return alive;
}

bool monitor_is_ready(Monitor *monitor, Buffer *why_not)
{
    const Status *status = &monitor->status;

    monitor_lock(monitor);
    bool ready =
        *status->applied.id && monitor->last_success_ms && status->fault.kind == ERROR_NONE;
    if (status->fault.kind != ERROR_NONE)
        buffer_puts(why_not, status->fault.message);
    else if (!ready)
        buffer_puts(why_not, *status->applied.id ? "no tick has ended yet" : "not seeded yet");
    monitor_unlock(monitor);
    return ready;
}

bool monitor_has_started(Monitor *monitor)
{
    monitor_lock(monitor);
    bool started = monitor->started;
    monitor_unlock(monitor);
    return started;
}

Totals monitor_totals(Monitor *monitor)
{
    monitor_lock(monitor);
    Totals totals = monitor->totals;
    monitor_unlock(monitor);
    return totals;
}

json_t *monitor_status_json(Monitor *monitor)
{
    monitor_lock(monitor);
    json_t *status = status_to_json(&monitor->status, monitor->clock->unix_ms(monitor->clock));
    monitor_unlock(monitor);
    return status;
}

void monitor_summarise(Monitor *monitor, Buffer *out)
{
    monitor_lock(monitor);
    status_summarise(&monitor->status, monitor->clock->unix_ms(monitor->clock), out);
    if (monitor->status.fault.kind != ERROR_NONE)
        buffer_printf(out, "; %s", monitor->status.fault.message);
    monitor_unlock(monitor);
}
