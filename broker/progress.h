/* broker/progress.h: "orders 1.2M/4.0M rows, 210k/s, 13s left". */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

/* Set clock and unit; the rest starts zeroed. */
typedef struct {
    Clock *clock;
    const char *unit;
    char what[128];
    int64_t started_ms;
    uint64_t first_done;
} Progress;

/* total is 0 if unknown. The rate is measured anew whenever what changes. */
void progress_describe(Progress *progress, const char *what, uint64_t done, uint64_t total,
                       Buffer *out);
/* Hands that to log_progress. */
void progress_log(Progress *progress, const char *what, uint64_t done, uint64_t total);
