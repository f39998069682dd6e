/* base/clock.h: time as an argument, so that a test runs a week at once. */
#pragma once

#include <stdint.h>

typedef struct Clock Clock;

struct Clock {
    int64_t (*monotonic_ms)(Clock *clock);
    int64_t (*unix_ms)(Clock *clock);
};

Clock *clock_system(void);
/* The system's monotonic time, for a wait that is real whatever clock a test has set. */
int64_t clock_real_ms(void);

/* Moves only when its owner changes now_ms, which is Unix time. */
typedef struct {
    Clock clock;
    _Atomic int64_t now_ms;
} ManualClock;

void manual_clock_init(ManualClock *clock, int64_t now_ms);
