#include "broker/pulse.h"

#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/timefmt.h"

enum { FRESH_MS = 10000, PATIENCE_MS = 500 };

struct Pulse {
    Store *store;
    Monitor *monitor; /* its lock guards what follows */
    pthread_cond_t finished;
    pthread_t reader;
    bool has_reader, reading;
    int64_t due_ms;
};

Pulse *pulse_new(Store *store, Monitor *monitor)
{
    Pulse *pulse = mem_alloc(1, sizeof *pulse);
    pthread_condattr_t monotonic;

    pulse->store = store;
    pulse->monitor = monitor;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&pulse->finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return pulse;
}

void pulse_free(Pulse *pulse)
{
    if (!pulse)
        return;
    if (pulse->has_reader)
        pthread_join(pulse->reader, NULL);
    pthread_cond_destroy(&pulse->finished);
    free(pulse);
}

static void *read_heartbeat(void *context)
{
    Pulse *pulse = context;
    Monitor *monitor = pulse->monitor;
    Heartbeat heartbeat;
    Error err;
    bool ok = heartbeat_read(pulse->store, &heartbeat, &err);

    if (!ok)
        log_debug("heartbeat: %s", err.message);
    monitor_lock(monitor);
    if (ok)
        monitor->status.writer = heartbeat;
    pulse->reading = false;
    pulse->due_ms = monitor->clock->monotonic_ms(monitor->clock) + FRESH_MS;
    pthread_cond_broadcast(&pulse->finished);
    monitor_unlock(monitor);
    return NULL;
}

void pulse_refresh(Pulse *pulse)
{
    Monitor *monitor = pulse->monitor;
    int64_t limit_ms = clock_system()->monotonic_ms(clock_system()) + PATIENCE_MS;
    const struct timespec limit = {limit_ms / 1000, limit_ms % 1000 * NS_PER_MS};

    monitor_lock(monitor);
    if (!pulse->reading && monitor->clock->monotonic_ms(monitor->clock) >= pulse->due_ms) {
        if (pulse->has_reader)
            pthread_join(pulse->reader, NULL);
        pulse->has_reader = pthread_create(&pulse->reader, NULL, read_heartbeat, pulse) == 0;
        pulse->reading = pulse->has_reader;
    }
    while (pulse->reading)
        if (pthread_cond_timedwait(&pulse->finished, &monitor->lock, &limit) != 0)
            break;
    monitor_unlock(monitor);
}
