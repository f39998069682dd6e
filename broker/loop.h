/* broker/loop.h: the only place where a follower sleeps. */
#pragma once

#include "broker/broker.h"

/* Steps broker until it is done or fails, or a stop is requested (ERROR_STOPPED). A write to the
 * eventfd wake_fd, or a change that the store's watch reports, wakes it. */
bool loop_run(Broker *broker, Store *store, int wake_fd, Error *err);
