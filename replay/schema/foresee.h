/* replay/schema/foresee.h: where replay would stop at a schema change, found with no target.
 *
 * It goes by the manifests. Only in a segment where they leave a question open does it read the
 * changes, as far as the last such link. It cannot see rows that break a new definition. */
#pragma once

#include "replay/log/records.h"
#include "replay/schema/verdict.h"

typedef struct {
    size_t link;
    const char *message, *hint;
    bool can_infer; /* --accept-inferred gets past it */
} ForeseenStop;

typedef struct {
    const ForeseenStop *items; /* in the chain's order, one for each table in doubt */
    size_t count;
} ForeseenStops;

/* For a target that is seeded from the full links[full] and replays the links before end, which
 * must all be of its segment. Of given, only filter, hand_made and answers are used. Chunks that
 * cannot be read, as for want of a key, leave it to the manifests; only an outage is a failure. The
 * result lives in arena. */
bool stops_foresee(const ChainSource *source, size_t full, size_t end, const SchemaChange *given,
                   Arena *arena, ForeseenStops *out, Error *err);
