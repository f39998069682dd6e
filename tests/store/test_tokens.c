/* Google's and Azure's credentials. Their token and metadata services are one mock, on loopback. */
#include <stdio.h>

#include "base/text.h"
#include "store/url.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

enum { MINUTE_MS = 60000 };

static HttpServer *mock;
static _Atomic unsigned issued;

/* Each token is named for the way in which it was asked for. */
static void issue_tokens(void *context, const ServerRequest *request, ServerFault *fault)
{
    static const char *const ways[][2] = {
        {"assertion=ey", "account"},
        {"grant_type=refresh_token", "user"},
        {"Metadata-Flavor: Google", "gce"},
        {"client_secret=", "secret"},
        {"client_assertion=", "workload"},
        {"Metadata: true", "imds"},
        {"X-IDENTITY-HEADER: password", "app"},
    };
    static char answer[256];

    (void)context;
    for (size_t i = 0; !fault->status && !fault->body && i < ARRAY_LEN(ways); i++) {
        if (!strstr(request->body, ways[i][0]) && !strstr(request->head, ways[i][0]))
            continue;
        /* Azure's metadata service writes the lifetime as a string. */
        snprintf(answer, sizeof answer, "{\"access_token\":\"%s-%u\",\"expires_in\":%s}",
                 ways[i][1], ++issued, text_equal(ways[i][1], "imds") ? "\"3600\"" : "3600");
        fault->body = answer;
    }
}

static int set_up(void **state)
{
    rig_set_up(state);
    issued = 0;
    mock = http_server_start(rig.root);
    http_server_set_hook(mock, issue_tokens, NULL);
    setenv("GCE_METADATA_HOST", url_after_scheme(http_server_endpoint(mock)), 1);
    setenv("CLOUDSDK_CONFIG", rig.root, 1);
    setenv("AZURE_AUTHORITY_HOST", env_text("%s/", http_server_endpoint(mock)), 1);
    setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", http_server_endpoint(mock), 1);
    unsetenv("AZURE_TOKEN_CREDENTIALS");
    return 0;
}

static int tear_down(void **state)
{
    http_server_stop(mock);
    return rig_tear_down(state);
}

static void assert_sends(const char *token)
{
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_string_equal(last_header(rig.server, "Authorization"),
                        *token ? env_text("Bearer %s", token) : "");
}

static void assert_finds(const char *location, const char *token)
{
    http_server_reset(mock);
    rig_open_at_server(location);
    assert_sends(token);
}

static const char *user_file(void)
{
    return env_text(
        "{\"type\": \"authorized_user\", \"client_id\": \"c\", \"client_secret\": \"s\",\r\n"
        "\"refresh_token\": \"1//hunter2\", \"token_uri\": \"%s/token\"}\r\n",
        http_server_endpoint(mock));
}

static void use_service_account(void)
{
    require(
        env_shell(NULL,
                  "cd %s && openssl genrsa -out key.pem 2048 2>/dev/null && jq -n --rawfile key "
                  "key.pem '{type: \"service_account\", private_key: $key, private_key_id: \"k1\", "
                  "client_email: \"me@p.test\", token_uri: \"%s/token\"}' >account.json",
                  rig.root, http_server_endpoint(mock)) == 0);
    setenv("GOOGLE_APPLICATION_CREDENTIALS", env_text("%s/account.json", rig.root), 1);
}

static void googles_sources_outrank_those_after_them(void **state)
{
    (void)state;
    assert_finds("gs://bucket", "gce-1");
    assert_string_equal(http_server_request(mock, 0)->key,
                        "/computeMetadata/v1/instance/service-accounts/default/token");
    put_file(rig.root, "application_default_credentials.json",
             env_text("\xef\xbb\xbf%s", user_file()));
    assert_finds("gs://bucket", "user-2");
    assert_contains(http_server_request(mock, 0)->body,
                    "&client_id=c&client_secret=s&refresh_token=1%2F%2Fhunter2");
    use_service_account();
    assert_finds("gs://bucket", "account-3");
    rig.options.token_command = "echo \" for:$TAILRACE_TOKEN_RESOURCE\"";
    assert_finds("gs://bucket", "for:https://www.googleapis.com/auth/cloud-platform");
    assert_finds("gs://bucket?anonymous=true", "");
    assert_finds("gs://bucket?access_id=-", "");
}

/* The openssl program and jq check the assertion. */
static void a_service_account_signs_its_assertion(void **state)
{
    Buffer jwt = {0}, claims = {0};

    (void)state;
    rig.clock.now_ms = 1700000010000;
    use_service_account();
    assert_finds("gs://bucket", "account-1");
    require(url_query_value(http_server_request(mock, 0)->body, "assertion", &jwt));
    assert_null(strpbrk(jwt.data, "=+/"));
    int status = env_shell(
        &claims,
        "cd %s && jwt=%s && part() { echo \"$jwt\" | cut -d. -f$1 | tr _- /+ | base64 -d "
        "2>/dev/null; };"
        "part 3 >signature; printf %%s \"${jwt%%.*}\" | openssl dgst -sha256 -prverify key.pem "
        "-signature signature && { part 1; part 2; } | jq -j '.[] | tostring + \" \"'",
        rig.root, jwt.data);
    assert_string_equal(claims.data,
                        env_text("Verified OK\nRS256 JWT k1 me@p.test "
                                 "https://www.googleapis.com/auth/cloud-platform %s/token "
                                 "1700000000 1700003600 ",
                                 http_server_endpoint(mock)));
    assert_int_equal(status, 0);
    buffer_free(&jwt);
    buffer_free(&claims);
}

static void a_bad_google_file_is_named_and_keeps_its_secrets(void **state)
{
    static const char *const cases[][2] = {
        {"{\"type\":\nhunter2}", "not JSON in UTF-8: see line 2"},
        {"{}", "no type"},
        {"{\"type\": \"external_account\"}", "external_account"},
        {"{\"type\": \"authorized_user\", \"client_id\": \"hunter2\"}", "no client_secret"},
        {"{\"type\": \"service_account\", \"client_email\": \"e\", \"private_key\": \"hunter2\"}",
         "not an RSA key"},
    };

    (void)state;
    setenv("GOOGLE_APPLICATION_CREDENTIALS", env_text("%s/key.json", rig.root), 1);
    rig_open_at_server("gs://bucket");
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_USAGE).message, "No such file");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        put_file(rig.root, "key.json", cases[i][0]);
        Error err = read_fails(rig.store, "lineage.json", ERROR_USAGE);
        assert_contains(err.message, cases[i][1]);
        assert_keeps_secret(&err, "hunter2");
    }
    setenv("GOOGLE_APPLICATION_CREDENTIALS", user_file(), 1);
    Error err = read_fails(rig.store, "lineage.json", ERROR_USAGE);
    assert_keeps_secret(&err, "hunter2");
    assert_int_equal(http_server_counts(rig.server).requests, 0);
}

/* As a file of variables that was saved on Windows would leave them. */
static void use_client_secret(void)
{
    setenv("AZURE_TENANT_ID", "tenant\r", 1);
    setenv("AZURE_CLIENT_ID", "client\r", 1);
    setenv("AZURE_CLIENT_SECRET", "\"hunter2+\"\r", 1);
}

static void azures_sources_outrank_those_after_them(void **state)
{
    (void)state;
    assert_finds("azblob://bucket", "imds-1");
    assert_string_equal(http_server_request(mock, 0)->query,
                        "api-version=2018-02-01&resource=https%3A%2F%2Fstorage.azure.com");
    setenv("AZURE_CLIENT_ID", "client", 1);
    setenv("IDENTITY_ENDPOINT", env_text("%s/msi", http_server_endpoint(mock)), 1);
    setenv("IDENTITY_HEADER", "password", 1);
    assert_finds("azblob://bucket", "app-2");
    assert_contains(http_server_request(mock, 0)->query, "&client_id=client");

    setenv("AZURE_TENANT_ID", "tenant", 1);
    put_file(rig.root, "token", "a+b\n");
    setenv("AZURE_FEDERATED_TOKEN_FILE", env_text("%s/token", rig.root), 1);
    assert_finds("azblob://bucket", "workload-3");
    assert_contains(http_server_request(mock, 0)->body, "jwt-bearer&grant_type=client_credentials");
    assert_contains(http_server_request(mock, 0)->body, "&client_assertion=a%2Bb");

    use_client_secret();
    assert_finds("azblob://bucket", "secret-4");
    assert_string_equal(http_server_request(mock, 0)->key, "/tenant/oauth2/v2.0/token");
    assert_string_equal(http_server_request(mock, 0)->body,
                        "grant_type=client_credentials&client_id=client&scope=https%3A%2F%2F"
                        "storage.azure.com%2F.default&client_secret=hunter2%2B");
    setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential", 1);
    assert_finds("azblob://bucket", "app-5");

    setenv("AZURE_STORAGE_SAS_TOKEN", "?sv=1&sig=a%2Bb\r", 1);
    assert_finds("azblob://bucket", "");
    assert_contains(last_header(rig.server, "x-ms-version"), "20");
    rig.options.token_command = "echo $TAILRACE_TOKEN_RESOURCE";
    assert_finds("azblob://bucket", "https://storage.azure.com");
}

typedef struct {
    const char *name; /* a bucket's URL */
    const char *machine;
    const char *anonymous_hint, *denied_hint;
} Cloud;

static const Cloud clouds[] = {
    {"gs://bucket", "gce", "GOOGLE_APPLICATION_CREDENTIALS", "Storage Object Viewer"},
    {"azblob://bucket", "imds", "AZURE_STORAGE_KEY", "Storage Blob Data Reader"},
};

static void a_token_is_renewed_in_time_and_outlasts_its_source(void **state)
{
    const Cloud *cloud = *state;

    assert_finds(cloud->name, env_text("%s-1", cloud->machine));
    rig.clock.now_ms += 54 * MINUTE_MS;
    assert_sends(env_text("%s-1", cloud->machine));
    rig.clock.now_ms += 2 * MINUTE_MS;
    assert_sends(env_text("%s-2", cloud->machine));

    http_server_inject(mock, "", -1, (ServerFault){.status = 503});
    rig.clock.now_ms += 57 * MINUTE_MS;
    assert_sends(env_text("%s-2", cloud->machine));
    rig.clock.now_ms += 4 * MINUTE_MS;
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, "the machine's identity: HTTP 503");
    assert_true(err.momentary);
}

static void a_refused_token_is_replaced_at_once(void **state)
{
    const Cloud *cloud = *state;

    assert_finds(cloud->name, env_text("%s-1", cloud->machine));
    rig.clock.now_ms += MINUTE_MS;
    http_server_inject(rig.server, "", 1, (ServerFault){.status = 401});
    assert_sends(env_text("%s-2", cloud->machine));
}

static void a_denial_says_what_to_grant(void **state)
{
    const Cloud *cloud = *state;
    ServerFault denial = {403, .body = "<Error><Code>AccessDenied</Code><Message>No for hunter2.\n"
                                       "RequestId:1</Message></Error>"};

    http_server_inject(mock, "", -1, (ServerFault){.status = 404});
    assert_finds(cloud->name, "");
    assert_sends("");
    assert_int_equal(http_server_counts(mock).requests, 1);
    http_server_inject(rig.server, "", -1, denial);
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_TRANSIENT).hint,
                    cloud->anonymous_hint);

    rig.options.token_command = "echo hunter2";
    rig_open_at_server(cloud->name);
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message, "HTTP 403 AccessDenied (No for *******)");
    assert_contains(err.hint, cloud->denied_hint);
}

static void a_missing_bucket_is_a_mistake(void **state)
{
    const Cloud *cloud = *state;

    rig_open_at_server(env_text("%s-2", cloud->name));
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_USAGE).message,
                    "bucket-2 does not exist");
}

static void a_command_that_gives_no_token_is_named(void **state)
{
    const Cloud *cloud = *state;

    rig.options.token_command = "echo Bearer hunter2";
    rig_open_at_server(cloud->name);
    Error err = read_fails(rig.store, "lineage.json", ERROR_USAGE);
    assert_contains(err.message, "--token-command");
    assert_keeps_secret(&err, "hunter2");
    rig.options.token_command = "exit 3";
    rig_open_at_server(cloud->name);
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_TRANSIENT).message, "status 3");
}

/* The loopback server is the proxy, so it would see whatever was sent. */
static void no_token_crosses_the_network_in_the_clear(void **state)
{
    const Cloud *cloud = *state;

    setenv("http_proxy", http_server_endpoint(rig.server), 1);
    rig.options.endpoint = "http://far.localhost";
    rig.options.token_command = "echo token";
    rig_open(cloud->name);
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_USAGE).message, "plain HTTP");
    assert_int_equal(http_server_counts(rig.server).requests, 0);
}

static void a_wrong_secret_is_explained_and_not_repeated(void **state)
{
    (void)state;
    use_client_secret();
    http_server_inject(mock, "", -1,
                       (ServerFault){401, .body =
                                              "{\"error\":\"invalid_client\",\"error_description\":"
                                              "\"AADSTS7000215: bad hunter2+.\\r\\nTrace\"}"});
    rig_open_at_server("azblob://bucket");
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.message,
                    "AZURE_CLIENT_SECRET: HTTP 401 invalid_client (AADSTS7000215: bad");
    assert_keeps_secret(&err, "hunter2");
}

static void a_public_catalog_is_not_taken_from_googles_cache(void **state)
{
    (void)state;
    rig.options.anonymous = true;
    rig_open_at_server("gs://bucket");
    http_server_inject(rig.server, "", -1,
                       (ServerFault){.headers = "Cache-Control: public, max-age=3600\r\n"});
    Object first = read_equals(rig.store, "lineage.json", NULL, CATALOG);
    assert_int_equal(first.fresh_ms, 0);
    assert_int_equal(read_object(rig.store, "lineage.json", &first.validator).status,
                     OBJECT_UNCHANGED);
    assert_string_not_equal(http_server_request(rig.server, 0)->query,
                            http_server_request(rig.server, 1)->query);
}

#define MOCK_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
#define IN_BOTH_CLOUDS(function) RUN_TABLE_WITH(clouds, function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOCK_TEST(googles_sources_outrank_those_after_them),
        MOCK_TEST(a_service_account_signs_its_assertion),
        MOCK_TEST(a_bad_google_file_is_named_and_keeps_its_secrets),
        MOCK_TEST(a_public_catalog_is_not_taken_from_googles_cache),
        MOCK_TEST(azures_sources_outrank_those_after_them),
        MOCK_TEST(a_wrong_secret_is_explained_and_not_repeated),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    failures += IN_BOTH_CLOUDS(a_token_is_renewed_in_time_and_outlasts_its_source);
    failures += IN_BOTH_CLOUDS(a_refused_token_is_replaced_at_once);
    failures += IN_BOTH_CLOUDS(a_denial_says_what_to_grant);
    failures += IN_BOTH_CLOUDS(a_missing_bucket_is_a_mistake);
    failures += IN_BOTH_CLOUDS(a_command_that_gives_no_token_is_named);
    return failures + IN_BOTH_CLOUDS(no_token_crosses_the_network_in_the_clear);
}
