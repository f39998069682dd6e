/* base/stop.h: the process's one request to stop. Every wait and every long loop heeds it. */
#pragma once

#include "base/error.h"

/* Safe in a signal handler. */
void stop_request(void);
bool stop_requested(void);
/* Fails with ERROR_STOPPED once a stop is requested. */
bool stop_check(Error *err);
/* Readable from the request on, for poll(). Never read from it. */
int stop_fd(void);
/* Withdraws the request, for tests. */
void stop_reset(void);
