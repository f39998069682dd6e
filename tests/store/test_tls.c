/* Certificates, against OpenSSL's own server on loopback. It sends each file as a whole answer. */
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static FILE *server_output;
static long server_pid, port;
static const char *own_authority;

/* Makes NAME.key and NAME.pem, a certificate for 127.0.0.1 alone that is its own authority. */
static const char *make_certificate(const char *name)
{
    const char *path = env_text("%s/%s", rig.root, name);

    require(env_shell(NULL,
                      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                      "-keyout '%s.key' -out '%s.pem' -subj /CN=test "
                      "-addext subjectAltName=IP:127.0.0.1",
                      path, path) == 0);
    return env_text("%s.pem", path);
}

static int set_up(void **state)
{
    char line[256];

    rig_set_up(state);
    unsetenv("SSL_CERT_FILE");
    own_authority = make_certificate("server");
    put_file(rig.root, "bucket/lineage.json", "HTTP/1.0 200 OK\r\n\r\n" CATALOG);
    server_output =
        popen(env_text("cd '%s' && echo $$ && exec openssl s_server -HTTP -accept "
                       "127.0.0.1:0 -key server.key -cert server.pem 2>/dev/null </dev/null",
                       rig.root),
              "r");
    require(server_output && fgets(line, sizeof line, server_output));
    server_pid = strtol(line, NULL, 10);
    while (fgets(line, sizeof line, server_output) && !text_starts_with(line, "ACCEPT"))
        continue;
    require(server_pid > 0 && strchr(line, ':'));
    port = strtol(strchr(line, ':') + 1, NULL, 10);
    return 0;
}

static int tear_down(void **state)
{
    kill((pid_t)server_pid, SIGTERM);
    pclose(server_output);
    return rig_tear_down(state);
}

typedef struct {
    const char *name;
    const char *before_host, *after_port;
} Location;

static const Location locations[] = {
    {"s3", "s3://bucket?endpoint=https://", ""},
    {"https", "https://", "/bucket"},
};

static const char *url_of(const Location *location, const char *host)
{
    return env_text("%s%s:%ld%s", location->before_host, host, port, location->after_port);
}

static void assert_distrusts(const char *url)
{
    rig_open(url);
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.hint, "host name");
    assert_contains(err.hint, "AWS_CA_BUNDLE");
}

static void assert_trusts(const char *url)
{
    rig_open(url);
    read_equals(rig.store, "lineage.json", NULL, CATALOG);
}

static void only_the_right_authority_and_name_will_do(void **state)
{
    const char *url = url_of(*state, "127.0.0.1");

    assert_distrusts(url);
    setenv("SSL_CERT_FILE", own_authority, 1);
    assert_trusts(url);
    setenv("AWS_CA_BUNDLE", make_certificate("other"), 1);
    assert_distrusts(url);
    setenv("AWS_CA_BUNDLE", env_text("%s/absent.pem", rig.root), 1);
    open_fails(url, NULL);
    setenv("AWS_CA_BUNDLE", own_authority, 1);
    assert_trusts(url);
    assert_distrusts(url_of(*state, "localhost"));
}

static void google_and_azure_check_the_certificate_too(void **state)
{
    static const char *const buckets[] = {"gs://bucket", "azblob://bucket"};

    (void)state;
    rig.options.token_command = "echo token";
    for (size_t i = 0; i < ARRAY_LEN(buckets); i++) {
        unsetenv("SSL_CERT_FILE");
        rig.options.endpoint = env_text("127.0.0.1:%ld", port);
        assert_distrusts(buckets[i]);
        setenv("SSL_CERT_FILE", own_authority, 1);
        assert_trusts(buckets[i]);
        rig.options.endpoint = env_text("localhost:%ld", port);
        assert_distrusts(buckets[i]);
    }
}

static void a_profile_names_the_authority(void **state)
{
    (void)state;
    put_file(rig.root, "config", env_text("[default]\nca_bundle = %s\n", own_authority));
    setenv("AWS_CONFIG_FILE", env_text("%s/config", rig.root), 1);
    assert_trusts(url_of(&locations[0], "127.0.0.1"));
}

static void a_proxy_tunnels_and_the_check_stays(void **state)
{
    const char *url = url_of(*state, "127.0.0.1");

    setenv("https_proxy", http_server_endpoint(rig.server), 1);
    assert_distrusts(url);
    setenv("AWS_CA_BUNDLE", own_authority, 1);
    assert_trusts(url);
    assert_string_equal(http_server_request(rig.server, 1)->method, "CONNECT");
}

static void no_redirect_leads_from_https_to_http(void **state)
{
    (void)state;
    put_file(rig.root, "bucket/lineage.json",
             env_text("HTTP/1.0 302 Found\r\nLocation: %s/lineage.json\r\n\r\n",
                      http_server_http_url(rig.server)));
    setenv("AWS_CA_BUNDLE", own_authority, 1);
    rig_open(url_of(&locations[1], "127.0.0.1"));
    Error err = read_fails(rig.store, "lineage.json", ERROR_TRANSIENT);
    assert_contains(err.hint, "redirect");
    assert_int_equal(http_server_counts(rig.server).requests, 0);
}

static void libs3_refuses_what_it_cannot_do(void **state)
{
    const char *url = url_of(&locations[0], "127.0.0.1");

    (void)state;
    open_fails(url, &(StoreOptions){.s3_client = "other"});
    rig.options.s3_client = "libs3";
    Error err = open_fails(url, &rig.options);
    assert_contains(err.message, "libs3");
#ifdef HAVE_LIBS3
    assert_contains(err.hint, "--unchecked-tls");
    rig.options.unchecked_tls = true;
    rig_set_keys("reader", "secret");
    assert_trusts(url);
    setenv("AWS_SESSION_TOKEN", "token", 1);
    rig_open_s3();
    err = read_fails(rig.store, "lineage.json", ERROR_USAGE);
    assert_contains(err.message, "session token");
#endif
}

#define TLS_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TLS_TEST(google_and_azure_check_the_certificate_too),
        TLS_TEST(a_profile_names_the_authority),
        TLS_TEST(no_redirect_leads_from_https_to_http),
        TLS_TEST(libs3_refuses_what_it_cannot_do),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures +=
        RUN_TABLE_WITH(locations, only_the_right_authority_and_name_will_do, set_up, tear_down);
    failures += RUN_TABLE_WITH(locations, a_proxy_tunnels_and_the_check_stays, set_up, tear_down);
    return failures;
}
