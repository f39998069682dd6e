/* broker/broker.h: keeps one target following one store. It never sleeps: it says when it is next
 * due, so a test runs a day of ticks at once. Not thread-safe, except for its monitor. */
#pragma once

#include "broker/monitor.h"
#include "broker/pace.h"
#include "broker/seen_cursor.h"

typedef struct Broker Broker;

/* Every tick ends in one of these states. Between ticks the broker looks at the target once a
 * second, which costs the store nothing:
 *
 *   state           next tick               a look at the target
 *   FOLLOWING       at the pace             fails: TARGET_DOWN or TARGET_LOCKED
 *   STORE_DOWN      after a growing pause   changes nothing, as there is nothing to apply
 *   REPLAY_FAILED   after a growing pause   fails: TARGET_DOWN or TARGET_LOCKED
 *   TARGET_DOWN     at the pace             gets the lock: FOLLOWING, and replays at once
 *   TARGET_LOCKED   at the pace             the same
 *   DONE            none
 *
 * A fault that waiting cannot help is no state: it fails the step. */
typedef enum {
    BROKER_FOLLOWING,
    BROKER_STORE_DOWN,    /* the token cannot be read, whatever the state of the target */
    BROKER_REPLAY_FAILED, /* both answer, but a chunk is missing, say, or a write was refused */
    BROKER_TARGET_DOWN,
    BROKER_TARGET_LOCKED, /* by another follower, whose spare this one is */
    BROKER_DONE,          /* the target stands at ReplayOptions.until */
} BrokerState;

typedef struct {
    ReplayOptions replay; /* the broker is its observer */
    PaceOptions pace;
    Random jitter;
    bool lists_left_out; /* in the monitor's status, for a listener to serve */
} BrokerOptions;

/* Borrows the parts, and the strings of options. */
Broker *broker_new(const ReplayParts *parts, const BrokerOptions *options);
void broker_free(Broker *broker); /* accepts NULL */

/* One tick, now: reads the token, and replays what lies past the cursor. */
bool broker_tick(Broker *broker, ReplayOutcome *out, Error *err);

/* Does what is due, if anything: a tick, or between ticks a look at the target, which notices a
 * promotion, a lost connection and a lock set free. Fails only when waiting cannot help. */
bool broker_step(Broker *broker, Error *err);
/* The monotonic time at which to call broker_step again. */
int64_t broker_due_ms(const Broker *broker);
/* Brings the next tick forward, as far as the pace allows. */
void broker_wake(Broker *broker);
BrokerState broker_state(const Broker *broker);
/* After a good tick that applied all there is: says why until is still not reached, if it is
 * not. */
bool broker_explain_wait(const Broker *broker, const ReplayOutcome *outcome, Buffer *out);

/* The broker owns both. */
Monitor *broker_monitor(Broker *broker);
const SeenCursor *broker_seen_cursor(const Broker *broker);
