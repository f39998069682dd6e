#include "chain/heartbeat.h"

#include <stdio.h>

#include "base/timefmt.h"
#include "chain/fields.h"

#define HEARTBEAT_KEY "manifests/stream_state.json"

static bool parse(Slice text, Heartbeat *out, Error *err)
{
    Fields fields = {.err = err};
    json_t *json = fields_parse(text, err);

    if (!json)
        return false;
    *out = (Heartbeat){
        .found = true,
        .pid = field_number(&fields, json, "pid"),
        .started_ms = field_time_ns(&fields, json, "started_at") / NS_PER_MS,
        .beat_ms = field_time_ns(&fields, json, "last_rollover_at") / NS_PER_MS,
        .stop_requested_ms = field_time_ns(&fields, json, "stop_requested_at") / NS_PER_MS,
        .stopped_ms = field_time_ns(&fields, json, "stopped_at") / NS_PER_MS,
    };
    snprintf(out->host, sizeof out->host, "%s", field_peek(&fields, json, "host"));
    if (out->beat_ms == 0)
        out->beat_ms = out->started_ms;
    json_decref(json);
    return !fields.failed;
}

bool heartbeat_read(Store *store, Heartbeat *out, Error *err)
{
    Request request = {.key = HEARTBEAT_KEY, .limit_bytes = MIB, .optional = true};
    Object object = {0};

    *out = (Heartbeat){0};
    if (!store_get(store, &request, &object, err))
        return false;
    bool ok = object.status != OBJECT_FOUND || parse(buffer_slice(&object.body), out, err);
    buffer_free(&object.body);
    return ok || WRAP(err, HEARTBEAT_KEY);
}
