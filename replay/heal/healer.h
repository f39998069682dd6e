/* replay/heal/healer.h: what a follower does when replay cannot go on exactly.
 *
 *   replay fails for       a later full is there    there is none
 *   a table in doubt       heals                    stops; with --heal it waits
 *   drift                  heals with --heal        stops; with --heal it repairs the table from
 *                                                   the last full, and waits if that is no help
 *   a gap                  heals with --heal        stops; with --heal it waits
 *
 * A standby that stops or waits says why in its cursor, which `status` shows as blocked. */
#pragma once

#include "replay/apply/advance.h"
#include "replay/replay.h"

/* A zeroed Healer is not waiting. It lasts from one catch-up to the next. */
typedef struct {
    Error awaited;      /* why the follower waits for a full; ERROR_NONE if it does not */
    char last_full[17]; /* the newest one that was of no use */
} Healer;

typedef enum {
    HEALING_DONE,     /* the standby has moved on to a full, and replay can go on from there */
    HEALING_REPAIRED, /* rows were repaired; read the cursor and the chain again, then go on */
    HEALING_WAITS,
    HEALING_FAILED, /* err says why */
} Healing;

/* Whether the follower waits, and nothing has happened that could help. Makes no request. */
bool healer_is_waiting(const Healer *healer, const Standby *standby, const Limit *limit);

/* Call it after replay has failed with err, and was rolled back. in_doubt is Advance's. */
Healing healer_try(Healer *healer, Standby *standby, const ReplayParts *parts,
                   const ReplayOptions *options, const ApplyOptions *apply, Names in_doubt,
                   Error *err);

/* The first full from links[from] on that lies ahead of cursor and within limit, or link_count.
 * Pure. */
size_t healer_next_full(const Chain *chain, const Cursor *cursor, const Limit *limit, size_t from);
