/* broker/listener.h: serves /metrics, /status, /healthz, /readyz and POST /wake, from threads of
 * its own. */
#pragma once

#include "broker/monitor.h"

typedef struct Listener Listener;

/* address is as for address_listen. Borrows monitor and store. A wake-up is a write to the eventfd
 * wake_fd. */
Listener *listener_open(const char *address, Monitor *monitor, Store *store, int wake_fd,
                        Error *err);
void listener_close(Listener *listener); /* accepts NULL */
/* "http://127.0.0.1:9464" */
const char *listener_url(const Listener *listener);
