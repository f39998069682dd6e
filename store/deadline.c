#include "store/deadline.h"

#include "base/clock.h"
#include "base/timefmt.h"

/* A transfer has three time-outs in all, and earns more at 4 kB/s. */
enum { TIMEOUTS_IN_ALL = 3, BYTES_PER_MS = 4 };

static int64_t now_ms(void)
{
    return clock_system()->monotonic_ms(clock_system());
}

Deadline deadline_start(int64_t timeout_ms)
{
    int64_t start_ms = now_ms();

    return (Deadline){.timeout_ms = timeout_ms,
                      .heard_ms = start_ms,
                      .end_ms = start_ms + TIMEOUTS_IN_ALL * timeout_ms};
}

void deadline_heard(Deadline *deadline, size_t size_bytes)
{
    deadline->heard_ms = now_ms();
    deadline->spare_bytes += size_bytes;
    deadline->end_ms += (int64_t)(deadline->spare_bytes / BYTES_PER_MS);
    deadline->spare_bytes %= BYTES_PER_MS;
}

void deadline_resume(Deadline *deadline)
{
    int64_t paused_ms = now_ms() - deadline->heard_ms;

    deadline->heard_ms += paused_ms;
    deadline->end_ms += paused_ms;
}

bool deadline_check(const Deadline *deadline, Error *err)
{
    static const char hint[] = "check the network and any proxy, or raise --store-timeout";
    int64_t checked_ms = now_ms();

    if (checked_ms - deadline->heard_ms > deadline->timeout_ms)
        return FAIL(err, ERROR_TRANSIENT, hint, "timed out: the server was silent for %s",
                    duration_format(deadline->timeout_ms).text);
    return checked_ms <= deadline->end_ms ||
           FAIL(err, ERROR_TRANSIENT, hint, "timed out: the answer came at under 4 kB/s");
}
