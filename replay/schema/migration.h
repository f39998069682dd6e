/* replay/schema/migration.h: takes a target's schema to a link's, in two steps around its rows.
 *
 *   plan     asks verdict.h what the change means, and reads the link's rows if that needs them
 *   check    stops at a doubt; else notes the unproven tables and the renames in the cursor
 *   loosen   makes the renames, then room for rows of the old shape and of the new
 *   (the link's rows)
 *   tighten  drops and narrows what is left, and adds the constraints
 *
 * Where DDL commits by itself, the cursor is stored after check and after each rename, so a kill
 * leaves at most one rename whose outcome is not known. The driver can run that one again. */
#pragma once

#include "replay/cursor/standby.h"
#include "replay/inferences.h"
#include "replay/log/limit.h"
#include "replay/schema/evolve.h"

typedef struct {
    const Link *link;
    bool begun;  /* part of the link was applied before */
    Names relax; /* tables whose constraints must give way for these rows */
    Answers answers;

    /* The rows that will be applied under this change: those of the links from first to just before
     * end, as far as limit. source is NULL if they are all in. */
    const ChainSource *source;
    const Limit *limit;
    size_t first, end;
    bool resumes;           /* first is the cursor's own link */
    bool rows_are_suspect;  /* they name a table or a column that no schema has */
    bool blanks_values;     /* see SchemaChange */
    bool skips_undescribed; /* and such a table is no doubt by itself */
} MigrationRequest;

typedef struct {
    Target *target;
    const Link *link;
    bool active; /* else the target keeps its schema for these rows, and there is nothing to do */
    bool begun;
    bool knows_rows;       /* the verdicts have seen the link's rows */
    const Schema *held;    /* the target's, filtered */
    const Schema *from;    /* the same after the renames */
    const Schema *to;      /* the link's, filtered */
    const Schema *working; /* what the rows are applied under */
    Parents parents;       /* as they are in to */
    Answers offered;
    Verdicts verdicts;
    Evolution evolution;
    Sequences sequences;
    Arena arena;
} Migration;

/* Whether link needs a migration even if its schema is the last link's. */
bool migration_is_forced(const Link *link);
/* Adds to change->hand_made the tables that its rows name, that no manifest describes, and that the
 * operator has made in target or has accepted the loss of. With no target, it adds all such. */
bool migration_find_hand_made(Target *target, const Cursor *cursor, SchemaChange *change,
                              Arena *arena, Error *err);
/* Makes the renames that a kill left undone. Call it before planning. */
bool migration_finish_renames(Standby *standby, Error *err);
/* Free out even after a failure. */
bool migration_plan(const Standby *standby, const MigrationRequest *request, Migration *out,
                    Error *err);
void migration_free(Migration *migration);

/* The rest note what they do in cursor, whose strings go to the arena of inferences. */

/* For every migration, active or not. Changes nothing in the target. If it fails for a doubt,
 * inferences has all the tables that are in doubt. */
bool migration_check(const Migration *migration, Cursor *cursor, Inferences *inferences,
                     Error *err);
/* Where DDL commits, this also stores cursor. */
bool migration_loosen(const Migration *migration, Standby *standby, Cursor *cursor,
                      Inferences *inferences, Error *err);
/* Finishes the change, and gives cursor the link's schema. A constraint that rows still break waits
 * for a later link, since the writer reads the catalog ahead of the log; unless its table has
 * never changed, and then that is drift. */
bool migration_tighten(Migration *migration, Cursor *cursor, Inferences *inferences, Error *err);
