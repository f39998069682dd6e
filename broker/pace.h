/* broker/pace.h: takes what a tick saw and gives the time of the next. Pure: it reads no clock,
 * and its jitter comes from the seed. All times are monotonic milliseconds. */
#pragma once

#include <stddef.h>

#include "base/random.h"

/* 0 stands for a flag that was not given. min_ms or max_ms makes the pace adaptive, and the
 * interval then stands in for the other. */
typedef struct {
    int64_t interval_ms; /* 30 s by default */
    int64_t min_ms;
    int64_t max_ms;
} PaceOptions;

typedef struct {
    int64_t started_ms;
    int64_t ended_ms;
    bool failed;           /* with an error that may pass */
    bool progressed;       /* something was applied, even if the tick then failed */
    size_t new_links;      /* that appeared in the store since the last tick; 1 if the token
                              changed and the number is unknown */
    int64_t fresh_ms;      /* how long HTTP caching calls the token fresh; else 0 */
    int64_t hold_until_ms; /* the store's, from Retry-After; else 0 */
} PaceTick;

typedef struct {
    int64_t due_ms;
    bool warn_capped; /* the token's freshness was cut to fresh_cap_ms; set once in a row */
    int64_t fresh_cap_ms;
} PacePlan;

/* What is known of the writer's rhythm. */
typedef struct {
    int64_t gaps_ms[7]; /* between the latest links, newest first */
    size_t gap_count;
    bool has_link;
    int64_t link_ms;   /* when the last link is thought to have appeared */
    int64_t period_ms; /* 0 while the gaps show no cadence */
    int64_t lead_ms;   /* how much sooner than expected the next link is looked for */
} Cadence;

/* Callers may read adaptive, floor_ms and ceiling_ms; the rest is private. */
typedef struct {
    bool adaptive;
    int64_t floor_ms; /* the interval, for a fixed pace */
    int64_t ceiling_ms;
    int64_t fresh_cap_ms;
    Random random;
    int64_t own_jitter; /* in ten-thousandths */
    bool has_looked;
    int64_t looked_ms; /* the start of the last good tick */
    int64_t news_ms;
    unsigned failures;
    bool capped;
    int64_t hold_until_ms;
    int64_t wake_debt_ms;
    int64_t woken_ms;
    bool wake_pending;
    Cadence cadence;
} Pace;

void pace_init(Pace *pace, const PaceOptions *options, Random random);
/* Call once after each tick. */
PacePlan pace_next(Pace *pace, const PaceTick *tick);
/* When a tick that was asked for at now_ms may start: now, unless Retry-After forbids it or
 * wake-ups come in a flood (after a burst of ten, one a second). Use the earlier of this and the
 * planned time. Further calls before that tick give the same answer. */
int64_t pace_wake(Pace *pace, int64_t now_ms);
