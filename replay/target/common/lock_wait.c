#include "replay/target/common/lock_wait.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"

/* With the longest pause, new readers are held up for a fifth of the time. */
enum { FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 2000, LOG_EVERY_MS = 60 * 1000 };

bool lock_wait_pause(LockWait *wait, const char *blocker, Error *err)
{
    int64_t now_ms = clock_real_ms();

    if (!wait->pause_ms)
        wait->since_ms = now_ms - LOCK_ATTEMPT_MS;
    if (strncmp(wait->logged, blocker, sizeof wait->logged - 1) != 0 ||
        now_ms - wait->logged_ms >= LOG_EVERY_MS) {
        log_warn("a schema change waits for a lock, and lets readers through meanwhile: %s",
                 blocker);
        snprintf(wait->logged, sizeof wait->logged, "%s", blocker);
        wait->logged_ms = now_ms;
    }
    wait->pause_ms = wait->pause_ms ? MIN(2 * wait->pause_ms, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1, (int)wait->pause_ms);
    return stop_check(err);
}

void lock_wait_end(const LockWait *wait)
{
    if (wait->pause_ms)
        log_info("got the locks after %" PRId64 "s", (clock_real_ms() - wait->since_ms) / 1000);
}
