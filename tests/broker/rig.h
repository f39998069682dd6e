/* tests/broker/rig.h: a broker with a writer, a store in memory, a SQLite file and a clock that
 * only the test moves. */
#pragma once

#include "broker/broker.h"
#include "tests/support/memory_store.h"
#include "tools/synth/synth.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)

typedef struct {
    ManualClock clock;
    MemoryStore *memory;
    Synth *writer;
    const char *path; /* of the target */
    ReplayParts parts;
    Broker *broker;
    ErrorKind store_fault; /* every read fails so, unless it is ERROR_NONE */
} Rig;

/* The store holds a full of t(id, v) with the row 1, and one link that adds the row 2. */
Rig *rig_new(BrokerOptions options);
void rig_free(Rig *rig);

/* Steps the broker whenever it is due, for that long. Stops early if it fails or is done. */
bool rig_try(Rig *rig, int64_t duration_ms, Error *err);
void rig_run(Rig *rig, int64_t duration_ms);
/* While it is down, the target can be neither reached nor read. */
void rig_set_target_down(Rig *rig, bool down);
/* A second connection to the target, which the caller closes. */
Target *rig_other_target(const Rig *rig);
/* Through the sqlite3 program. The result lasts until exit. */
const char *rig_sql(const Rig *rig, const char *sql);

const Status *rig_status(Rig *rig);
StandbyState rig_state(Rig *rig);
size_t rig_requests(Rig *rig);
