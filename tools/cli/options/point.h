/* tools/cli/options/point.h: the value of --since and --until: a link id, a position or a time. */
#pragma once

#include "replay/replay.h"

/* Tells which by its form, or by the prefix "id:" or "position:". A duration is that long ago.
 * Bare digits fit both an id and a trigger source's position: see point_settle. */
bool point_parse(const char *text, Clock *clock, Arena *arena, Until *out, Error *err);
/* Decides what bare digits mean, reading the chain if it must. Call it before using a point. */
bool point_settle(Until *point, ChainCache *cache, Error *err);
/* Whether text could be a link id, or the start of one. */
bool point_is_id(const char *text);
/* For where only an id can stand. */
bool point_read_id(const char *text, Arena *arena, Until *out, Error *err);
