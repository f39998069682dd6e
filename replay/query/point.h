/* replay/query/point.h: what every query works with, and the points of a chain that it asks about.
 * No more of the chain is read than those call for. */
#pragma once

#include "replay/log/reach.h"
#include "replay/log/records.h"
#include "replay/replay.h"

/* Set the first three members, and zero the rest. */
typedef struct {
    ReplayParts parts; /* with no target */
    size_t memory_bytes;
    ReplayObserver observer; /* only its progress is used */

    const Chain *chain; /* parts.cache owns it */
    /* Replay into a scratch copy reads the chain through this one, and so never frees chain. */
    ChainCache *scratch_cache;
    Names told_unproven; /* the tables that a warning has named */
    Arena arena;
} Query;

typedef struct {
    Until until;
    Limit limit;
    size_t full; /* the newest one that the point can be reached from */
} ChainPoint;

void query_free(Query *query);
ChainSource query_source(const Query *query);
void query_progress(const Query *query, const char *what, uint64_t done, uint64_t total);
/* Brings a scratch target to options->until. The other options are set here. */
bool query_replay(Query *query, Target *scratch, const ReplayOptions *options, ReplayOutcome *out,
                  Error *err);

/* Sets query->chain, and fills in points whose until is set. ERROR_GAP if one is older than every
 * full. */
bool points_locate(Query *query, ChainPoint *points, size_t count, Error *err);
/* Whether every transaction that a takes is one that b takes too. */
bool point_is_at_or_before(const ChainPoint *a, const ChainPoint *b);
/* A position, or the whole id of a link. The text lives in the query's arena. */
const char *point_name(Query *query, const ChainPoint *point);
/* The same for people: "0/1962818" or "link 1c4e916c". */
const char *point_describe(Query *query, const ChainPoint *point);
/* ERROR_GAP, naming the gap before links[index]. */
bool point_fail_at_gap(const Chain *chain, size_t index, const char *hint, Error *err);
