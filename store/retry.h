/* store/retry.h: tries one request again, so that a fault costs only the request that it hit.
 *
 *     for (Retry retry = retry_start(store, gate); retry_next(&retry, err);)
 *         if (attempt(err))
 *             return true;
 *     return false;
 *
 * Only ERROR_TRANSIENT is retried. A momentary fault gets all of the policy's attempts. Any other,
 * such as a denied key or an unknown host, gets three, so that a mistake is reported at once. Each
 * pause is twice the last, less a random part of up to half, and never shorter than the server
 * asked for. A stop request ends it. */
#pragma once

#include "store/store.h"

typedef struct {
    RetryPolicy policy;
    Store *store; /* NULL for a request to another service */
    Gate *gate;
    bool started;
    unsigned failures;
    int64_t attempt_began_ms;
    int64_t waited_ms; /* counts against the policy's patience */
} Retry;

/* Outlasts an outage of about ten seconds, since the command fails when a request does. */
RetryPolicy retry_policy_of_single_run(void);
/* Gives up sooner: the follower then shows the fault in its status, and goes on at its own pace.
 * interval_ms is its shortest interval, or 0 for the default. */
RetryPolicy retry_policy_of_follower(int64_t interval_ms);

/* For a request to store, whose hold is obeyed and whose retries are counted. gate may be NULL. */
Retry retry_start(Store *store, Gate *gate);
/* Waits until the next attempt is due. From the second call on, err holds the last one's fault.
 * False if there is to be none, and err then says why. */
bool retry_next(Retry *retry, Error *err);
/* The attempt that just failed did get somewhere, so the failures before it no longer count. */
void retry_note_progress(Retry *retry);
