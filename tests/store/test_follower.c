/* The real program, following a store that misbehaves. Its interval is a few milliseconds, so a
 * fault that lasts for eight ticks stands for one that lasts for minutes. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "tests/e2e/program.h"
#include "tests/store/rig.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

enum { FAILED_TICKS = 8, PATIENT_LOOKS = 6000, LOOK_US = 10000 };

static Synth *writer;
static const char *standby;
static Following following;
static unsigned rows_written;

static int set_up(void **state)
{
    rig_set_up(state);
    rig_set_keys("reader", "hunter2");
    standby = env_text("%s/standby.db", env_temp_dir());
    writer = synth_new(synth_directory(rig.root), NULL);
    synth_run(writer, "table t(id int pk, v text); full");
    rows_written = 0;
    return 0;
}

static int tear_down(void **state)
{
    synth_free(writer);
    return rig_tear_down(state);
}

static void write_link(unsigned rows, unsigned flags)
{
    for (unsigned i = 0; i < rows; i++, rows_written++)
        synth_insert(writer, "t",
                     env_text("id=%u, v=%x", rows_written, rows_written * 2654435761U));
    synth_link(writer, flags);
}

static const char *s3_url(void)
{
    return env_text("'s3://bucket?endpoint=%s'", http_server_endpoint(rig.server));
}

static void start(const char *flags)
{
    following = following_start("%s %s %s", s3_url(), standby, flags);
}

static unsigned long rows_applied(void)
{
    return strtoul(shell("sqlite3 -cmd '.timeout 9000' %s 'select count(*) from t'", standby), NULL,
                   10);
}

#define AWAIT(condition)                                               \
    for (unsigned looks_ = 0; !(condition); looks_++, usleep(LOOK_US)) \
        if (looks_ == PATIENT_LOOKS)                                   \
    stop_test("never came: %s\n%.3000s", #condition, following_log(&following))

static size_t times_asked(const char *part)
{
    const ServerRequest *request;
    size_t count = 0;

    for (size_t i = 0; (request = http_server_request(rig.server, i)); i++)
        count += strstr(request->key, part) != NULL;
    return count;
}

/* The log from its first warning on. */
static const char *log_since_fault(void)
{
    const char *since = strstr(following_log(&following), "warning: ");

    require(since);
    return since;
}

typedef struct {
    const char *name;
    const char *part; /* of the keys that it strikes */
    ServerFault fault;
    const char *cause;
    const char *flags;
} OutageCase;

static const OutageCase outages[] = {
    {"a listed chunk is absent", "_changes", {.status = 404, .code = "NoSuchKey"}, "changes-0", ""},
    {"a chunk's body ends early under a 200", "_changes", {.send = SEND_HALF}, "ended early", ""},
    {"lineage.json is half written", "lineage.json", {.body = "{\"segments\": [{"}, "lineage", ""},
    {"403 on the token",
     "lineage.json",
     {.status = 403, .code = "AccessDenied"},
     "s3:GetObject",
     ""},
    {"500 on the token's manifest", "incr-", {.status = 500}, "HTTP 500", ""},
    {"503 SlowDown", "", {.status = 503, .code = "SlowDown"}, "SlowDown", ""},
    {"429", "", {.status = 429}, "HTTP 429", ""},
    {"408", "", {.status = 408}, "HTTP 408", ""},
    {"headers arrive, then silence",
     "_changes",
     {.send = SEND_HEADERS_ONLY},
     "timed out",
     "--store-timeout 300ms"},
    {"RequestTimeTooSkewed", "", {.status = 403, .code = "RequestTimeTooSkewed"}, "clock", ""},
};

static void outlives_an_outage(void **state)
{
    const OutageCase *c = *state;

    write_link(1, 0);
    start(env_text("--interval 5ms %s", c->flags));
    AWAIT(rows_applied() == 1);
    http_server_inject(rig.server, c->part, -1, c->fault);
    http_server_reset(rig.server);
    write_link(1, 0);
    AWAIT(times_asked(c->part) >= FAILED_TICKS);
    assert_int_equal(rows_applied(), 1);
    assert_contains(log_since_fault(), c->cause);
    assert_null(strstr(log_since_fault(), "caught up"));
    http_server_heal(rig.server);
    AWAIT(rows_applied() == 2);
    following_stop(&following);
    assert_null(strstr(following_log(&following), "hunter2"));
}

static void a_chunk_is_cut_to_500_bytes(void **state)
{
    Buffer whole = {0};

    (void)state;
    start("--interval 5ms");
    write_link(500, SYNTH_UNLISTED);
    const char *path = env_text("%s/%s", rig.root, synth_chunk_key(writer, 1, 0));
    env_read_file(path, &whole);
    require(whole.size > 500 && truncate(path, 500) == 0);
    synth_catalog(writer);
    AWAIT(times_asked("_changes") >= FAILED_TICKS);
    assert_int_equal(rows_applied(), 0);
    assert_contains(log_since_fault(), "checksum");
    env_write_file(path, buffer_slice(&whole));
    AWAIT(rows_applied() == 500);
    following_stop(&following);
    buffer_free(&whole);
}

static void a_dns_failure_on_the_token_is_retried(void **state)
{
    /* No DNS query can hold so long a label, so the look-up fails on this machine. */
    const char *store = env_text("http://a%064d.invalid/chain", 0);

    (void)state;
    assert_contains(tailrace(1, "follow --once %s %s", store, standby), "DNS");
    following = following_start("%s %s --interval 5ms", store, standby);
    for (int i = 0; i < FAILED_TICKS; i++)
        following_await_tick(&following);
    following_stop(&following);
    assert_null(strstr(following_log(&following), "caught up"));
}

static void retry_after_is_obeyed_even_when_woken(void **state)
{
    (void)state;
    start("");
    http_server_reset(rig.server);
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 429, .headers = "Retry-After: 2\r\n"});
    AWAIT(kill(following.pid, SIGUSR1) == 0 && http_server_counts(rig.server).requests >= 2);
    following_stop(&following);
    int64_t waited_ms =
        http_server_request(rig.server, 1)->at_ms - http_server_request(rig.server, 0)->at_ms;
    assert_true(waited_ms >= 2000);
}

static void a_fresh_token_is_not_asked_for(void **state)
{
    (void)state;
    http_server_inject(rig.server, "", -1,
                       (ServerFault){.headers = "Cache-Control: max-age=61\r\nAge: 60\r\n"});
    start("--interval 5ms");
    following_await_tick(&following);
    following_stop(&following);
    const ServerRequest *first = http_server_request(rig.server, 0);
    const ServerRequest *request;
    for (size_t i = 1; (request = http_server_request(rig.server, i)); i++)
        assert_true(!text_equal(request->key, first->key) || request->at_ms - first->at_ms >= 1000);
    assert_true(times_asked(first->key) >= 2);
}

/* The follower has stopped, so the last tick may lack its second request. */
static void assert_only_token_reads(void)
{
    ServerCounts counts = http_server_counts(rig.server);
    size_t ticks = times_asked("lineage.json");

    assert_in_range(counts.requests, 2 * ticks - 1, 2 * ticks + 1);
    assert_int_equal(counts.gets, counts.requests);
    assert_int_equal(times_asked(synth_link_at(writer, synth_link_count(writer) - 1).key),
                     counts.requests - ticks);
}

static void idle_for(size_t ticks)
{
    start("--interval 1ms");
    http_server_reset(rig.server);
    AWAIT(times_asked("lineage.json") >= ticks);
    following_stop(&following);
    assert_only_token_reads();
}

static void a_hundred_idle_ticks_on_a_thousand_links(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        write_link(1, SYNTH_UNLISTED);
    synth_catalog(writer);
    idle_for(100);
    assert_int_equal(http_server_counts(rig.server).bodies, 0);
    assert_int_equal(rows_applied(), 1000);
}

static void an_idle_tick_is_two_requests_in_every_cloud(void **state)
{
    static const char *const buckets[] = {"gs://bucket", "azblob://bucket"};

    (void)state;
    write_link(1, 0);
    for (size_t i = 0; i < ARRAY_LEN(buckets); i++) {
        following = following_start("%s %s --endpoint %s --token-command 'echo token'", buckets[i],
                                    standby, http_server_endpoint(rig.server));
        http_server_reset(rig.server);
        following_tick(&following);
        following_stop(&following);
        assert_int_equal(http_server_counts(rig.server).requests, 2);
        assert_int_equal(http_server_counts(rig.server).unchanged, 2);
        assert_string_equal(last_header(rig.server, "Authorization"), "Bearer token");
    }
    assert_int_equal(rows_applied(), 1);
}

static void a_weak_or_ignored_etag_causes_no_rebuild(void **state)
{
    (void)state;
    write_link(1, 0);
    write_link(1, 0);
    http_server_set_validation(rig.server, VALIDATE_WEAK_ETAG);
    idle_for(20);
    http_server_set_validation(rig.server, VALIDATE_NEVER);
    idle_for(20);
}

/* The interval and the time-out are an hour, so these two would hang if they waited for either. */
static void sigterm_is_answered_mid_download(void **state)
{
    (void)state;
    start("--store-timeout 1h");
    http_server_inject(rig.server, "_changes", -1, (ServerFault){.send = SEND_HEADERS_ONLY});
    write_link(1, 0);
    require(kill(following.pid, SIGUSR1) == 0);
    AWAIT(times_asked("_changes") == 1);
    following_stop(&following);
    assert_int_equal(rows_applied(), 0);
}

static void a_directory_wakes_its_follower(void **state)
{
    (void)state;
    following = following_start("%s %s", rig.root, standby);
    write_link(1, 0);
    AWAIT(rows_applied() == 1);
    synth_run(writer, "insert t id=100; grow");
    AWAIT(rows_applied() == 2);
    following_stop(&following);
}

static void a_chain_with_no_catalog_is_found_by_listing(void **state)
{
    const char *bucket = test_bucket_new();

    (void)state;
    write_link(2, 0);
    write_link(3, 0);
    require(remove(env_text("%s/lineage.json", rig.root)) == 0);
    test_bucket_upload(bucket, "a b/x=1+é%/", rig.root);
    test_bucket_use_reader(bucket);
    tailrace(0, "follow --once '%s' %s", test_bucket_url(bucket, "a b/x=1+é%"), standby);
    assert_int_equal(rows_applied(), 5);
}

static void a_url_may_name_the_catalog_but_not_a_segment(void **state)
{
    const char *endpoint = http_server_endpoint(rig.server);

    (void)state;
    write_link(2, 0);
    synth_rotate(writer, 0);
    const char *full = synth_link_at(writer, 2).key;
    const char *segment = env_text("%.*s", (int)strcspn(full, "/"), full);
    assert_contains(
        tailrace(2, "follow s3://bucket/%s %s --endpoint %s", segment, standby, endpoint),
        "holds lineage.json: s3://bucket");
    tailrace(2, "follow %s/%s %s", http_server_http_url(rig.server), full, standby);
    tailrace(0, "follow --once 's3://bucket/lineage.json?endpoint=%s' %s", endpoint, standby);
    tailrace(0, "verify %s/lineage.json", http_server_http_url(rig.server));
    assert_int_equal(rows_applied(), 2);

    http_server_inject(rig.server, "", -1, (ServerFault){.body = "\n<!doctype html>"});
    assert_contains(tailrace(3, "verify %s", http_server_http_url(rig.server)), "a web page");
}

/* Every other request for each key. */
static void fail_first_attempts(void *context, const ServerRequest *request, ServerFault *fault)
{
    Map *failed = context;
    char name[2048];

    snprintf(name, sizeof name, "%s?%s", request->key, request->query);
    bool again = map_get(failed, slice_of(name));
    map_put(failed, slice_of(name), again ? NULL : failed);
    if (!again)
        fault->status = 503;
}

static void every_command_outlives_a_failure_of_each_request(void **state)
{
    static const char *const with_target[] = {"follow --once", "check", "status", "audit",
                                              "restore"};
    static const char *const alone[] = {"verify --restore", "inspect", "list", "changes",
                                        "export --table t"};
    Map failed = {0};

    (void)state;
    write_link(2, 0);
    write_link(3, 0);
    http_server_set_hook(rig.server, fail_first_attempts, &failed);
    for (size_t i = 0; i < ARRAY_LEN(with_target); i++)
        tailrace(0, "%s %s %s", with_target[i], s3_url(), standby);
    for (size_t i = 0; i < ARRAY_LEN(alone); i++)
        tailrace(0, "%s %s", alone[i], s3_url());
    http_server_set_hook(rig.server, NULL, NULL);
    assert_int_equal(rows_applied(), 5);
    map_free(&failed);
}

static void refuse_missing_keys(void *context, const ServerRequest *request, ServerFault *fault)
{
    char path[1024];

    snprintf(path, sizeof path, "%s/%s", (const char *)context, request->key);
    if (request->listing || access(path, F_OK) != 0)
        *fault = (ServerFault){.status = 403, .code = "AccessDenied"};
}

static void a_bucket_that_permits_only_reads_is_followed(void **state)
{
    (void)state;
    write_link(2, 0);
    http_server_set_hook(rig.server, refuse_missing_keys, (void *)rig.root);
    tailrace(0, "follow --once %s %s", s3_url(), standby);
    assert_int_equal(rows_applied(), 2);
    tailrace(0, "status %s %s", s3_url(), standby);
}

#define FOLLOWER_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLLOWER_TEST(a_chunk_is_cut_to_500_bytes),
        FOLLOWER_TEST(a_dns_failure_on_the_token_is_retried),
        FOLLOWER_TEST(retry_after_is_obeyed_even_when_woken),
        FOLLOWER_TEST(a_fresh_token_is_not_asked_for),
        FOLLOWER_TEST(a_hundred_idle_ticks_on_a_thousand_links),
        FOLLOWER_TEST(an_idle_tick_is_two_requests_in_every_cloud),
        FOLLOWER_TEST(a_weak_or_ignored_etag_causes_no_rebuild),
        FOLLOWER_TEST(sigterm_is_answered_mid_download),
        FOLLOWER_TEST(a_directory_wakes_its_follower),
        FOLLOWER_TEST(a_chain_with_no_catalog_is_found_by_listing),
        FOLLOWER_TEST(a_url_may_name_the_catalog_but_not_a_segment),
        FOLLOWER_TEST(every_command_outlives_a_failure_of_each_request),
        FOLLOWER_TEST(a_bucket_that_permits_only_reads_is_followed),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + RUN_TABLE_WITH(outages, outlives_an_outage, set_up, tear_down);
}
