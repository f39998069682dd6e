/* replay/cursor/cursor.h: how far a target has come. It lives in the target, and commits with the
 * rows. To add a field, put it in one of the groups below and give it a row in cursor_row.c. */
#pragma once

#include "chain/cache.h"
#include "replay/cursor/counts.h"
#include "replay/cursor/filter.h"
#include "replay/cursor/ids.h"
#include "replay/log/records.h"
#include "replay/log/transactions.h"
#include "replay/parents/parents.h"
#include "replay/schema/verdict.h"
#include "replay/target/target.h"

/* The newest format that this release reads and writes. */
#define CURSOR_FORMAT_VERSION 2

/* Where in the chain the rows stand. */
typedef struct {
    const char *link_id; /* the last link that was applied, in whole or in part */
    const char *link_key;
    int64_t link_created_ns;
    bool link_is_full;
    bool link_unfinished; /* it has whole transactions, or the start of one, still to apply */
    uint64_t link_chunks; /* how many it had */
    Bookmark bookmark;    /* its first record that is not applied */
    Position end;         /* the last end position that a link gave */
    Position commit;      /* the source commit that the rows stand at */
    Floor floor;
    bool next_link_unsure; /* another program may have applied part of the next link */
} CursorPlace;

/* Which chain the target follows, and what it demands of it. */
typedef struct {
    const char *origin; /* Chain.origin */
    const char *source_engine;
    const char *system; /* position_system, once a position has told it */
    bool is_signed;
    bool verified; /* its signatures have been checked, and so always must be */
} CursorTrust;

/* What the target's tables look like. Tables are named "schema.table".
 *
 * A schema change is made in two steps around a link's rows; see replay/schema/migration.h. These
 * are the states in which a commit can leave it:
 *
 *   state       next_text  tightening  reached when
 *   settled     empty      false       the second step is done
 *   loosened    set        false       the limit lies inside the link, or DDL commits by itself
 *   tightening  set        true        DDL commits by itself, and the link's rows are all in */
typedef struct {
    const char *text;      /* schema_text, unfiltered; NULL unless it was asked for */
    const char *digest;    /* of that text */
    int64_t created_ns;    /* of the link that it comes from */
    const char *next_text; /* the schema that a change is on its way to */
    /* In memory, a link's own schema stands in for either text, which is made only to be stored. A
     * catch-up may pass hundreds of schemas, of megabytes each. */
    const Schema *taken, *next;
    bool tightening;
    const char *sequences; /* Link.sequences */
    bool prepared;         /* the operator made the tables, and a reseed keeps their definitions */
    Names hand_made;       /* tables that no manifest describes */
    Names passed_over;     /* other such tables, whose rows the operator has chosen to lose */
    Names altered;         /* tables that changed, so late rows may break their rules */
    Names relaxed;         /* tables whose new constraints still wait */
    Names retired_columns; /* "schema.table.column", dropped, but late rows may still name them */
    Names added_columns;   /* these two are as in a SchemaHistory */
    Renames old_names;
    /* Until the change is settled: its renames, and how many of them the target has had. */
    Renames renames;
    int64_t renames_made;
    Names set_aside; /* from before those renames until the target's put_back */
    Parents parents;
    Names unenforced; /* see replay/schema/unenforced.h */
    SeenIds *seen_ids;
} CursorSchema;

/* What the operator has chosen, kept so that no flag has to be given twice. */
typedef struct {
    TableFilter filter;
    Answers answers;        /* see replay/schema/answers.h */
    Names accepted_gaps;    /* link ids */
    int64_t apply_delay_ms; /* of the follower that last ran */
    /* Tables that a narrower filter has left in the target. They have the shape of the schema with
     * this digest, unless it is empty. */
    Names unfollowed;
    const char *unfollowed_digest;
} CursorPolicy;

/* What `status` reports even when no follower runs. */
typedef struct {
    int64_t moved_ms;     /* when rows were last committed, in Unix time */
    const char *diverged; /* the drift that stopped replay, until the next commit; else empty */
    /* Likewise, why replay stands before a link that it cannot apply exactly, and the way on. */
    const char *blocked, *blocked_hint;
    Names warnings;      /* what is inferred and not known; they last until every table is proven */
    const char *tail_id; /* the chain's last incremental at that commit, if it was not applied */
} CursorHealth;

#define WARNING_REDACTED "the chain is redacted: some values are not the source's"

/* A zeroed FullMark names no full. */
typedef struct {
    const char *id;
    int64_t created_ns;
} FullMark;

/* A table whose rows rest on an inference, or are known to differ from a full's. */
typedef struct {
    const char *table;  /* "schema.table" */
    const char *since;  /* a link's id; empty if it is not known */
    const char *reason; /* a clause: "column tier was added at f8e4dd5a" */
} Unproven;

typedef struct {
    const Unproven *items;
    size_t count;
} UnprovenList;

/* How far the rows are known to be the source's. A rotated full moves through these fields:
 *
 *   ahead      replay has entered the links after it, and not yet reached its snapshot
 *   passed     the snapshot was reached, and the counts checked; due lists what is left to compare
 *   proven_at  due is empty, and no table had to be given up */
typedef struct {
    RowCounts *counts;
    UnprovenList unproven;
    FullMark ahead, passed, proven_at;
    Names due;
    int64_t warnings_due; /* so many of the first warnings go, if all that is due gets proven */
    /* Tables that were ever repaired or made by hand, and a time: a full that opened before it
     * cannot give their rows. */
    Names corrected;
    int64_t corrected_ns;
} CursorProof;

typedef struct {
    int64_t generation; /* 0 if the target has no cursor, and then nothing else is set */
    bool promoted;
    CursorPlace place;
    CursorTrust trust;
    CursorSchema schema;
    CursorPolicy policy;
    CursorHealth health;
    CursorProof proof;
} Cursor;

/* The strings live in arena. A cursor of a newer format is ERROR_REFUSED. */
bool cursor_read(Target *target, bool with_schema, Arena *arena, Cursor *out, Error *err);
/* The row that stores cursor as the next generation; its schema is stored unless NULL. The row has
 * the oldest format that loses nothing, so an earlier release can take over for as long as it is
 * able to. */
CursorRow cursor_to_row(const Cursor *cursor, Arena *arena);
/* Stores that row in the open transaction. */
bool cursor_write(Target *target, const Cursor *cursor, Error *err);
/* Borrows from cursor. It reaches back to a full that is still to be checked. For a target with no
 * cursor, this asks for the newest full. */
Anchor cursor_anchor(const Cursor *cursor);
/* The same, but for the whole chain. */
Anchor cursor_anchor_at_start(const Cursor *cursor);
/* The schema as the chain has it, and as the target has it: filtered, and less the constraints that
 * wait. cursor must have been read with it. */
const Schema *cursor_whole_schema(const Cursor *cursor, Arena *arena, Error *err);
const Schema *cursor_schema(const Cursor *cursor, Arena *arena, Error *err);
/* What the target takes of one of the chain's schemas. */
const Schema *cursor_followed(const Cursor *cursor, const Schema *whole, Arena *arena);

/* The whole schema that an unsettled change is on its way to. */
const Schema *cursor_next_schema(const Cursor *cursor, Arena *arena, Error *err);

bool cursor_schema_is_settled(const Cursor *cursor);
/* Whether the target has been made ready for rows on their way to schema. */
bool cursor_is_loosened_for(const Cursor *cursor, const Schema *schema);
/* What the target has had since the schema that it keeps. cursor_schema includes these. */
Renames cursor_renames_made(const Cursor *cursor);
/* The old names under which rows may still come. They lapse once their table is proven. */
Renames cursor_old_names(const Cursor *cursor, Arena *arena);

/* table is "schema.table". These copy their strings into arena. */

/* NULL if the table is proven. */
const Unproven *cursor_find_unproven(const Cursor *cursor, const char *table);
/* Whether the rows of that table, which no manifest describes, are lost with the operator's leave.
 */
bool cursor_passes_over(const Cursor *cursor, const char *table);
/* Replaces any earlier mark. since is the id of the link that gave the reason. */
void cursor_mark_unproven(Cursor *cursor, const char *table, const char *since, const char *reason,
                          Arena *arena);
void cursor_mark_proven(Cursor *cursor, const char *table, Arena *arena);
/* Notes which tables of schema stay behind, now that cursor's filter has replaced old_filter. */
void cursor_note_unfollowed(Cursor *cursor, const TableFilter *old_filter, const Schema *schema,
                            Arena *arena);

/* These borrow from link. */

/* A cursor for a target that starts at the end of link, with link's schema. */
Cursor cursor_new(const Chain *chain, const Link *link, CursorPolicy policy, Arena *arena);
/* Notes that the tables of schema were just loaded from full, and so are proven. */
void cursor_note_seeded(Cursor *cursor, const Link *full, const Schema *schema, Arena *arena);
/* Puts cursor at the end of link. Leaves its floor and schema. */
void cursor_move_to(Cursor *cursor, const Link *link, Arena *arena);
/* Notes that the target has link's schema, settled, and forgets the tables that it has lost. */
void cursor_take_schema(Cursor *cursor, const Link *link, Arena *arena);
const char *cursor_schema_digest(const Schema *schema, Arena *arena);
/* For a table that was repaired. Its wrong rows, and not the source's, may be what broke a
 * constraint that was left out, so the next link tries that again. */
void cursor_retry_constraints(Cursor *cursor, const char *table, Arena *arena);
