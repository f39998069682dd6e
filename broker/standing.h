/* broker/standing.h: the target's cursor as last seen, and what this run has done to it. */
#pragma once

#include "replay/cursor/cursor.h"

/* A zeroed Standing has seen nothing. */
typedef struct {
    Cursor cursor; /* without its schema */
    Arena arena;
    bool seen;
    bool changed;     /* by anyone, since it was first seen */
    bool stale;       /* there may have been a commit since the last one noted */
    char link_id[17]; /* that one, or empty */
    PositionText position;
} Standing;

/* Connects if need be, and reads the cursor. *moved says whether it differs from the last seen. */
bool standing_read(Standing *standing, Target *target, bool *moved, Error *err);
/* After a commit that replay has made. */
void standing_note_commit(Standing *standing, const Cursor *committed);
/* Keeps in the cursor what `status` cannot learn from anywhere else, unless it is there already.
 * The caller holds the lock, and has just read the cursor. */
bool standing_annotate(Standing *standing, Target *target, int64_t apply_delay_ms,
                       const char *diverged, Error *err);
/* "3d6beb64 (0/1E24258)". Only once link_id is set. */
void standing_describe_place(const Standing *standing, Buffer *out);
/* For an error's second line: no more than is known. */
void standing_describe(const Standing *standing, Buffer *out);
void standing_free(Standing *standing);
