/* tests/broker/stage.h: a broker with a writer, a store in memory, a SQLite file and a clock that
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
} Stage;

/* The store holds a full of t(id, v) with the row 1, and one link that adds the row 2. */
Stage *stage_new(BrokerOptions options);
void stage_free(Stage *stage);

/* Steps the broker whenever it is due, for that long. Stops early if it fails or is done. */
bool stage_try(Stage *stage, int64_t duration_ms, Error *err);
void stage_run(Stage *stage, int64_t duration_ms);
/* While it is down, the target can be neither reached nor read. */
void stage_set_target_down(Stage *stage, bool down);
/* A second connection to the target, which the caller closes. */
Target *stage_other_target(const Stage *stage);
/* Through the sqlite3 program. The result lasts until exit. */
const char *stage_sql(const Stage *stage, const char *sql);

const Status *stage_status(Stage *stage);
StandbyState stage_state(Stage *stage);
size_t stage_requests(Stage *stage);
