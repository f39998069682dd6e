/* replay/cursor/locate.h: finds a cursor in a chain. Pure. */
#pragma once

#include "replay/cursor/cursor.h"
#include "replay/log/limit.h"

typedef struct {
    size_t next;  /* the first incremental with something to apply, or link_count */
    bool resumes; /* that link is the cursor's own, which is unfinished or has grown */
    bool rewound; /* the chain ends before the cursor, so there is nothing to do until it returns */
} Location;

/* By the link, else by position. ERROR_GAP if what follows the cursor is gone; ERROR_REFUSED if
 * the cursor is another chain's. */
bool locate_cursor(const Chain *chain, const Cursor *cursor, Location *out, Error *err);
/* Whether the incremental links[index] carries on from cursor with nothing missing: ERROR_GAP if
 * not, or ERROR_REFUSED if it comes from another server. */
bool locate_check_join(const Chain *chain, size_t index, const Cursor *cursor, Error *err);
/* Checks the join of each incremental from first to just before end, going on from start. Returns
 * the first that fails, with err set, or else end. */
size_t locate_first_break(const Chain *chain, size_t first, size_t end, const Cursor *start,
                          Error *err);
/* The cursor's own link, if the chain still has it, grown or not. */
bool locate_link(const Chain *chain, const Cursor *cursor, size_t *index);

/* The limit that leads to exactly where cursor stands. */
Limit locate_limit(const Chain *chain, const Cursor *cursor);
/* ERROR_REFUSED if cursor is beyond a limit that --until asked for. */
bool locate_check_limit(const Chain *chain, const Cursor *cursor, const Limit *limit, Error *err);
