/* replay/schema/migration.h: takes a target's schema to a link's, in two steps around its rows. */
#pragma once

#include "replay/job.h"
#include "replay/schema/evolve.h"

typedef struct {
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
bool migration_plan(Job *job, const Link *link, Names relax, bool begun, Migration *out,
                    Error *err);
void migration_free(Migration *migration);

/* For an active migration: refuses what the chain cannot tell, then makes room for the rows. Notes
 * what it accepts in cursor. */
bool migration_loosen(Job *job, const Migration *migration, Cursor *cursor, Error *err);
/* Finishes the change, and gives cursor the link's schema. A constraint that rows still break waits
 * for a later link, since the writer reads the catalog ahead of the log; unless its table has
 * never changed, and then that is drift. */
bool migration_tighten(Job *job, Migration *migration, Cursor *cursor, Error *err);
