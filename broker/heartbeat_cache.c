#include "broker/heartbeat_cache.h"

#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/task.h"
#include "base/timefmt.h"

enum { FRESH_MS = 10000, PATIENCE_MS = 500 };

struct HeartbeatCache {
    Store *store;
    Monitor *monitor; /* its lock guards what follows */
    pthread_cond_t finished;
    pthread_t reader;
    bool has_reader, reading;
    int64_t due_ms;
};

HeartbeatCache *heartbeat_cache_new(Store *store, Monitor *monitor)
{
    HeartbeatCache *cache = mem_alloc(1, sizeof *cache);
    pthread_condattr_t monotonic;

    cache->store = store;
    cache->monitor = monitor;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&cache->finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return cache;
}

void heartbeat_cache_free(HeartbeatCache *cache)
{
    if (!cache)
        return;
    if (cache->has_reader)
        pthread_join(cache->reader, NULL);
    pthread_cond_destroy(&cache->finished);
    free(cache);
}

static void *read_heartbeat(void *context)
{
    HeartbeatCache *cache = context;
    Monitor *monitor = cache->monitor;
    Heartbeat heartbeat;
    Error err;
    bool ok = heartbeat_read(cache->store, &heartbeat, &err);

    if (!ok)
        log_debug("heartbeat: %s", err.message);
    monitor_lock(monitor);
    if (ok)
        monitor->status.writer = heartbeat;
    cache->reading = false;
    cache->due_ms = monitor->clock->monotonic_ms(monitor->clock) + FRESH_MS;
    pthread_cond_broadcast(&cache->finished);
    monitor_unlock(monitor);
    return NULL;
}

void heartbeat_cache_refresh(HeartbeatCache *cache)
{
    Monitor *monitor = cache->monitor;
    int64_t limit_ms = clock_real_ms() + PATIENCE_MS;
    const struct timespec limit = {limit_ms / 1000, limit_ms % 1000 * NS_PER_MS};

    monitor_lock(monitor);
    if (!cache->reading && monitor->clock->monotonic_ms(monitor->clock) >= cache->due_ms) {
        if (cache->has_reader)
            pthread_join(cache->reader, NULL);
        cache->reader = thread_start(read_heartbeat, cache);
        cache->reading = cache->has_reader = true;
    }
    while (cache->reading)
        if (pthread_cond_timedwait(&cache->finished, &monitor->lock, &limit) != 0)
            break;
    monitor_unlock(monitor);
}
