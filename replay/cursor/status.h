/* replay/cursor/status.h: where a target stands against a chain. What depends on the time is worked
 * out when asked for, so that a Status stays true while it is kept. */
#pragma once

#include "base/jsonout.h"
#include "chain/heartbeat.h"
#include "replay/replay.h"

typedef enum {
    STATE_EMPTY,
    STATE_SEEDING,
    STATE_CAUGHT_UP,
    STATE_BEHIND,
    STATE_DELAYED,
    STATE_GAP,
    STATE_DIVERGED,
    STATE_PROMOTED,
    STATE_BLOCKED, /* before a link that cannot be applied exactly, until the next commit */
    STATE_COUNT,
} StandbyState;

typedef struct {
    char id[17]; /* empty if there is no such link, or it is not known */
    PositionText position;
    int64_t created_ns;
} LinkMark;

/* A zeroed Status is ready for status_locate. A count of -1 and a time of 0 are unknown. */
typedef struct {
    StandbyState state; /* never STATE_DELAYED; see status_state */
    Error obstacle;     /* why it is a gap, diverged or blocked; ERROR_NONE otherwise */
    LinkMark applied, tail;
    int64_t tail_closed_ms;
    int64_t pending_links;
    int64_t waiting_since_ms; /* when the oldest of them closed */
    int64_t moved_ms;         /* when the target last took something */
    int64_t apply_delay_ms;
    int64_t kept_behind; /* links that the store keeps before the first one needed */
    int64_t tables;
    Names warnings;
    UnprovenList unproven; /* tables are named as reports name them, without "public." */
    LinkMark proven_at;
    Arena arena;

    /* status_locate leaves these to its caller. */
    bool follower_running;
    Heartbeat writer;
    Error fault; /* what a follower is retrying; ERROR_NONE otherwise */
    LeftOutList left_out;
    Arena left_out_arena;
} Status;

/* Pure. chain was loaded with cursor_anchor, or is NULL if the store has not answered. */
void status_locate(Status *status, const Chain *chain, const Cursor *cursor);
/* Stops claiming that nothing is pending, for when the store no longer answers. */
void status_doubt(Status *status);
/* Fills a zeroed Status from the target and the store. Changes neither. */
bool status_read(const ReplayParts *parts, Status *out, Error *err);
/* What the chain describes and the target lacks now. cursor was read with its schema. */
bool status_list_left_out(Target *target, const Cursor *cursor, Arena *arena, LeftOutList *out,
                          Error *err);
void status_free(Status *status);

/* now_ms is Unix time. The durations are -1 if unknown. */
StandbyState status_state(const Status *status, int64_t now_ms);
int64_t status_lag_ms(const Status *status, int64_t now_ms);
int64_t status_writer_age_ms(const Status *status, int64_t now_ms);
/* Whether a follower runs, links have long been due, and yet nothing lands. */
bool status_is_stuck(const Status *status, int64_t now_ms);

/* "behind: 2 links, 41s" */
void status_summarise(const Status *status, int64_t now_ms, Buffer *out);
/* "alive, heartbeat 3s ago". True if it is alive. */
bool status_describe_writer(const Status *status, int64_t now_ms, Buffer *out);
/* "14 of 15 tables, against full 0487ef65 (3h ago)" */
void status_describe_proof(const Status *status, int64_t now_ms, Buffer *out);
/* Whether the lag beyond the delay, or the heartbeat's age, can be shown to be within most_ms. If
 * not, they say why. */
bool status_lag_is_within(const Status *status, int64_t most_ms, int64_t now_ms, Buffer *why_not);
bool status_writer_is_within(const Status *status, int64_t most_ms, int64_t now_ms,
                             Buffer *why_not);
json_t *status_to_json(const Status *status, int64_t now_ms);
/* Where a target stands, as Status.applied, and that as JSON: a new reference. */
LinkMark status_mark_of(const Cursor *cursor);
json_t *status_mark_to_json(const LinkMark *mark);
json_t *status_left_out_to_json(LeftOutList list);
const char *status_state_name(StandbyState state);
