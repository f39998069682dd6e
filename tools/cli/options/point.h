/* tools/cli/options/point.h: the value of --since and --until: a link id, a position or a time. */
#pragma once

#include "replay/replay.h"

typedef struct {
    Until until;
    bool may_be_position; /* bare digits, read as an id until point_resolve has decided */
} Point;

/* Tells which by its form, or by the prefix "id:", "rows:" or "position:". A duration is that long
 * ago. The result borrows text, or lives in arena. */
bool point_parse(const char *text, Clock *clock, Arena *arena, Point *out, Error *err);
/* Bare digits fit both an id and a trigger source's position; for them alone this reads the
 * chain. */
bool point_resolve(const Point *point, ChainCache *cache, Until *out, Error *err);
/* Whether text could be a link id, or the start of one. */
bool point_is_id(const char *text);
/* For where only an id can stand. *out is in lower case, and lives in arena. */
bool point_read_id(const char *text, Arena *arena, const char **out, Error *err);
