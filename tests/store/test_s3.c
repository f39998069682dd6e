#include "base/log.h"
#include "store/aws/endpoint.h"
#include "store/aws/sigv4.h"
#include "store/s3/bucket.h"
#include "tests/store/rig.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* The listing example in Amazon's guide to Signature Version 4. */
static void signs_as_amazon_documents(void **state)
{
    static const AwsKeys keys = {.access_key = "AKIAIOSFODNN7EXAMPLE",
                                 .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
    SignedRequest request = {.method = "GET",
                             .url = "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J",
                             .region = "us-east-1",
                             .service = "s3",
                             .unix_ms = 1369353600000};
    Buffer headers = {0};

    (void)state;
    sigv4_sign(&keys, &request, &headers);
    assert_contains(headers.data,
                    "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    buffer_free(&headers);
}

static void assert_url(const char *location, const StoreOptions *options, const char *expected)
{
    Error err = {0};
    Buffer url = {0};
    Bucket bucket;

    require_ok(bucket_parse(location, options, &bucket, &err), err);
    bucket_url(&bucket, bucket.region, bucket.style == STYLE_PATH, "k", &url);
    assert_string_equal(url.data, expected);
    buffer_free(&url);
    bucket_free(&bucket);
}

static void a_location_leads_to_the_right_url(void **state)
{
    static const char *const cases[][2] = {
        {"s3://b", "https://b.s3.us-east-1.amazonaws.com/k"},
        {"s3://b/p/q/?region=eu-west-1", "https://b.s3.eu-west-1.amazonaws.com/p/q/k"},
        {"s3://b.c/p", "https://s3.us-east-1.amazonaws.com/b.c/p/k"},
        {"s3://b?region=cn-north-1", "https://b.s3.cn-north-1.amazonaws.com.cn/k"},
        {"s3://b?fips=true&dualstack=1", "https://b.s3-fips.dualstack.us-east-1.amazonaws.com/k"},
        {"s3://b?accelerate=true&awssdk=v2", "https://b.s3-accelerate.amazonaws.com/k"},
        {"s3://b?accelerate=true&fips=true", "https://b.s3-fips.us-east-1.amazonaws.com/k"},
        {"s3://20260101//#1/", "https://20260101.s3.us-east-1.amazonaws.com/%231/k"},
        {"s3://b/a%20b/%25?prefix=o/", "https://b.s3.us-east-1.amazonaws.com/o/a%20b/%25/k"},
        {"s3://b?endpoint=https%3A%2F%2Fs3.test%2F", "https://b.s3.test/k"},
        {"s3://b?endpoint=s3.test&use_path_style=true", "https://s3.test/b/k"},
        {"s3://b?endpoint=s3.test&hostname_immutable=true", "https://s3.test/b/k"},
        {"s3://b?endpoint=minio:9000&disable_https=true", "http://minio:9000/b/k"},
        {"s3://b?endpoint=http://[::1]:9000/s3", "http://[::1]:9000/s3/b/k"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_url(cases[i][0], &(StoreOptions){0}, cases[i][1]);
    setenv("AWS_ENDPOINT_URL", "http://general", 1);
    assert_url("s3://b", &(StoreOptions){0}, "http://general/b/k");
    setenv("AWS_ENDPOINT_URL_S3", "http://special", 1);
    assert_url("s3://b", &(StoreOptions){0}, "http://special/b/k");
    assert_url("s3://b?endpoint=url", &(StoreOptions){0}, "https://url/b/k");
    assert_url("s3://b?endpoint=url", &(StoreOptions){.endpoint = "flag"}, "https://flag/b/k");
}

static void assert_service(const char *service, const char *region, const char *expected)
{
    Error err = {0};
    Profile profile;

    profile_load(NULL, &(AwsChoices){0}, &profile);
    char *url = endpoint_of_service(&profile, service, region, &err);
    require_ok(url, err);
    assert_string_equal(url, expected);
    free(url);
    profile_free(&profile);
}

/* These only work out URLs; nothing is sent. */
static void fips_and_dual_stack_apply_to_every_service(void **state)
{
    const StoreOptions none = {0};

    (void)state;
    setenv("AWS_USE_FIPS_ENDPOINT", "True", 1);
    assert_url("s3://b", &none, "https://b.s3-fips.us-east-1.amazonaws.com/k");
    assert_url("s3://b?fips=false", &none, "https://b.s3.us-east-1.amazonaws.com/k");
    assert_service("sts", "us-east-2", "https://sts-fips.us-east-2.amazonaws.com");
    assert_service("sts", "us-gov-west-1", "https://sts.us-gov-west-1.amazonaws.com");
    assert_service("kms", "us-gov-west-1", "https://kms-fips.us-gov-west-1.amazonaws.com");

    put_file(rig.root, "config", "[default]\nuse_dualstack_endpoint = true\n");
    setenv("AWS_CONFIG_FILE", env_text("%s/config", rig.root), 1);
    assert_url("s3://b", &none, "https://b.s3-fips.dualstack.us-east-1.amazonaws.com/k");
    assert_service("kms", "us-east-2", "https://kms-fips.us-east-2.api.aws");
    setenv("AWS_USE_FIPS_ENDPOINT", "false", 1);
    assert_service("sts", "cn-north-1", "https://sts.cn-north-1.api.amazonwebservices.com.cn");
}

static void a_services_section_gives_endpoints(void **state)
{
    const StoreOptions none = {0};

    (void)state;
    put_file(rig.root, "config",
             "[services other]\ns3 =\n  endpoint_url = http://other\n"
             "[services local]\r\nsts =\r\n\tendpoint_url = http://sts\r\n\r\n"
             "s3 =\n  # ours\n  endpoint_url = http://section\n"
             "[default]\nservices = local\nendpoint_url = http://profile\n");
    setenv("AWS_CONFIG_FILE", env_text("%s/config", rig.root), 1);
    assert_url("s3://b", &none, "http://section/b/k");
    assert_service("sts", "r", "http://sts");
    assert_service("kms", "r", "http://profile");
    setenv("AWS_ENDPOINT_URL", "http://variable", 1);
    assert_url("s3://b", &none, "http://variable/b/k");
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true", 1);
    assert_url("s3://b", &none, "https://b.s3.us-east-1.amazonaws.com/k");
}

static void a_denied_kms_key_is_told_from_a_denied_object(void **state)
{
    static const char body[] =
        "<Error><Code>AccessDenied</Code><Message>User: arn:aws:iam::1:user/r is not authorized "
        "to perform: kms:Decrypt on resource: arn:aws:kms:r:1:key/k with "
        "hunter2.</Message></Error>";
    Request signature = {.key = "lineage.json.sig", .limit_bytes = MIB, .optional = true};
    Error err = {0};
    Object object;

    (void)state;
    rig_set_keys("reader", "secret");
    setenv("AWS_SESSION_TOKEN", "hunter2", 1);
    rig_open_s3();
    http_server_inject(rig.server, "", -1, (ServerFault){.status = 403, .body = body});
    /* It must not pass for a missing signature, as other denials do. */
    assert_false(store_get(rig.store, &signature, &object, &err));
    assert_contains(err.message, "HTTP 403 AccessDenied (User: arn:aws:iam::1:user/r is not");
    assert_contains(err.hint, "kms:Decrypt");
    assert_null(strstr(err.hint, "s3:GetObject"));
    assert_keeps_secret(&err, "hunter2");
}

static void a_real_server_takes_a_signed_offer_to_pay(void **state)
{
    const char *bucket = test_bucket_new();

    (void)state;
    test_bucket_put(bucket, "lineage.json", slice_of(CATALOG));
    rig_set_keys(env_need("TEST_S3_ACCESS_KEY"), env_need("TEST_S3_SECRET_KEY"));
    rig.options.requester_pays = true;
    rig_open(test_bucket_url(bucket, ""));
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    rig_open_s3();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "x-amz-request-payer"), "requester");
    assert_contains(last_header(rig.server, "Authorization"), ";x-amz-request-payer,");
}

static void a_proxy_may_rewrite_accept_encoding(void **state)
{
    (void)state;
    rig_set_keys("reader", "secret");
    rig_open_s3();
    Validator known = read_equals(rig.store, "lineage.json", NULL, CATALOG).validator;
    read_object(rig.store, "lineage.json", &known);
    assert_contains(last_header(rig.server, "Authorization"),
                    "SignedHeaders=host;x-amz-content-sha256;x-amz-date,");
}

static void a_proxy_carries_a_virtual_host(void **state)
{
    (void)state;
    setenv("http_proxy", http_server_endpoint(rig.server), 1);
    rig_open("s3://bucket?endpoint=http://s3.localhost");
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_contains(http_server_request(rig.server, 0)->head,
                    "GET http://bucket.s3.localhost/lineage.json ");
}

static void know_no_hosts(void *context, const ServerRequest *request, ServerFault *fault)
{
    (void)context;
    if (strstr(request->head, "//bucket."))
        *fault = (ServerFault){.status = 404, .code = "NoSuchBucket"};
}

static void path_style_is_found_once_where_hosts_fail(void **state)
{
    (void)state;
    setenv("http_proxy", http_server_endpoint(rig.server), 1);
    http_server_set_hook(rig.server, know_no_hosts, NULL);
    rig_open("s3://bucket?endpoint=http://s3.localhost");
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_int_equal(http_server_counts(rig.server).requests, 3);
}

static void a_wrong_region_is_corrected_once(void **state)
{
    static const ServerFault replies[] = {
        {.status = 301, .code = "PermanentRedirect", .headers = "x-amz-bucket-region: far\r\n"},
        {.status = 400,
         .body = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>far</Region></Error>"},
    };

    (void)state;
    rig_set_keys("reader", "secret");
    for (size_t i = 0; i < ARRAY_LEN(replies); i++) {
        rig_open_s3();
        http_server_inject(rig.server, "", 1, replies[i]);
        read_equals(rig.store, "lineage.json", NULL, CATALOG);
        read_equals(rig.store, "lineage.json", NULL, CATALOG);
        assert_contains(last_header(rig.server, "Authorization"), "/far/s3/aws4_request");
        assert_int_equal(rig.store->counts.requests, 3);

        rig_open_s3();
        http_server_inject(rig.server, "", -1, replies[i]);
        Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
        assert_contains(err.hint, "--region");
        assert_int_equal(rig.store->counts.requests, 2);
    }
}

static void request_time_too_skewed(void **state)
{
    (void)state;
    rig_set_keys("reader", "secret");
    rig_open_s3();
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 403,
                                     .code = "RequestTimeTooSkewed",
                                     .headers = "Date: Tue, 14 Nov 2023 22:13:20 GMT\r\n"});
    rig.clock.now_ms = 1700000000000 - 20 * 60000;
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, "clock is 20m behind");
    assert_contains(err.hint, "NTP");
    rig.clock.now_ms = 1700000000000;
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "x-amz-date"), "20231114T221320Z");
}

static void a_missing_bucket_is_not_a_missing_key(void **state)
{
    (void)state;
    rig_open(env_text("s3://other?endpoint=%s", http_server_endpoint(rig.server)));
    Error err = read_fails(rig.store, "lineage.json", ERROR_USAGE);
    assert_contains(err.message, "bucket other does not exist");

    rig_open_s3();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    http_server_inject(rig.server, "", 1, (ServerFault){.status = 404, .code = "NoSuchBucket"});
    read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
}

static void a_public_bucket_is_read_unsigned(void **state)
{
    (void)state;
    rig_open_s3();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "Authorization"), "");
    http_server_inject(rig.server, "", 1, (ServerFault){.status = 403, .code = "AccessDenied"});
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, "no AWS credentials");

    rig_set_keys("reader", "secret");
    rig.options.anonymous = true;
    rig_open_s3();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "Authorization"), "");
}

static void a_real_server_names_the_wrong_key(void **state)
{
    const char *bucket = test_bucket_new();

    (void)state;
    rig_set_keys(env_need("TEST_S3_ACCESS_KEY"), "hunter2");
    rig_open(test_bucket_url(bucket, ""));
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.hint, "key");
    assert_contains(err.message, "HTTP 403");
    assert_keeps_secret(&err, "hunter2");
}

static void a_truncated_page_with_no_token_is_an_error(void **state)
{
#define PAGE(rest) "<ListBucketResult><IsTruncated>true</IsTruncated>" rest "</ListBucketResult>"
    static const char *const cases[][2] = {
        {PAGE("<Contents><Key>a</Key></Contents>"), "no token"},
        {PAGE("<NextContinuationToken>t</NextContinuationToken>"), "repeat"},
        {"<ListBucketResult><Contents><Key>a</Key>", "not an S3 listing"},
        {"<html>welcome</html>", "not an S3 listing"},
        {"<!DOCTYPE a [<!ENTITY b \"c\">]><ListBucketResult/>", "not an S3 listing"},
    };
    Error err = {0};
    KeyList keys;

    (void)state;
    rig_open_s3();
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        http_server_reset(rig.server);
        http_server_inject(rig.server, "", -1, (ServerFault){.body = cases[i][0]});
        assert_false(store_list(rig.store, "", &keys, &err));
        assert_contains(err.message, cases[i][1]);
        assert_int_equal(keys.count, 0);
        assert_in_range(http_server_counts(rig.server).requests, 1, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signs_as_amazon_documents),
        RIG_TEST(a_location_leads_to_the_right_url),
        RIG_TEST(fips_and_dual_stack_apply_to_every_service),
        RIG_TEST(a_services_section_gives_endpoints),
        RIG_TEST(a_denied_kms_key_is_told_from_a_denied_object),
        RIG_TEST(a_real_server_takes_a_signed_offer_to_pay),
        RIG_TEST(a_proxy_may_rewrite_accept_encoding),
        RIG_TEST(a_proxy_carries_a_virtual_host),
        RIG_TEST(path_style_is_found_once_where_hosts_fail),
        RIG_TEST(a_wrong_region_is_corrected_once),
        RIG_TEST(request_time_too_skewed),
        RIG_TEST(a_missing_bucket_is_not_a_missing_key),
        RIG_TEST(a_public_bucket_is_read_unsigned),
        RIG_TEST(a_real_server_names_the_wrong_key),
        RIG_TEST(a_truncated_page_with_no_token_is_an_error),
    };

    log_configure(LOG_WARN, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
