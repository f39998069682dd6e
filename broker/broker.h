/* broker/broker.h: keeps one target following one store. It never sleeps: it says when it is next
 * due, so a test runs a day of ticks at once. Not thread-safe, except for its monitor. */
#pragma once

#include "broker/monitor.h"
#include "broker/pace.h"
#include "broker/standing.h"

typedef struct Broker Broker;

typedef struct {
    ReplayOptions replay; /* the broker is its observer */
    PaceOptions pace;
    Random jitter;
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
/* Whether the target stands at ReplayOptions.until, so that nothing is left to do. */
bool broker_is_done(const Broker *broker);
/* After a good tick that applied all there is: says why until is still not reached, if it is
 * not. */
bool broker_explain_wait(const Broker *broker, const ReplayOutcome *outcome, Buffer *out);

/* The broker owns both. */
Monitor *broker_monitor(Broker *broker);
const Standing *broker_standing(const Broker *broker);
