/* broker/seen_cursor.h: the target's cursor as last seen, and what this run has done to it. */
#pragma once

#include "replay/cursor/cursor.h"

/* A zeroed SeenCursor has seen nothing. */
typedef struct {
    Cursor cursor; /* as last read, without its schema */
    Arena arena;
    bool was_read;
    bool changed; /* by anyone, since it was first read */
    /* The newest commit that is known of, whether it was read or made. link_id is empty if none. */
    char link_id[17];
    PositionText position;
    bool stale; /* replay has run since the last read, so there may be a later commit */
} SeenCursor;

/* Connects if need be, and reads the cursor. *moved says whether it differs from the last seen. */
bool seen_cursor_read(SeenCursor *seen, Target *target, bool *moved, Error *err);
/* After a commit that replay has made. */
void seen_cursor_note_commit(SeenCursor *seen, const Cursor *committed);
/* Keeps in the cursor what `status` cannot learn from anywhere else, unless it is there already.
 * The caller holds the lock, and has just read the cursor. */
bool seen_cursor_annotate(SeenCursor *seen, Target *target, int64_t apply_delay_ms,
                          const char *diverged, Error *err);
/* "3d6beb64 (0/1E24258)". Only once link_id is set. */
void seen_cursor_describe_place(const SeenCursor *seen, Buffer *out);
/* For an error's second line: no more than is known. */
void seen_cursor_describe(const SeenCursor *seen, Buffer *out);
void seen_cursor_free(SeenCursor *seen);
