/* broker/journal.h: the follower's log: what it applied, and what stands in its way. Idle ticks
 * say nothing, and a fault that lasts is repeated ever more rarely. */
#pragma once

#include "broker/pace.h"
#include "replay/replay.h"

/* Set clock; the rest starts zeroed. */
typedef struct {
    Clock *clock;
    bool greeted; /* has said that it is caught up, since the start or the last fault */
    Error fault;  /* the last one logged; ERROR_NONE once it has passed */
    int64_t fault_since_ms, fault_logged_ms;
} Journal;

/* What a store has been asked, so far or in one tick. */
typedef struct {
    uint64_t requests, unchanged, bytes;
} Cost;

Cost journal_cost(const Store *store);
/* Only with --verbose. */
void journal_tick(Cost before, Cost after, int64_t took_ms);
/* A seed, or a commit. */
void journal_step(const ReplayStep *step);
/* After a good tick of a running follower. awaited is why --until is not reached, or empty. */
void journal_settled(Journal *journal, const ReplayOutcome *outcome, const Pace *pace,
                     const char *awaited);
/* One that will be retried. */
void journal_fault(Journal *journal, const Error *fault);
