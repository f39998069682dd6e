/* replay/schema/migration.h: takes a target's schema to a link's, in two steps around its rows. */
#pragma once

#include "replay/cursor/standby.h"
#include "replay/inferences.h"
#include "replay/schema/evolve.h"

typedef struct {
    Target *target;
    const Link *link;
    bool active;           /* else the target has the link's schema, and there is nothing to do */
    bool begun;            /* part of the link was applied before */
    const Schema *from;    /* the target's, filtered */
    const Schema *to;      /* the link's, filtered */
    const Schema *working; /* what the rows are applied under */
    Evolution evolution;
    Sequences sequences;
    Arena arena;
} Migration;

/* Whether link needs a migration even if its schema is the last link's. */
bool migration_is_forced(const Link *link);
/* relax names tables whose constraints must give way for these rows. Free out even after a
 * failure. */
bool migration_plan(const Standby *standby, const Link *link, Names relax, bool begun,
                    Migration *out, Error *err);
void migration_free(Migration *migration);

/* The rest are for an active migration, in this order. They note what they do in cursor, whose
 * strings go to the arena of inferences. */

/* Refuses what the chain cannot tell. Changes nothing in the target. */
bool migration_check(const Migration *migration, Cursor *cursor, Inferences *inferences,
                     Error *err);
/* Makes room for the link's rows, in the old shape and in the new. */
bool migration_loosen(const Migration *migration, Cursor *cursor, Inferences *inferences,
                      Error *err);
/* Finishes the change, and gives cursor the link's schema. A constraint that rows still break waits
 * for a later link, since the writer reads the catalog ahead of the log; unless its table has
 * never changed, and then that is drift. */
bool migration_tighten(Migration *migration, Cursor *cursor, Inferences *inferences, Error *err);
