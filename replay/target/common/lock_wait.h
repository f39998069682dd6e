/* replay/target/common/lock_wait.h: how a driver waits for a lock that stops readers.
 *
 * While a request for such a lock waits behind an old reader, the server queues every new reader
 * behind the request. So a driver asks for at most LOCK_ATTEMPT_MS, lets go of all that it got,
 * calls lock_wait_pause, and asks again, for as long as it takes. */
#pragma once

#include "base/error.h"

#define LOCK_ATTEMPT_MS 500

/* Zero it before the first attempt. */
typedef struct {
    int64_t since_ms, logged_ms, pause_ms;
    char logged[256];
} LockWait;

/* Logs who is in the way, when that changes and once a minute, and pauses for longer each time.
 * blocker is as "table orders is in use by process 4242 (user ann, psql)": it holds nothing that
 * changes from one attempt to the next. Fails only with ERROR_STOPPED. */
bool lock_wait_pause(LockWait *wait, const char *blocker, Error *err);
/* Logs that the wait is over, if there was one. */
void lock_wait_end(const LockWait *wait);
