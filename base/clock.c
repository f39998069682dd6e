#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t id)
{
    struct timespec now;

    clock_gettime(id, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_real_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

static int64_t system_monotonic_ms(Clock *clock)
{
    (void)clock;
    return clock_real_ms();
}

static int64_t system_unix_ms(Clock *clock)
{
    (void)clock;
    return read_ms(CLOCK_REALTIME);
}

Clock *clock_system(void)
{
    static Clock clock = {.monotonic_ms = system_monotonic_ms, .unix_ms = system_unix_ms};

    return &clock;
}

static int64_t manual_ms(Clock *clock)
{
    return ((ManualClock *)clock)->now_ms;
}

void manual_clock_init(ManualClock *clock, int64_t now_ms)
{
    clock->clock = (Clock){.monotonic_ms = manual_ms, .unix_ms = manual_ms};
    clock->now_ms = now_ms;
}
