/* chain/heartbeat.h: what a streaming writer says of itself, in manifests/stream_state.json. */
#pragma once

#include "store/store.h"

/* Times are Unix time, or 0 if not recorded. */
typedef struct {
    bool found; /* only `backup stream` leaves this object */
    int64_t pid;
    char host[256];
    int64_t started_ms;
    int64_t beat_ms; /* moves with every window, even an empty one; started_ms before the first */
    int64_t stop_requested_ms;
    int64_t stopped_ms;
} Heartbeat;

/* One request. */
bool heartbeat_read(Store *store, Heartbeat *out, Error *err);
