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

typedef struct {
    const ChainSource *source;
    const Link *full;
    const TableFilter *filter; /* a table that it does not take is not examined as a parent */
    /* What the target has now. A parent whose count is its children's is kept unread. */
    const Parents *known;
    /* If set, only these and the known parents are examined. */
    const Names *suspects;
} ParentSearch;

/* Adds to doubts a line for each table that seems to repeat other tables' rows, and yet is to be
 * held as a plain one. The results live in arena. */
bool parents_find(const ParentSearch *search, Arena *arena, Parents *out, Names *doubts,
                  Error *err);
