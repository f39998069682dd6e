/* broker/heartbeat_cache.h: reads the writer's heartbeat for scrapes, at a bounded cost. */
#pragma once

#include "broker/monitor.h"

typedef struct HeartbeatCache HeartbeatCache;

/* Borrows both. */
HeartbeatCache *heartbeat_cache_new(Store *store, Monitor *monitor);
/* Waits for a read that is under way, which stop_request() cuts short. Accepts NULL. */
void heartbeat_cache_free(HeartbeatCache *cache);

/* Brings the monitor's heartbeat up to date, unless it was read in the last ten seconds. A slow
 * store holds the caller for half a second at most. Safe from several threads. */
void heartbeat_cache_refresh(HeartbeatCache *cache);
