#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static void open_http(ServerValidation validation)
{
    http_server_set_validation(rig.server, validation);
    rig_open(http_server_http_url(rig.server));
}

static void write_catalog(const char *content, int64_t mtime)
{
    put_file(rig.root, "lineage.json", content);
    set_mtime(rig.root, "lineage.json", mtime);
}

static void a_weak_etag_hides_no_change(void **state)
{
    (void)state;
    open_http(VALIDATE_WEAK_ETAG);
    Validator known = read_equals(rig.store, "lineage.json", NULL, CATALOG).validator;
    put_file(rig.root, "lineage.json", "new");
    read_equals(rig.store, "lineage.json", &known, "new");
    assert_int_equal(http_server_counts(rig.server).conditional, 0);
}

static void two_writes_in_one_second_are_both_seen(void **state)
{
    static const ServerValidation by_date[] = {VALIDATE_DATE, VALIDATE_MTIME_ETAG};
    static const ServerFault in_that_second = {.headers =
                                                   "Date: Tue, 14 Nov 2023 22:13:20 GMT\r\n"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(by_date); i++) {
        open_http(by_date[i]);
        write_catalog("one", 1700000000);
        http_server_inject(rig.server, "", 1, in_that_second);
        Validator known = read_equals(rig.store, "lineage.json", NULL, "one").validator;
        write_catalog("two", 1700000000);
        known = read_equals(rig.store, "lineage.json", &known, "two").validator;
        assert_int_equal(read_object(rig.store, "lineage.json", &known).status, OBJECT_UNCHANGED);
    }
}

static void a_file_that_goes_back_in_time_is_seen(void **state)
{
    (void)state;
    open_http(VALIDATE_DATE);
    write_catalog("new", 1700000000);
    Validator known = read_equals(rig.store, "lineage.json", NULL, "new").validator;
    write_catalog("old", 1600000000);
    read_equals(rig.store, "lineage.json", &known, "old");
}

static void a_date_is_trusted_for_five_minutes(void **state)
{
    (void)state;
    open_http(VALIDATE_DATE);
    write_catalog("one", 1700000000);
    Validator known = read_equals(rig.store, "lineage.json", NULL, "one").validator;
    write_catalog("two", 1700000000);
    rig.clock.now_ms += 299000;
    Object same = read_object(rig.store, "lineage.json", &known);
    assert_int_equal(same.status, OBJECT_UNCHANGED);
    rig.clock.now_ms += 1000;
    read_equals(rig.store, "lineage.json", &same.validator, "two");
}

static void a_304_carries_freshness_too(void **state)
{
    (void)state;
    open_http(VALIDATE_ETAG);
    http_server_inject(rig.server, "", -1,
                       (ServerFault){.headers = "Cache-Control: max-age=60\r\nAge: 15\r\n"});
    Object first = read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_int_equal(first.fresh_ms, 45000);
    assert_int_equal(read_object(rig.store, "lineage.json", &first.validator).fresh_ms, 45000);
}

static void nothing_is_sent_before_retry_after(void **state)
{
    static const struct {
        const char *headers;
        int64_t wait_ms;
    } cases[] = {
        {"Retry-After: 60\r\n", 60000},
        {"Date: Tue, 14 Nov 2023 22:13:20 GMT\r\nRetry-After: Tue, 14 Nov 2023 22:15:20 GMT\r\n",
         120000},
        {"Retry-After: 999999999999\r\n", 3600000},
    };
    Error err = {0};
    KeyList keys;

    (void)state;
    rig_open(http_server_s3_url(rig.server));
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        http_server_reset(rig.server);
        http_server_inject(rig.server, "", 1,
                           (ServerFault){.status = 429, .headers = cases[i].headers});
        read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
        rig.clock.now_ms += cases[i].wait_ms - 1;
        read_fails(rig.store, "another", ERROR_TRANSIENT);
        assert_false(store_list(rig.store, "", &keys, &err));
        assert_int_equal(http_server_counts(rig.server).requests, 1);
        rig.clock.now_ms += 2;
        read_equals(rig.store, "lineage.json", NULL, CATALOG);
    }
}

static void the_urls_password_and_query_go_with_each_request(void **state)
{
    const char *plain = http_server_http_url(rig.server);

    (void)state;
    rig_open(env_text("http://me:pw@%s/?sig=a%%2Fb", plain + strlen("http://")));
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "Authorization"), "Basic bWU6cHc=");
    assert_string_equal(http_server_request(rig.server, 0)->query, "sig=a%2Fb");
    assert_contains(rig.store->name, plain);
}

static void a_redirect_is_followed_without_the_password(void **state)
{
    HttpServer *mirror = http_server_start(rig.root);
    const char *location = env_text("Location: %s/lineage.json\r\n", http_server_http_url(mirror));

    (void)state;
    rig_open(env_text("http://me:pw@%s", http_server_http_url(rig.server) + strlen("http://")));
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 302, .headers = location, .body = "moved"});
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(mirror, "Authorization"), "");
    http_server_stop(mirror);

    location = env_text("Location: file://%s/lineage.json\r\n", rig.root);
    http_server_inject(rig.server, "", 1, (ServerFault){.status = 302, .headers = location});
    read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
}

static void only_json_is_decoded(void **state)
{
    Buffer stored = {0};

    (void)state;
    open_http(VALIDATE_ETAG);
    require(env_shell(NULL, "cd '%s' && gzip <lineage.json | tee chunk.jsonl.gz >manifest.json",
                      rig.root) == 0);
    env_read_file(env_text("%s/chunk.jsonl.gz", rig.root), &stored);
    http_server_inject(rig.server, "", -1, (ServerFault){.headers = "Content-Encoding: gzip\r\n"});
    read_equals(rig.store, "manifest.json", NULL, CATALOG);
    Object chunk = read_object(rig.store, "chunk.jsonl.gz", NULL);
    assert_true(slice_equal(buffer_slice(&chunk.body), buffer_slice(&stored)));
    buffer_free(&chunk.body);
    buffer_free(&stored);
}

/* No DNS query can hold a label of over 63 bytes, so the look-up fails on this machine. */
static void a_dns_failure_is_an_outage(void **state)
{
    (void)state;
    rig_open(env_text("http://a%064d.invalid/chain", 0));
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.hint, "DNS");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_weak_etag_hides_no_change),
        RIG_TEST(two_writes_in_one_second_are_both_seen),
        RIG_TEST(a_file_that_goes_back_in_time_is_seen),
        RIG_TEST(a_date_is_trusted_for_five_minutes),
        RIG_TEST(a_304_carries_freshness_too),
        RIG_TEST(nothing_is_sent_before_retry_after),
        RIG_TEST(the_urls_password_and_query_go_with_each_request),
        RIG_TEST(a_redirect_is_followed_without_the_password),
        RIG_TEST(only_json_is_decoded),
        RIG_TEST(a_dns_failure_is_an_outage),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
