#include "store/retry.h"

#include <assert.h>
#include <poll.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/random.h"
#include "base/stop.h"
#include "store/driver.h"

enum {
    FEW_ATTEMPTS = 3,
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 4000,
    /* An attempt may be slow through no fault of the server's, as when the fetcher held it back. */
    LONGEST_COUNTED_ATTEMPT_MS = 20 * 1000,
    FAILURES_WORTH_LOGGING = 7,
    POLL_MS = 50,
};

RetryPolicy retry_policy_of_single_run(void)
{
    return (RetryPolicy){.attempts = 10, .first_pause_ms = FIRST_PAUSE_MS, .patience_ms = 65000};
}

RetryPolicy retry_policy_of_follower(int64_t interval_ms)
{
    return (RetryPolicy){.attempts = 7,
                         .first_pause_ms =
                             interval_ms > 0 ? MIN(interval_ms, FIRST_PAUSE_MS) : FIRST_PAUSE_MS,
                         .patience_ms = 25000};
}

Retry retry_start(Store *store, Gate *gate)
{
    return (Retry){.policy = store->retry, .store = store, .gate = gate};
}

void retry_note_progress(Retry *retry)
{
    retry->failures = 0;
    retry->waited_ms = 0;
}

/* From half of longest_ms to all of it, so that readers who failed together do not return so. */
static int64_t with_jitter(int64_t longest_ms)
{
    Random random = random_from_system();

    return longest_ms - (int64_t)random_below(&random, (uint64_t)longest_ms / 2 + 1);
}

/* Leaves err as it is unless the wait is cut short. */
static bool pause_for(const Retry *retry, int64_t pause_ms, Error *err)
{
    struct pollfd stop = {.fd = stop_fd(), .events = POLLIN};
    int64_t end_ms = clock_real_ms() + pause_ms;

    for (int64_t left_ms; (left_ms = end_ms - clock_real_ms()) > 0;) {
        poll(&stop, 1, (int)MIN(left_ms, POLL_MS));
        if (!gate_check(retry->gate, err))
            return false;
    }
    return true;
}

static bool pause_after_failure(Retry *retry, Error *err)
{
    const RetryPolicy *policy = &retry->policy;

    assert(err->kind != ERROR_NONE);
    if (err->kind != ERROR_TRANSIENT)
        return false;
    retry->failures++;
    retry->waited_ms += MIN(clock_real_ms() - retry->attempt_began_ms, LONGEST_COUNTED_ATTEMPT_MS) +
                        err->retry_after_ms;
    if (retry->failures >=
            (err->momentary ? policy->attempts : MIN(policy->attempts, FEW_ATTEMPTS)) ||
        retry->waited_ms > policy->patience_ms) {
        if (retry->failures > 1)
            error_append(err, " (tried %u times)", retry->failures);
        return false;
    }
    /* In an outage every read ahead fails, and one is enough to find out when it is over. */
    if (retry->gate && retry->failures == FEW_ATTEMPTS)
        retry->gate->await_turn(retry->gate);
    log_write(retry->failures == FAILURES_WORTH_LOGGING || err->retry_after_ms > LONGEST_PAUSE_MS
                  ? LOG_INFO
                  : LOG_DEBUG,
              "trying a request again after: %s", err->message);
    int64_t pause_ms = policy->first_pause_ms << MIN(retry->failures - 1, 16);
    return pause_for(retry, err->retry_after_ms + with_jitter(MIN(pause_ms, LONGEST_PAUSE_MS)),
                     err);
}

/* Retry-After binds every request to the store, and not only the one that it answered. */
static bool await_hold(const Retry *retry, Error *err)
{
    while (retry->store && !store_check_hold(retry->store, err))
        if (err->retry_after_ms > retry->policy.patience_ms ||
            !pause_for(retry, err->retry_after_ms + with_jitter(retry->policy.first_pause_ms), err))
            return false;
    return true;
}

bool retry_next(Retry *retry, Error *err)
{
    bool again = retry->started;

    retry->started = true;
    if ((again && !pause_after_failure(retry, err)) || !gate_check(retry->gate, err) ||
        !await_hold(retry, err))
        return false;
    if (again && retry->store)
        retry->store->counts.retries++;
    retry->attempt_began_ms = clock_real_ms();
    return true;
}
