/* tests/store/rig.h: a loopback server that holds lineage.json, and a store that reads it. */
#pragma once

#include "tests/store/reading.h"
#include "tests/support/http_server.h"

#define CATALOG "{\"format_version\": 1, \"segments\": [\"long enough to be cut or to trickle\"]}"

typedef struct {
    const char *root;
    HttpServer *server;
    ManualClock clock;
    StoreOptions options;
    Store *store;
} Rig;

extern Rig rig;

/* Around each test. The set-up clears the AWS settings, and turns retries off. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(function) cmocka_unit_test_setup_teardown(function, rig_set_up, rig_tear_down)

/* These replace rig.store. The second signs with whatever keys are to be found. */
void rig_open(const char *location);
void rig_open_s3(void);
void rig_open_at_server(const char *location); /* with the server as its --endpoint */
void rig_set_keys(const char *access_key, const char *secret_key);
/* A header of the last request that server saw, or "". Lasts until exit. */
const char *last_header(HttpServer *server, const char *name);
