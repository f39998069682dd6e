/* replay/proof/full_check.h: the check at a rotated full: when the rows have reached its snapshot,
 * and which tables must then be compared with it. It makes no request and touches no target. */
#pragma once

#include "replay/cursor/cursor.h"

/* Whose values are compared. Counts are always checked. */
typedef enum {
    PROVE_DEFAULT, /* PROVE_ALL with --heal, and else PROVE_CHANGED */
    PROVE_CHANGED, /* tables that are unproven, or whose count differs */
    PROVE_ALL,
    PROVE_NONE,
} ProveLevel;

/* Where the rows are, as the check is made. */
typedef enum {
    ROWS_WAIT_AT_SNAPSHOT,
    ROWS_PASS_SNAPSHOT, /* they are at it, but cannot be committed there */
    ROWS_PAST_SNAPSHOT, /* so their counts at it are not known */
} Meeting;

typedef struct {
    const Link *full;
    Names due;        /* the tables to compare */
    Names miscounted; /* those that have another count than the full's, due or not */
    Names uncounted;  /* those of due that need only be counted, unless that count differs */
    bool takes_all;   /* every table is compared by its values */
} FullCheck;

/* The results live in arena. */
FullCheck full_check_plan(const Cursor *cursor, const Link *full, ProveLevel level, Meeting meeting,
                          Arena *arena);
/* Notes in cursor that the full is passed, and what is left to do. */
void full_check_note(const FullCheck *check, Meeting meeting, Cursor *cursor, Arena *arena);

/* The full that mark names. NULL if it was pruned or compacted away. */
const Link *full_check_find(const Chain *chain, FullMark mark);
/* The unchecked full whose snapshot lies ahead of a reader that goes on from cursor with
 * links[next], or NULL. */
const Link *full_check_ahead(const Chain *chain, const Cursor *cursor, size_t next);
/* An unchecked full, among the links before end, whose snapshot the committed rows have reached or
 * passed; or NULL. */
const Link *full_check_reached(const Chain *chain, size_t end, const Cursor *cursor);
/* Whether a transaction that full lacks has been applied. */
bool full_check_floor_is_past(Floor floor, const Link *full);
/* For a full whose snapshot has been reached: whether the target is still exactly as it was there,
 * in its rows and its schema. */
bool full_check_stands_at(const Chain *chain, const Cursor *cursor, const Link *full);
