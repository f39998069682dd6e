/* broker/monitor.h: what a follower knows about itself, shared with the threads that report it.
 * Nobody holds the lock across a request or a query, so they answer during any replay. */
#pragma once

#include <pthread.h>

#include "replay/cursor/status.h"

typedef enum { TICK_IDLE, TICK_APPLIED, TICK_WAITING, TICK_ERROR, TICK_RESULTS } TickResult;

enum { ERROR_KINDS = ERROR_STOPPED + 1 };

typedef struct {
    uint64_t ticks[TICK_RESULTS];
    uint64_t links, transactions, inserts, updates, deletes, truncates, repaired;
    uint64_t errors[ERROR_KINDS];
} Totals;

typedef struct {
    Clock *clock;
    pthread_mutex_t lock; /* guards all below */
    Status status;
    Totals totals;
    int64_t last_success_ms; /* Unix time; 0 before the first good tick */
    bool started;            /* the first tick has got as far as the target, or has ended */
    bool in_tick;
    /* These two are monotonic times. */
    int64_t beat_ms; /* the follower's last sign of life */
    int64_t tick_due_ms;
    int64_t interval_ms;
    bool overdue; /* status.fault says so, until the next sign of life */
} Monitor;

void monitor_init(Monitor *monitor, Clock *clock, int64_t apply_delay_ms, int64_t interval_ms);
void monitor_free(Monitor *monitor);

/* A follower that hangs cannot report that, so this does: once a tick is overdue, the status has a
 * fault, and no longer claims that the target is caught up. */
void monitor_lock(Monitor *monitor);
void monitor_unlock(Monitor *monitor);

/* The rest take the lock themselves. These are for the broker to call. */

/* A sign of life. */
void monitor_beat(Monitor *monitor);
/* The same, with the monotonic time by which the next tick should begin. */
void monitor_expect_tick(Monitor *monitor, int64_t due_ms);
void monitor_begin_tick(Monitor *monitor);
/* fault is NULL after a good tick. */
void monitor_end_tick(Monitor *monitor, bool applied, const Error *fault);
/* Counts a fault, and shows it until the next good tick. */
void monitor_fault(Monitor *monitor, const Error *fault);
/* As status_locate. at_work says that some follower holds the target. */
void monitor_locate(Monitor *monitor, const Chain *chain, const Cursor *cursor, bool at_work);
/* As status_doubt. */
void monitor_doubt(Monitor *monitor);
/* Takes over arena, which holds list, and leaves it empty. */
void monitor_take_left_out(Monitor *monitor, LeftOutList list, Arena *arena);
void monitor_count_step(Monitor *monitor, const ReplayStep *step);

/* These are for whoever reports on it. */

bool monitor_has_started(Monitor *monitor);
/* Whether the loop still turns. */
bool monitor_is_alive(Monitor *monitor);
/* Whether the target is seeded, the last tick was good and the next is not overdue. If not, says
 * why. */
bool monitor_is_ready(Monitor *monitor, Buffer *why_not);
Totals monitor_totals(Monitor *monitor);
/* A new reference. */
json_t *monitor_status_json(Monitor *monitor);
/* "behind: 2 links, 41s" */
void monitor_summarise(Monitor *monitor, Buffer *out);
