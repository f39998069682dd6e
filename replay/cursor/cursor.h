/* replay/cursor/cursor.h: how far a target has come. It lives in the target, and commits with the
 * rows. */
#pragma once

#include "chain/cache.h"
#include "replay/cursor/filter.h"
#include "replay/target/target.h"

#define CURSOR_FORMAT_VERSION 1

/* Transactions that begin before position are applied already, as is one at it if inclusive. */
typedef struct {
    Position position;
    bool inclusive;
} Floor;

/* The first record of a link that is not applied yet. */
typedef struct {
    uint64_t chunk;
    uint64_t record;
    char digest[65]; /* over the hashes of the chunks that were read to get there */
} Bookmark;

typedef struct {
    int64_t generation; /* 0 if the target has no cursor, and then nothing else is set */
    bool promoted;

    const char *origin; /* Chain.origin */
    const char *source_engine;
    const char *system; /* position_system, once a position has told it */
    bool is_signed;
    bool verified; /* its signatures have been checked, and so always must be */

    const char *link_id; /* the last link that was applied, in whole or in part */
    const char *link_key;
    int64_t link_created_ns;
    bool link_is_full;
    bool link_unfinished; /* it has whole transactions, or the start of one, still to apply */
    uint64_t link_chunks; /* how many it had */
    Bookmark bookmark;
    int64_t schema_created_ns; /* of the link whose schema the target has */
    const char *schema_digest; /* of that schema's text */
    bool tightening; /* where DDL commits: the rows are in, but the link's last DDL may not be */
    Position end;    /* the last end position that a link gave */
    Position commit; /* the source commit that the rows stand at */
    Floor floor;
    bool next_link_unsure; /* another program may have applied part of the next link */

    int64_t moved_ms;       /* when rows were last committed, in Unix time */
    int64_t apply_delay_ms; /* of the follower that last ran */
    const char *diverged;   /* the drift that stopped replay, until the next commit; else empty */

    TableFilter filter;
    Names accepted_gaps; /* link ids */
    Names hand_made;     /* "schema.table" of those that no manifest describes */
    Names altered; /* "schema.table" of those that changed, so late rows may break their rules */
    Names relaxed; /* "schema.table" of those whose new constraints still wait */
    Names retired_columns; /* "schema.table.column", dropped, but late rows may still name them */
    Names warnings;        /* what is inferred and not known; they last until a reseed */
    const char *sequences; /* Link.sequences */
    const char *schema;    /* Schema.text, unfiltered; NULL unless asked for */
} Cursor;

/* The strings live in arena. A cursor of a newer format is ERROR_REFUSED. */
bool cursor_read(Target *target, bool with_schema, Arena *arena, Cursor *out, Error *err);
/* The row that stores cursor as the next generation; its schema is stored unless NULL. */
CursorRow cursor_to_row(const Cursor *cursor, Arena *arena);
/* Stores that row in the open transaction. */
bool cursor_write(Target *target, const Cursor *cursor, Error *err);
/* Borrows from cursor. For a target with no cursor, this asks for the newest full. */
Anchor cursor_anchor(const Cursor *cursor);
/* The same, but for the whole chain. */
Anchor cursor_anchor_at_start(const Cursor *cursor);
/* The filtered schema that the target has. cursor must have been read with it. */
const Schema *cursor_schema(const Cursor *cursor, Arena *arena, Error *err);

/* Puts cursor at the end of link, from which it then borrows. Leaves its floor and schema. */
void cursor_move_to(Cursor *cursor, const Link *link, Arena *arena);
const char *cursor_schema_digest(const Schema *schema, Arena *arena);

Bookmark bookmark_at(const Link *link, size_t chunk, uint64_t record);
/* Whether link still opens with the chunks that led to bookmark. */
bool bookmark_holds(const Bookmark *bookmark, const Link *link);
