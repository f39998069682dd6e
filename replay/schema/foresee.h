/* replay/schema/foresee.h: where replay would stop at a schema change, found without replaying.
 *
 * It goes by the manifests. Only in a segment where they leave a question open does it read the
 * changes, as far as the last such link. It cannot see rows that break a new definition. */
#pragma once

#include "replay/cursor/cursor.h"

typedef struct {
    size_t link;
    const char *message, *hint;
} ForeseenStop;

typedef struct {
    const ForeseenStop *items; /* in the chain's order, one for each table in doubt */
    size_t count;
} ForeseenStops;

/* For a target that stands at the end of links[from], and replays those before end. Of cursor, the
 * policy is used; and if it has a generation, all that the target knows. given are more answers.
 * target, which may be NULL, is only asked for tables that were made by hand.
 *
 * Chunks that cannot be read, as for want of a key, leave it to the manifests; only an outage is a
 * failure. The result lives in arena. */
bool stops_foresee(const ChainSource *source, size_t from, size_t end, const Cursor *cursor,
                   Target *target, Answers given, Arena *arena, ForeseenStops *out, Error *err);
