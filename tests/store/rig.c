#include "tests/store/rig.h"

#include "base/stop.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

Rig rig;

int rig_set_up(void **state)
{
    (void)state;
    test_aws_reset();
    rig.root = env_temp_dir();
    rig.server = http_server_start(rig.root);
    manual_clock_init(&rig.clock, clock_system()->unix_ms(clock_system()));
    rig.options = (StoreOptions){.clock = &rig.clock.clock, .retry = {.attempts = 1}};
    put_file(rig.root, "lineage.json", CATALOG);
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    stop_reset();
    store_close(rig.store);
    rig.store = NULL;
    http_server_stop(rig.server);
    return 0;
}

void rig_open(const char *location)
{
    Store *store = open_store(location, &rig.options);

    store_close(rig.store);
    rig.store = store;
}

void rig_open_s3(void)
{
    rig_open(env_text("s3://bucket?endpoint=%s", http_server_endpoint(rig.server)));
}

void rig_open_at_server(const char *location)
{
    rig.options.endpoint = http_server_endpoint(rig.server);
    rig_open(location);
}

void rig_set_keys(const char *access_key, const char *secret_key)
{
    setenv("AWS_ACCESS_KEY_ID", access_key, 1);
    setenv("AWS_SECRET_ACCESS_KEY", secret_key, 1);
}

const char *last_header(HttpServer *server, const char *name)
{
    const ServerRequest *request =
        http_server_request(server, http_server_counts(server).requests - 1);
    Buffer value = {0};

    require(request);
    server_request_header(request, name, &value);
    const char *kept = env_text("%s", buffer_text(&value));
    buffer_free(&value);
    return kept;
}
