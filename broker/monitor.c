#include "broker/monitor.h"

#define MINUTE_MS (INT64_C(60) * 1000)
/* Between ticks, only connecting to the target can take long. */
#define IDLE_SILENCE_MS (2 * MINUTE_MS)
/* One statement, such as an index build, can take hours, and a restart would only begin it again.
 * Requests and connections have time-outs of their own. */
#define TICK_SILENCE_MS (6 * 60 * MINUTE_MS)

void monitor_init(Monitor *monitor, Clock *clock)
{
    *monitor = (Monitor){.clock = clock, .beat_ms = clock->monotonic_ms(clock)};
    pthread_mutex_init(&monitor->lock, NULL);
    status_locate(&monitor->status, NULL, &(Cursor){0});
    monitor->status.follower_running = true;
}

void monitor_free(Monitor *monitor)
{
    status_free(&monitor->status);
    pthread_mutex_destroy(&monitor->lock);
}

void monitor_lock(Monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void monitor_unlock(Monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_beat(Monitor *monitor)
{
    monitor_lock(monitor);
    monitor->beat_ms = monitor->clock->monotonic_ms(monitor->clock);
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
    bool ready = *status->applied.id && monitor->last_tick_good && status->fault.kind == ERROR_NONE;
    if (status->fault.kind != ERROR_NONE)
        buffer_puts(why_not, status->fault.message);
    else if (!ready)
        buffer_puts(why_not, *status->applied.id ? "no tick has ended yet" : "not seeded yet");
    monitor_unlock(monitor);
    return ready;
}

void monitor_summarise(Monitor *monitor, Buffer *out)
{
    monitor_lock(monitor);
    status_summarise(&monitor->status, monitor->clock->unix_ms(monitor->clock), out);
    if (monitor->status.fault.kind != ERROR_NONE)
        buffer_printf(out, "; %s", monitor->status.fault.message);
    monitor_unlock(monitor);
}
