/* Faults on the wire, met by each client that uses one. */
#include "base/stop.h"
#include "base/text.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static const char *const clients[] = {
    "http",  "curl", "gs", "azblob",
#ifdef HAVE_LIBS3
    "libs3",
#endif
};

static const char *client;

static void open_client(void)
{
    rig_set_keys("reader", "hunter2");
    setenv("AZURE_STORAGE_SAS_TOKEN", "sv=1&sig=hunter2", 1);
    rig.options.token_command = text_equal(client, "gs") ? "echo hunter2" : NULL;
    rig.options.s3_client = client;
    if (text_equal(client, "http"))
        rig_open(env_text("http://me:hunter2@%s?token=hunter2",
                          http_server_http_url(rig.server) + strlen("http://")));
    else if (text_equal(client, "gs") || text_equal(client, "azblob"))
        rig_open_at_server(env_text("%s://bucket", client));
    else
        rig_open_s3();
}

typedef struct {
    const char *name;
    ServerFault fault;
    const char *cause; /* in the message, unless the client is libs3 */
    int64_t timeout_ms;
} FaultCase;

static const FaultCase faults[] = {
    {"a 403 is not a missing key", {.status = 403, .code = "AccessDenied"}, "HTTP 403", 0},
    {"a 500", {.status = 500, .code = "InternalError"}, "HTTP 500", 0},
    {"a 502 from a proxy", {.status = 502, .body = "<html>hunter2"}, "HTTP 502", 0},
    {"503 SlowDown", {.status = 503, .code = "SlowDown"}, "HTTP 503", 0},
    {"a 429", {.status = 429}, "HTTP 429", 0},
    {"a 408", {.status = 408}, "HTTP 408", 0},
    {"a 304 that nobody asked for", {.status = 304}, "no condition", 0},
    {"a hang-up", {.send = SEND_NOTHING}, "Empty reply", 0},
    {"the body ends early under a 200", {.send = SEND_HALF}, "ended early", 0},
    {"headers arrive, then silence", {.send = SEND_HEADERS_ONLY}, "silent", 200},
    {"no answer comes", {.delay_ms = 3600000}, "silent", 200},
    {"the body trickles", {.send = SEND_TRICKLE}, "timed out", 200},
};

static void a_fault_is_transient_and_passes(void **state)
{
    const FaultCase *c = *state;

    rig.options.timeout_ms = c->timeout_ms;
    open_client();
    http_server_inject(rig.server, "", -1, c->fault);
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, text_equal(client, "libs3") ? "lineage.json" : c->cause);
    assert_keeps_secret(&err, "hunter2");
    assert_int_equal(rig.store->counts.requests, 1);
    http_server_heal(rig.server);
    if (c->timeout_ms) {
        rig.options.timeout_ms = 0;
        open_client();
    }
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
}

static void a_server_that_is_down_is_an_outage(void **state)
{
    (void)state;
    open_client();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    http_server_stop(rig.server);
    rig.server = NULL;
    read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_int_equal(rig.store->counts.by_status[0], 1);
}

static void one_connection_serves_every_kind_of_answer(void **state)
{
    (void)state;
    open_client();
    for (int i = 0; i < 5; i++) {
        read_equals(rig.store, "lineage.json", NULL, CATALOG);
        assert_int_equal(read_object(rig.store, "absent", NULL).status, OBJECT_MISSING);
    }
    assert_int_equal(http_server_counts(rig.server).connections, 1);
}

static void a_body_of_unknown_size_is_capped(void **state)
{
    Buffer large = {0};

    (void)state;
    open_client();
    buffer_printf(&large, "%*s", (int)(2 * MIB), "");
    put_file(rig.root, "chunk", large.data);
    http_server_inject(rig.server, "", -1, (ServerFault){.send = SEND_UNSIZED});
    read_fails(rig.store, "chunk", ERROR_DAMAGED);
    assert_in_range(rig.store->counts.body_bytes, 0, MIB);
    read_equals(rig.store, "chunk", NULL, large.data);
    buffer_free(&large);
}

static void an_optional_object_may_be_hidden_by_a_403(void **state)
{
    Request request = {.key = "lineage.json.sig", .limit_bytes = MIB, .optional = true};
    Error err = {0};
    Object object;

    (void)state;
    open_client();
    http_server_inject(rig.server, "", -1, (ServerFault){.status = 403, .code = "AccessDenied"});
    if (text_equal(client, "azblob")) {
        /* Not in Azure, where that would let an expired SAS pass for an unsigned chain. */
        assert_false(store_get(rig.store, &request, &object, &err));
        return;
    }
    require_ok(store_get(rig.store, &request, &object, &err), err);
    assert_int_equal(object.status, OBJECT_MISSING);
}

static void stop_during_the_read(void *context, const ServerRequest *request, ServerFault *fault)
{
    (void)context, (void)request;
    fault->send = SEND_HEADERS_ONLY;
    stop_request();
}

/* The time-out is an hour, so this test would hang if the stop went unheeded. */
static void a_stop_ends_a_download(void **state)
{
    (void)state;
    rig.options.timeout_ms = 3600000;
    open_client();
    http_server_set_hook(rig.server, stop_during_the_read, NULL);
    read_fails(rig.store, "lineage.json", ERROR_STOPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_server_that_is_down_is_an_outage),
        RIG_TEST(one_connection_serves_every_kind_of_answer),
        RIG_TEST(a_body_of_unknown_size_is_capped),
        RIG_TEST(an_optional_object_may_be_hidden_by_a_403),
        RIG_TEST(a_stop_ends_a_download),
    };
    int failures = 0;

    for (size_t i = 0; i < ARRAY_LEN(clients); i++) {
        client = clients[i];
        print_message("%s\n", client);
        failures += cmocka_run_group_tests_name(client, tests, NULL, NULL);
        failures +=
            RUN_TABLE_WITH(faults, a_fault_is_transient_and_passes, rig_set_up, rig_tear_down);
    }
    return failures;
}
