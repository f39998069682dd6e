/* replay/replay.h: brings a target up to a chain. Not thread-safe. */
#pragma once

#include "replay/cursor/standby.h"
#include "replay/log/limit.h"
#include "replay/proof/full_check.h"

typedef struct Replay Replay;

/* A zeroed ReplayOptions follows the whole chain. Its strings must outlive the replay. */
typedef struct {
    TableFilter filter; /* added to the one that the target keeps; see preflight_policy */
    Until until;
    int64_t apply_delay_ms;
    enum { RESEED_NEVER, RESEED_IF_NO_CURSOR, RESEED_ONCE } reseed;
    Names accept_gaps; /* ids, or prefixes, of links whose possible gap is accepted */
    bool accept_inferred;
    bool heal; /* see replay/heal/healer.h */
    ProveLevel prove;
    /* More catch-ups will follow, so a proof may go on in the background between them. Otherwise
     * each catch-up ends its proofs before it returns. */
    bool keeps_running;
    Answers answers;
    const char *at_chain_id; /* where a target with no cursor stands */
    const char *stream_id;   /* which row of sluice_cdc_state to adopt, if there are several */
    size_t memory_bytes;     /* 0 for 256 MiB */
    unsigned jobs;           /* the most connections of a seed; 0 to go by the cores */
    bool in_source_order;    /* turns folding off, to compare the two */
    ReplayObserver observer;
} ReplayOptions;

typedef struct {
    enum {
        REPLAY_CAUGHT_UP,
        REPLAY_DELAYED, /* links wait for apply_delay_ms */
        REPLAY_REACHED, /* the target stands at until, and nothing more will be applied */
        REPLAY_REWOUND, /* the chain ends before the cursor */
        REPLAY_BLOCKED, /* the next link cannot be applied exactly, and a full is awaited */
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
/* Whether a proof in the background has ended, so that a catch-up has work with no news of the
 * store. */
bool replay_has_news(const Replay *replay);
