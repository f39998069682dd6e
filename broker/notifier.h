/* broker/notifier.h: tells systemd that the follower is ready, how it stands, and that it lives.
 * It speaks the sd_notify protocol from a thread of its own, so long work does not silence it. */
#pragma once

#include "broker/monitor.h"

typedef struct Notifier Notifier;

/* Borrows monitor. NULL unless NOTIFY_SOCKET is set. */
Notifier *notifier_start(Monitor *monitor);
void notifier_stop(Notifier *notifier); /* accepts NULL */
