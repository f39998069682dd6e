/* A fault costs only the request that it hit. Pauses start at a millisecond here. */
#include <sched.h>

#include "base/stop.h"
#include "base/task.h"
#include "store/fetcher.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

enum { ATTEMPTS = 6 };

static void open_retrying(void)
{
    rig_set_keys("reader", "secret");
    rig.options.clock = NULL;
    rig.options.retry = (RetryPolicy){ATTEMPTS, .first_pause_ms = 1, .patience_ms = 60000};
    rig_open_s3();
}

static size_t requests(void)
{
    return http_server_counts(rig.server).requests;
}

typedef struct {
    const char *name;
    ServerFault fault;
    unsigned attempts;
    const char *client;
} FaultCase;

static const FaultCase faults[] = {
    {"a 500", {.status = 500}, ATTEMPTS},
    {"503 SlowDown", {.status = 503, .code = "SlowDown"}, ATTEMPTS},
    {"a 429", {.status = 429}, ATTEMPTS},
    {"a 408", {.status = 408}, ATTEMPTS},
    {"S3's RequestTimeout", {.status = 400, .code = "RequestTimeout"}, ATTEMPTS},
    {"a hang-up", {.send = SEND_NOTHING}, ATTEMPTS},
    {"a cut body", {.send = SEND_HALF}, ATTEMPTS},
    {"a denied key is reported sooner", {.status = 403, .code = "AccessDenied"}, 3},
#ifdef HAVE_LIBS3
    {"a 502 through libs3", {.status = 502}, ATTEMPTS, "libs3"},
    {"a cut body through libs3", {.send = SEND_HALF}, ATTEMPTS, "libs3"},
#endif
};

static void only_a_fault_that_lasts_fails_the_read(void **state)
{
    const FaultCase *c = *state;

    rig.options.s3_client = c->client;
    open_retrying();
    http_server_inject(rig.server, "", (int)c->attempts - 1, c->fault);
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_int_equal(requests(), c->attempts);
    assert_int_equal(rig.store->counts.retries, c->attempts - 1);

    open_retrying();
    http_server_inject(rig.server, "", -1, c->fault);
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, env_text("(tried %u times)", c->attempts));
    assert_int_equal(requests(), 2 * c->attempts);
}

static void a_closed_port_is_waited_for_only_if_it_once_answered(void **state)
{
    (void)state;
    open_retrying();
    Store *never_used = open_store(http_server_s3_url(rig.server), &rig.options);
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    http_server_stop(rig.server);
    rig.server = NULL;
    read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    read_fails(never_used, "lineage.json", ERROR_TRANSIENT);
    assert_int_equal(rig.store->counts.retries, ATTEMPTS - 1);
    assert_int_equal(never_used->counts.retries, 2);
    store_close(never_used);
}

static void pauses_grow_and_obey_retry_after(void **state)
{
    (void)state;
    open_retrying();
    rig.store->retry.first_pause_ms = 16;
    http_server_inject(rig.server, "", 4, (ServerFault){.status = 503});
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 429, .headers = "Retry-After: 1\r\n"});
    read_equals(rig.store, "lineage.json", NULL, CATALOG);

    static const int64_t least_ms[] = {7, 15, 31, 63, 0, 1000};
    for (size_t i = 0; i < ARRAY_LEN(least_ms); i++)
        assert_true(http_server_request(rig.server, i + 1)->at_ms -
                        http_server_request(rig.server, i)->at_ms >=
                    least_ms[i]);
}

static void a_long_retry_after_fails_at_once_and_is_kept(void **state)
{
    (void)state;
    open_retrying();
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 503, .headers = "Retry-After: 3000\r\n"});
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_TRANSIENT).message, "3000");
    assert_contains(read_fails(rig.store, "other", ERROR_TRANSIENT).message, "no requests");
    assert_int_equal(requests(), 1);
}

static void *stop_once_answered(void *unused)
{
    while (rig.store->counts.requests == 0)
        sched_yield();
    stop_request();
    return unused;
}

/* The pause is an hour, so this test would hang if the stop went unheeded. */
static void a_stop_ends_a_pause(void **state)
{
    (void)state;
    open_retrying();
    rig.store->retry.patience_ms = INT32_MAX;
    http_server_inject(rig.server, "", -1,
                       (ServerFault){.status = 503, .headers = "Retry-After: 3600\r\n"});
    pthread_t stopper = thread_start(stop_once_answered, NULL);
    read_fails(rig.store, "lineage.json", ERROR_STOPPED);
    pthread_join(stopper, NULL);
}

static const char *large_text(char first)
{
    Buffer text = {0};

    for (int i = 0; text.size < MIB / 2; i++)
        buffer_printf(&text, "%c%07d", first, i);
    const char *kept = env_text("%s", text.data);
    buffer_free(&text);
    return kept;
}

typedef struct {
    const char *name;
} BucketCase;

static const BucketCase buckets[] = {{"s3://bucket"}, {"gs://bucket"}, {"azblob://bucket"}};

/* More cuts than there are attempts: one that brings bytes does not count. */
static void a_cut_body_goes_on_where_it_ended(void **state)
{
    const BucketCase *c = *state;
    const char *content = large_text('a');

    put_file(rig.root, "chunk", content);
    open_retrying();
    rig_open_at_server(c->name);
    http_server_inject(rig.server, "", ATTEMPTS + 2, (ServerFault){.send = SEND_HALF});
    Object object = read_equals(rig.store, "chunk", NULL, content);
    assert_int_equal(requests(), ATTEMPTS + 3);
    assert_int_equal(rig.store->counts.body_bytes, strlen(content));
    assert_int_equal(object.size_bytes, strlen(content));
    assert_string_equal(last_header(rig.server, "If-Match"), object.validator.etag);
}

typedef struct {
    const char *name;
    ServerValidation validation;
    ServerFault second; /* the answer to the request for the rest */
    size_t requests;
} ChangeCase;

static const ChangeCase changes[] = {
    {"the server obeys If-Match", VALIDATE_ETAG, .requests = 3},
    {"the server knows no ranges", VALIDATE_NEVER, .requests = 2},
    {"a weak ETag guards nothing", VALIDATE_WEAK_ETAG, .requests = 2},
    {"a fresh date guards nothing", VALIDATE_MTIME_ETAG, .requests = 2},
    {"the server takes If-Match for If-None-Match", VALIDATE_ETAG, {.status = 304}, 3},
    {"the server refuses ranges", VALIDATE_ETAG, {.status = 501}, 3},
    {"the server ignores If-Match",
     VALIDATE_ETAG,
     {206, .body = "rest",
      .headers = "ETag: \"new\"\r\nContent-Range: bytes 262144-262147/262148\r\n"},
     3},
};

static const char *second_version;

static void cut_then_replace(void *context, const ServerRequest *request, ServerFault *fault)
{
    const ChangeCase *c = context;

    (void)request;
    if (requests() == 0)
        fault->send = SEND_HALF;
    if (requests() == 1) {
        put_file(rig.root, "chunk", second_version);
        *fault = c->second;
    }
}

static void two_versions_are_never_joined(void **state)
{
    const ChangeCase *c = *state;

    second_version = large_text('b');
    put_file(rig.root, "chunk", large_text('a'));
    open_retrying();
    http_server_set_validation(rig.server, c->validation);
    http_server_set_hook(rig.server, cut_then_replace, *state);
    read_equals(rig.store, "chunk", NULL, second_version);
    assert_int_equal(requests(), c->requests);
}

static void fail_second_page_twice(void *context, const ServerRequest *request, ServerFault *fault)
{
    (void)context;
    if (strstr(request->query, "continuation-token") && requests() < 3)
        *fault = requests() == 1 ? (ServerFault){.status = 500} : (ServerFault){.send = SEND_HALF};
}

static void a_listing_repeats_only_the_page_that_failed(void **state)
{
    Error err = {0};
    KeyList keys;

    (void)state;
    for (int i = 0; i < 1100; i++)
        put_file(rig.root, env_text("k%d", i), "");
    open_retrying();
    http_server_set_hook(rig.server, fail_second_page_twice, NULL);
    require_ok(store_list(rig.store, "k", &keys, &err), err);
    assert_int_equal(keys.count, 1100);
    assert_int_equal(requests(), 4);
    key_list_free(&keys);
}

static void in_an_outage_only_the_next_read_keeps_asking(void **state)
{
    static Request wanted[100];
    Error err = {0};
    Object object;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
        wanted[i] = (Request){.key = env_text("%zu", i), .limit_bytes = MIB};
    open_retrying();
    http_server_inject(rig.server, "", -1, (ServerFault){.status = 503});
    Fetcher *fetcher = fetcher_new(rig.store, wanted, ARRAY_LEN(wanted), MIB);
    while (rig.store->counts.requests < ATTEMPTS + 7 * 3)
        sched_yield();
    assert_int_equal(requests(), ATTEMPTS + 7 * 3); /* eight reads start before a size is known */
    assert_false(fetcher_next(fetcher, &object, &err));
    fetcher_free(fetcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_closed_port_is_waited_for_only_if_it_once_answered),
        RIG_TEST(pauses_grow_and_obey_retry_after),
        RIG_TEST(a_long_retry_after_fails_at_once_and_is_kept),
        RIG_TEST(a_stop_ends_a_pause),
        RIG_TEST(a_listing_repeats_only_the_page_that_failed),
        RIG_TEST(in_an_outage_only_the_next_read_keeps_asking),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    failures +=
        RUN_TABLE_WITH(faults, only_a_fault_that_lasts_fails_the_read, rig_set_up, rig_tear_down);
    failures +=
        RUN_TABLE_WITH(buckets, a_cut_body_goes_on_where_it_ended, rig_set_up, rig_tear_down);
    return failures +
           RUN_TABLE_WITH(changes, two_versions_are_never_joined, rig_set_up, rig_tear_down);
}
