/* What following the 2,017 links of `week` costs, counted at the server. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

enum { LINKS = 2017, HELD_BACK = 3 };
/* The catalog, the tail, and a look for the signature of each. */
enum { RESTART_REQUESTS = 4 };

static ServerCounts cost_of_tick(HttpServer *server, Following *following)
{
    http_server_reset(server);
    following_tick(following);
    return http_server_counts(server);
}

static void assert_idle(ServerCounts cost)
{
    assert_int_equal(cost.requests, 2);
    assert_int_equal(cost.conditional, 2);
    assert_int_equal(cost.unchanged, 2);
}

/* The catalog, the old tail in case it grew, the new manifest and its one chunk. */
static void assert_one_link(ServerCounts cost)
{
    assert_int_equal(cost.requests, 4);
    assert_int_equal(cost.bodies, 3);
    assert_int_equal(cost.listings, 0);
}

/* One scenario, since each step needs the standby that the first one builds. */
static void week_costs(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("week/store");
    HttpServer *server = http_server_start(store);
    const char *url = s->detail ? http_server_http_url(server) : http_server_s3_url(server);
    size_t links = LINKS - HELD_BACK;

    sample_list_links(store, links);
    Following following = following_start("'%s' %s", url, standby);
    assert_idle(cost_of_tick(server, &following));
    sample_list_links(store, ++links);
    assert_one_link(cost_of_tick(server, &following));
    assert_idle(cost_of_tick(server, &following));
    following_stop(&following);

    http_server_reset(server);
    following = following_start("'%s' %s", url, standby);
    assert_int_equal(http_server_counts(server).requests, RESTART_REQUESTS);
    assert_idle(cost_of_tick(server, &following));
    sample_list_links(store, ++links);
    assert_one_link(cost_of_tick(server, &following));
    following_stop(&following);

    sample_list_links(store, ++links);
    http_server_reset(server);
    tailrace(0, "follow --once '%s' %s", url, standby);
    /* The same, with the manifest of the cursor's link and the new chunk. */
    assert_int_equal(http_server_counts(server).requests, RESTART_REQUESTS + 2);
    sample_assert_final("week", standby);
    http_server_stop(server);
}

static const Scenario scenarios[] = {
    {"week over S3: idle, one link, restart", ON_SQLITE | ON_POSTGRES, .run = week_costs},
    {"week over HTTP: idle, one link, restart", ON_SQLITE, week_costs, .detail = "http"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
