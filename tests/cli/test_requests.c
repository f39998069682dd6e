/* What the commands that only read a chain ask of the store, counted at the server. */
#include "tests/cli/scene.h"
#include "tests/e2e/sample.h"
#include "tests/support/http_server.h"

/* Of `week`, whose 2,017 links each have one chunk. */
static const char *near_tail(const char *store, const char *field)
{
    return shell("cd %s && jq -r '%s' $(jq -r '.segments[-1].incrementals[-5]' lineage.json)",
                 store, field);
}

static size_t requests_of(HttpServer *server, const char *command, const char *flags)
{
    http_server_reset(server);
    tailrace(0, "%s '%s' %s", command, http_server_s3_url(server), flags);
    return http_server_counts(server).requests;
}

static void a_point_near_the_tail_costs_the_same_in_a_long_chain(void **state)
{
    const char *store = sample_copy("week/store");
    HttpServer *server = http_server_start(store);
    const char *id = near_tail(store, ".backup_id[:8]");
    const char *points[] = {id, near_tail(store, ".end_position.Token | fromjson | .lsn")};
    /* The catalog, two looks for a signature, and the manifests of five links and the one before.
     */
    const size_t walk = 9;

    (void)state;
    assert_int_equal(requests_of(server, "inspect", id), walk + 2);
    for (size_t i = 0; i < ARRAY_LEN(points); i++) {
        const char *since = env_text("--since %s", points[i]);

        assert_int_equal(requests_of(server, "verify", since), walk + 5);
    }
    http_server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_near_the_tail_costs_the_same_in_a_long_chain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
