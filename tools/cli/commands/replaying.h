/* tools/cli/commands/replaying.h: what follow and restore share. */
#pragma once

#include "broker/broker.h"
#include "tools/cli/run.h"

/* The broker that run's options describe. */
Broker *replaying_start(Run *run, Error *err);
/* One tick, then a line that says where the target stands. */
bool replaying_once(Run *run, Broker *broker, Error *err);
/* Records the target's state in run, and frees broker. */
void replaying_end(Run *run, Broker *broker);
/* The --json report of a run that went well. */
json_t *replaying_report(Broker *broker);
