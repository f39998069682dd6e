/* broker/metrics.h: Prometheus's text format. */
#pragma once

#include "broker/monitor.h"

void metrics_write(Monitor *monitor, const StoreCounts *counts, Buffer *out);
