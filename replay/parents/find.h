/* replay/parents/find.h: tells from a full which tables are parents; see parents.h.
 *
 * The manifest names the suspects: a table whose columns others have, and no fewer rows than they.
 * Only their chunks are read. A table is a parent if its last rows are exactly those of its
 * children. A plain copy of a table passes that test too, so where nothing else speaks for
 * inheritance, names decide. */
#pragma once

#include "replay/cursor/filter.h"
#include "replay/log/records.h"
#include "replay/parents/parents.h"
#include "replay/target/target.h"

typedef struct {
    const ChainSource *source;
    const Link *full;
    const TableFilter *filter; /* a table that it does not take is not examined as a parent */
    /* What the target has now. A parent whose count is its children's is kept unread, unless it or
     * a child is a suspect. */
    const Parents *known;
    /* If set, only these and the known parents are examined. Otherwise every table is a suspect. */
    const Names *suspects;
} ParentSearch;

/* Adds to doubts a line for each table that seems to repeat other tables' rows, and yet is to be
 * held as a plain one. The results live in arena. */
bool parents_find(const ParentSearch *search, Arena *arena, Parents *out, Names *doubts,
                  Error *err);

/* Adds to known what the catalog of a prepared target says of schema's tables. */
bool parents_add_from_target(Parents *known, Target *target, const Schema *schema, Arena *arena,
                             Error *err);
