/* replay/heal/reshape.h: gives a target's tables a full's definitions, around the repair of their
 * rows. Unlike a migration it need not know what the DDL did to the rows, so it refuses nothing. */
#pragma once

#include "replay/cursor/standby.h"

typedef struct {
    const Link *full;
    bool is_needed;
    const Schema *held; /* what the target has */
    /* Those that the two schemas plainly show. They are made so that the operator's own indexes and
     * views follow; a wrong one costs only more rows to repair. */
    Renames renames;
    const Schema *renamed; /* held, after them */
    const Schema *loose;   /* takes both the target's rows and the full's */
    const Schema *to;      /* the full's, filtered */
    Sequences sequences;
    bool empties_retyped; /* set it to empty every table in which a column changes its type */
} Reshape;

/* cursor was read with its schema, which is settled. Its filter comes to follow the renames. The
 * results live in arena. */
bool reshape_plan(Cursor *cursor, const Link *full, const Parents *parents, Arena *arena,
                  Reshape *out, Error *err);
/* Whether the target's table already is as table, one of reshape->to, defines it. */
bool reshape_keeps(const Reshape *reshape, const Table *table);

/* These work in the open transaction, and note what they do in cursor. */

/* Goes from held to loose. A table with a column whose values cannot be converted is emptied. */
bool reshape_loosen(const Reshape *reshape, Standby *standby, Cursor *cursor, Error *err);
/* Goes on from loose, once the rows are the full's. */
bool reshape_tighten(const Reshape *reshape, Standby *standby, Cursor *cursor, Error *err);
