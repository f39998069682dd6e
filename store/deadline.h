/* store/deadline.h: gives up on a transfer that falls silent, or that only trickles. It goes by
 * the system's clock, as sockets do. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    int64_t timeout_ms;
    int64_t heard_ms;
    int64_t end_ms;
    size_t spare_bytes;
} Deadline;

Deadline deadline_start(int64_t timeout_ms);
/* Call when bytes arrive. */
void deadline_heard(Deadline *deadline, size_t size_bytes);
/* Forgives the time since then, which we spent waiting for room. */
void deadline_resume(Deadline *deadline);
bool deadline_check(const Deadline *deadline, Error *err);
