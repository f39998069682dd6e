/* broker/pulse.h: reads the writer's heartbeat for scrapes, at a bounded cost to the store. */
#pragma once

#include "broker/monitor.h"

typedef struct Pulse Pulse;

/* Borrows both. */
Pulse *pulse_new(Store *store, Monitor *monitor);
/* Waits for a read that is under way, which stop_request() cuts short. Accepts NULL. */
void pulse_free(Pulse *pulse);

/* Brings the monitor's heartbeat up to date, unless it was read in the last ten seconds. A slow
 * store holds the caller for half a second at most. Safe from several threads. */
void pulse_refresh(Pulse *pulse);
