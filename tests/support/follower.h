/* tests/support/follower.h: a follower of a World's store, and a reader of its target. */
#pragma once

#include "replay/replay.h"
#include "tests/support/faulty_target.h"
#include "tests/support/world.h"
#include "tools/synth/model/observe.h"

typedef struct {
    World *world;
    const char *location;
    ReplayOptions options; /* for the next start */
    TableFilter filter;    /* the one that the target must have, whatever options gives */
    ReplayOutcome outcome; /* of the last tick */
    Target *reader;        /* of the cursor */
    Client *client;        /* of the tables */
    /* What a crash takes with it; NULL while it is not running. */
    FaultyTarget *target;
    ChainCache *cache;
    Replay *replay;
} Follower;

/* What a target's cursor says of it. */
typedef struct {
    const char *link_id; /* NULL if it has no cursor */
    bool is_unfinished;
    Position commit, end;
    bool warns_of_stale_rows;
    const char *blocked; /* why replay waits */
    Names unproven, relaxed;
    bool is_half_made; /* a schema change has begun, and not ended */
} Claim;

Follower follower_of(World *world, const char *location);
void follower_start(Follower *follower);
/* As a kill would: all that it holds in memory is lost. */
void follower_stop(Follower *follower);
void follower_free(Follower *follower);

/* Reads the token and catches up. To wait for a full is ERROR_REFUSED. */
bool follower_tick(Follower *follower, Error *err);
Claim follower_claim(Follower *follower, Arena *arena);
/* What a reader sees now. The caller frees it. */
Observation follower_observe(Follower *follower, ObserveDetail detail);
