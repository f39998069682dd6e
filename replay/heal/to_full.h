/* replay/heal/to_full.h: takes a standby from its cursor to a later full's snapshot, in one commit.
 *
 * Tables that no DDL touches on the way, and that nothing casts doubt on, are replayed as usual.
 * The others get the full's definition, and are then compared with its rows and repaired. So only
 * their chunks are fetched, only rows that differ are written, and what the operator has added to
 * them stays. Afterwards the cursor is on the full, as after a seed.
 *
 * Where DDL commits by itself, a new definition could not appear together with the other tables'
 * rows. There such a healing is a reseed, which loads out of sight and swaps. */
#pragma once

#include "replay/apply/advance.h"

typedef struct {
    const char *cause;
    Names in_doubt;    /* "schema.table" */
    bool compares_all; /* no table is replayed */
    /* If changes turn out to be missing on the way, all tables are compared. Otherwise that is an
     * ERROR_GAP. */
    bool may_cross_gap;
} HealRequest;

/* links[index] is the full. After a failure the target is as it was. */
bool heal_to_full(Standby *standby, const ApplyOptions *options, size_t index,
                  const HealRequest *request, Error *err);
