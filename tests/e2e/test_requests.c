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

typedef struct {
    size_t seen, struck;
} Strikes;

static void fail_one_in_twenty(void *context, const ServerRequest *request, ServerFault *fault)
{
    static const ServerFault kinds[] = {{.status = 503, .code = "SlowDown"},
                                        {.status = 500, .code = "InternalError"},
                                        {.status = 429},
                                        {.send = SEND_HALF},
                                        {.send = SEND_NOTHING}};
    Strikes *strikes = context;

    /* A 304 has no body to cut. */
    if (++strikes->seen % 20 == 0 && !request->conditional)
        *fault = kinds[strikes->struck++ % ARRAY_LEN(kinds)];
}

static void week_on_a_bad_network(const Scenario *s, const char *standby)
{
    HttpServer *server = http_server_start(sample_copy("week/store"));
    const char *url = http_server_s3_url(server);
    Strikes strikes = {0};

    (void)s;
    tailrace(0, "follow --once '%s' %s/clean.db", url, env_temp_dir());
    size_t clean = http_server_counts(server).requests;
    http_server_reset(server);
    http_server_set_hook(server, fail_one_in_twenty, &strikes);
    tailrace(0, "follow --once '%s' %s", url, standby);
    assert_int_equal(http_server_counts(server).requests, clean + strikes.struck);
    assert_in_range(strikes.struck, clean / 20, clean / 10);
    sample_assert_final("week", standby);
    http_server_stop(server);
}

static const Scenario scenarios[] = {
    {"week with one request in twenty failing: each costs one more", ON_SQLITE,
     .run = week_on_a_bad_network},
    {"week over S3: idle, one link, restart", ON_SQLITE | ON_POSTGRES, .run = week_costs},
    {"week over HTTP: idle, one link, restart", ON_SQLITE, week_costs, .detail = "http"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
