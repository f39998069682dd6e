/* STS, the container's agent and the instance's metadata are all one mock, on loopback. */
#include <stdio.h>

#include "base/text.h"
#include "base/timefmt.h"
#include "store/aws/service.h"
#include "store/aws/sources.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

enum { MINUTE_MS = 60000 };

static HttpServer *mock;
static _Atomic unsigned issued;
static char answer[512];

static void issue(const char *name, bool as_xml, ServerFault *fault)
{
    static const char xml[] =
        "<R><Credentials><AccessKeyId>%s%u</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey>"
        "<SessionToken>session</SessionToken><Expiration>%s</Expiration></Credentials></R>";
    static const char json[] = "{\"AccessKeyId\":\"%s%u\",\"SecretAccessKey\":\"hunter2\","
                               "\"Token\":\"session\",\"Expiration\":\"%s\"}";

    snprintf(answer, sizeof answer, as_xml ? xml : json, name, ++issued,
             time_format((rig.clock.now_ms + 60 * MINUTE_MS) * NS_PER_MS).text);
    *fault = (ServerFault){.body = answer};
}

static void act_as_aws(void *context, const ServerRequest *request, ServerFault *fault)
{
    (void)context;
    if (fault->status)
        return;
    if (text_starts_with(request->body, "Action=AssumeRoleWithWebIdentity&"))
        issue("web", true, fault);
    else if (text_starts_with(request->body, "Action=AssumeRole&"))
        issue("role", true, fault);
    else if (text_equal(request->key, "/container"))
        issue("container", false, fault);
    else if (text_equal(request->key, "/latest/api/token") && text_equal(request->method, "PUT"))
        fault->body = "imds-token";
    else if (text_equal(request->key, "/latest/meta-data/iam/security-credentials/"))
        fault->body = "reader\n";
    else if (text_equal(request->key, "/latest/meta-data/iam/security-credentials/reader"))
        issue("instance", false, fault);
}

static int set_up(void **state)
{
    rig_set_up(state);
    issued = 0;
    mock = http_server_start(rig.root);
    http_server_set_hook(mock, act_as_aws, NULL);
    setenv("AWS_ENDPOINT_URL_STS", http_server_endpoint(mock), 1);
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", http_server_endpoint(mock), 1);
    setenv("AWS_CONFIG_FILE", env_text("%s/config", rig.root), 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", env_text("%s/credentials", rig.root), 1);
    return 0;
}

static int tear_down(void **state)
{
    http_server_stop(mock);
    return rig_tear_down(state);
}

static void assert_signs_with(const char *access_key)
{
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_contains(last_header(rig.server, "Authorization"),
                    env_text("Credential=%s/", access_key));
}

static void assert_finds(const char *access_key)
{
    rig_open_s3();
    assert_signs_with(access_key);
}

static void use_container(void)
{
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI",
           env_text("%s/container", http_server_endpoint(mock)), 1);
}

static void use_web_identity(void)
{
    put_file(rig.root, "token", "a+b\n");
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", env_text("%s/token", rig.root), 1);
    setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/r", 1);
}

static void each_source_outranks_those_after_it(void **state)
{
    (void)state;
    unsetenv("AWS_EC2_METADATA_DISABLED");
    assert_finds("instance1");
    assert_string_equal(last_header(mock, "X-aws-ec2-metadata-token"), "imds-token");
    assert_string_equal(last_header(rig.server, "x-amz-security-token"), "session");

    use_container();
    put_file(rig.root, "agent-token", "agent\n");
    setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", env_text("%s/agent-token", rig.root), 1);
    assert_finds("container2");
    assert_string_equal(last_header(mock, "Authorization"), "agent");

    use_web_identity();
    http_server_reset(mock);
    assert_finds("web3");
    assert_contains(http_server_request(mock, 0)->body, "&WebIdentityToken=a%2Bb");

    put_file(rig.root, "config",
             "[default]\ncredential_process = echo "
             "'{\"Version\":1,\"AccessKeyId\":\"process\",\"SecretAccessKey\":\"s\"}'\n");
    assert_finds("process");
    put_file(rig.root, "credentials", "[default]\naws_access_key_id=file\naws_secret_access_key=s");
    assert_finds("file");
    rig_set_keys("environment", "s");
    assert_finds("environment");
}

static void the_instance_is_not_asked_when_that_is_disabled(void **state)
{
    (void)state;
    rig_open_s3();
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_int_equal(http_server_counts(mock).requests, 0);
}

static void an_old_metadata_service_needs_no_token(void **state)
{
    (void)state;
    unsetenv("AWS_EC2_METADATA_DISABLED");
    http_server_inject(mock, "api/token", -1, (ServerFault){.status = 405});
    assert_finds("instance1");
}

static void a_profile_gives_keys_a_region_and_a_role(void **state)
{
    (void)state;
    put_file(
        rig.root, "credentials",
        "# a comment\r\n[ base ]\r\nAWS_ACCESS_KEY_ID = base\r\naws_secret_access_key = s\r\n");
    put_file(rig.root, "config",
             "[profile reader]\nregion = eu-north-1\ns3 =\n  region = nested\n"
             "role_arn = arn:aws:iam::1:role/r\nsource_profile = base\nexternal_id = x\n"
             "[reader]\nregion = not-a-profile\n");
    setenv("AWS_PROFILE", "reader", 1);
    assert_finds("role1");
    assert_contains(last_header(rig.server, "Authorization"), "/eu-north-1/s3/");
    assert_contains(last_header(mock, "Authorization"), "Credential=base/");
    assert_contains(http_server_request(mock, 0)->body, "&ExternalId=x");

    rig_set_keys("environment", "s");
    rig_open(env_text("s3://bucket?profile=base&endpoint=%s", http_server_endpoint(rig.server)));
    assert_signs_with("base");
}

static void the_url_gives_sts_its_region_and_a_role(void **state)
{
    const char *endpoint = http_server_endpoint(rig.server);

    (void)state;
    setenv("AWS_REGION", "us-west-2", 1);
    rig_set_keys("base", "s");
    rig_open(env_text("s3://bucket?endpoint=%s&region=cn-north-1&role=arn:aws-cn:iam::1:role/r",
                      endpoint));
    assert_signs_with("role1");
    assert_contains(last_header(mock, "Authorization"), "Credential=base/");
    assert_contains(last_header(mock, "Authorization"), "/cn-north-1/sts/");

    put_file(rig.root, "config",
             "[profile p]\nregion = eu-west-1\nrole_arn = r\ncredential_source = Environment\n");
    rig.options.region = "eu-south-2";
    rig_open(env_text("s3://bucket?endpoint=%s&profile=p", endpoint));
    assert_signs_with("role2");
    assert_contains(last_header(mock, "Authorization"), "/eu-south-2/sts/");
}

static void a_file_is_read_as_people_save_it(void **state)
{
    static const char *const starts[] = {
        "\xef\xbb\xbf[default]\r\naws_access_key_id = a#b\r\n",
        "[default] # mine\naws_access_key_id = a#b ; since May\n",
        "[default]\naws_access_key_id = \"a#b\"\t# quoted\n",
        "[default]\n  aws_access_key_id: 'a#b'\n",
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
        put_file(rig.root, "credentials", env_text("%saws_secret_access_key = s", starts[i]));
        assert_finds("a#b");
    }
}

static void a_broken_profile_is_named_and_keeps_its_secrets(void **state)
{
    static const struct {
        const char *config;
        ErrorKind kind;
        const char *cause;
    } cases[] = {
        {"", ERROR_USAGE, "no profile \"p\""},
        {"[profile p]\naws_access_key_id=hunter2", ERROR_USAGE, "secret key is missing"},
        {"[profile p]\naws_secret_access_key=hunter2", ERROR_USAGE, "access key is missing"},
        {"[profile p]\nsso_session=s", ERROR_USAGE, "single sign-on"},
        {"[profile p]\nrole_arn=r", ERROR_USAGE, "no keys"},
        {"[profile p]\nrole_arn=r\nsource_profile=q\n[profile q]\nrole_arn=r\nsource_profile=p",
         ERROR_USAGE, "loops"},
        {"[profile p]\ncredential_process=echo hunter2; exit 3", ERROR_TRANSIENT, "status 3"},
        {"[profile p]\ncredential_process=echo hunter2", ERROR_TRANSIENT, "JSON"},
    };

    (void)state;
    setenv("AWS_PROFILE", "p", 1);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        put_file(rig.root, "config", cases[i].config);
        rig_open_s3();
        Error err = read_fails(rig.store, "lineage.json", cases[i].kind);
        assert_contains(err.message, cases[i].cause);
        assert_keeps_secret(&err, "hunter2");
    }
    assert_int_equal(http_server_counts(rig.server).requests, 0);
}

static void temporary_keys_are_renewed_before_they_expire(void **state)
{
    (void)state;
    use_web_identity();
    assert_finds("web1");
    rig.clock.now_ms += 54 * MINUTE_MS;
    assert_signs_with("web1");
    put_file(rig.root, "token", "second");
    rig.clock.now_ms += 2 * MINUTE_MS;
    assert_signs_with("web2");
    assert_contains(http_server_request(mock, 1)->body, "&WebIdentityToken=second");
}

static void keys_with_time_left_outlast_their_source(void **state)
{
    (void)state;
    use_container();
    assert_finds("container1");
    http_server_inject(mock, "", -1, (ServerFault){.status = 500, .body = "hunter2"});
    rig.clock.now_ms += 57 * MINUTE_MS;
    assert_signs_with("container1");
    assert_signs_with("container1");
    assert_int_equal(http_server_counts(mock).requests, 2);

    rig.clock.now_ms += 4 * MINUTE_MS;
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, "container");
    assert_keeps_secret(&err, "hunter2");
    http_server_heal(mock);
    rig.clock.now_ms += 1000;
    assert_signs_with("container2");
}

static void refuse_old_keys(void *context, const ServerRequest *request, ServerFault *fault)
{
    (void)context;
    if (strstr(request->head, "Credential=old/"))
        *fault = (ServerFault){.status = 400, .code = "ExpiredToken"};
}

static void temporary_credentials_expire_and_their_file_holds_new_ones(void **state)
{
    static const char file[] = "[default]\naws_access_key_id=%s\naws_secret_access_key=s\n";

    (void)state;
    put_file(rig.root, "credentials", env_text(file, "old"));
    assert_finds("old");
    http_server_set_hook(rig.server, refuse_old_keys, NULL);
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.hint, "renew");
    put_file(rig.root, "credentials", "[default]\naws_access_key_id=half-written");
    read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    put_file(rig.root, "credentials", env_text(file, "new"));
    assert_signs_with("new");
}

static void a_containers_token_goes_only_to_a_safe_url(void **state)
{
    (void)state;
    assert_true(keys_container_url_allowed("http://127.0.0.9:80/x"));
    assert_true(keys_container_url_allowed("http://169.254.170.23/v1/credentials"));
    assert_true(keys_container_url_allowed("https://agent.test/x"));
    assert_false(keys_container_url_allowed("http://agent.test/x"));
    assert_false(keys_container_url_allowed("http://127.0.0.1.test/x"));
    assert_false(keys_container_url_allowed("http://169.254.170.2@agent.test/x"));
}

static void a_call_to_another_service_is_signed(void **state)
{
    AwsCall call = {.service = "kms", .region = "eu-west-1", .target = "TrentService.Decrypt"};
    Error err = {0};
    Buffer reply = {0};
    long status;

    (void)state;
    call.body = slice_of("{}");
    setenv("AWS_ENDPOINT_URL_KMS", http_server_endpoint(rig.server), 1);
    assert_false(aws_call(&call, &status, &reply, &err));
    assert_int_equal(err.kind, ERROR_USAGE);

    rig_set_keys("reader", "secret");
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.status = 400, .body = "ThrottlingException"});
    assert_false(aws_call(&call, &status, &reply, &err));
    assert_int_equal(err.kind, ERROR_TRANSIENT);
    http_server_inject(rig.server, "", 1, (ServerFault){.body = "verdict"});
    require_ok(aws_call(&call, &status, &reply, &err), err);
    assert_string_equal(buffer_text(&reply), "verdict");
    assert_contains(last_header(rig.server, "Authorization"), "/eu-west-1/kms/aws4_request");
    assert_string_equal(last_header(rig.server, "X-Amz-Target"), call.target);
    buffer_free(&reply);
}

#define MOCK_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOCK_TEST(each_source_outranks_those_after_it),
        MOCK_TEST(the_instance_is_not_asked_when_that_is_disabled),
        MOCK_TEST(an_old_metadata_service_needs_no_token),
        MOCK_TEST(a_profile_gives_keys_a_region_and_a_role),
        MOCK_TEST(the_url_gives_sts_its_region_and_a_role),
        MOCK_TEST(a_file_is_read_as_people_save_it),
        MOCK_TEST(a_broken_profile_is_named_and_keeps_its_secrets),
        MOCK_TEST(temporary_keys_are_renewed_before_they_expire),
        MOCK_TEST(keys_with_time_left_outlast_their_source),
        MOCK_TEST(temporary_credentials_expire_and_their_file_holds_new_ones),
        cmocka_unit_test(a_containers_token_goes_only_to_a_safe_url),
        MOCK_TEST(a_call_to_another_service_is_signed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
