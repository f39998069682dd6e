/* replay/replay.h: brings a target up to a chain. Not thread-safe. */
#pragma once

#include "replay/cursor/cursor.h"

typedef struct Replay Replay;

/* Inclusive; replay stops at a source commit. */
typedef struct {
    enum { UNTIL_END, UNTIL_LINK, UNTIL_POSITION, UNTIL_TIME } kind;
    const char *text; /* a link id or unique prefix; a position as printed */
    int64_t unix_ms;  /* takes the links that had closed by then */
} Until;

/* Told after each commit. The pointers last for the call. */
typedef struct {
    bool seeded;          /* from a full; else incrementals were applied */
    const Cursor *cursor; /* as committed */
    size_t links, tables;
    uint64_t transactions, inserts, updates, deletes, truncates;
    int64_t took_ms;
} ReplayStep;

typedef struct {
    void *context;
    void (*committed)(void *context, const ReplayStep *step);
    /* Before any work and after each commit: where the target stands. The pointers last for the
     * call. pending is the first link not wholly applied, or link_count. */
    void (*located)(void *context, const Chain *chain, const Cursor *cursor, size_t pending);
    /* Every few thousand records of long work. what is a table's name or a link's id. */
    void (*progress)(void *context, const char *what, uint64_t done, uint64_t total);
} ReplayObserver;

/* A zeroed ReplayOptions follows the whole chain. Its strings must outlive the replay. */
typedef struct {
    TableFilter filter; /* if empty, the one kept in the target */
    Until until;
    int64_t apply_delay_ms;
    enum { RESEED_NEVER, RESEED_IF_NO_CURSOR, RESEED_ONCE } reseed;
    Names accept_gaps; /* ids, or prefixes, of links whose possible gap is accepted */
    bool accept_inferred;
    const char *at_chain_id; /* where a target with no cursor stands */
    const char *stream_id;   /* which row of sluice_cdc_state to adopt, if there are several */
    size_t memory_bytes;     /* 0 for 256 MiB */
    bool in_source_order;    /* turns folding off, to compare the two */
    ReplayObserver observer; /* any member may be NULL */
} ReplayOptions;

typedef struct {
    enum {
        REPLAY_CAUGHT_UP,
        REPLAY_DELAYED, /* links wait for apply_delay_ms */
        REPLAY_REACHED, /* the target stands at until, and nothing more will be applied */
        REPLAY_REWOUND, /* the chain ends before the cursor */
    } state;
    size_t links_applied; /* also set on failure; a seed counts as one */
    int64_t due_ms;       /* when DELAYED: the Unix time at which the next link may be applied */
} ReplayOutcome;

/* What a replay works with, all borrowed. keyring may be NULL. */
typedef struct {
    Store *store;
    Keyring *keyring;
    ChainCache *cache;
    Target *target;
    Clock *clock;
} ReplayParts;

Replay *replay_new(const ReplayParts *parts, const ReplayOptions *options);
void replay_free(Replay *replay); /* accepts NULL */

/* Call it after each chain_cache_poll. It connects and locks as needed, reads the cursor from the
 * target, seeds or adopts a target that has none, and applies what lies past it. On any failure
 * the target stands at a source commit, and the call may be repeated. */
bool replay_catch_up(Replay *replay, ReplayOutcome *out, Error *err);

/* Builds, in the empty target parts->target, the tables that filter takes exactly as they stood
 * at cursor, which another target holds. Tables made by hand are left out. observer may be NULL. */
bool replay_rebuild(const ReplayParts *parts, const Cursor *cursor, const TableFilter *filter,
                    size_t memory_bytes, const ReplayObserver *observer, Error *err);
