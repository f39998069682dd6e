/* A standby that stands before a doubt, as an operator sees it. */
#include "base/mem.h"
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

#define LIFE "lives/volatile-default"
#define DOUBTED_LINK "1a21646934ee35eb"

static const char *store_before_rotation(void)
{
    const char *store = sample_copy(LIFE "/store");

    sample_list_through(store, DOUBTED_LINK);
    return store;
}

static void assert_blocked(const char *store, const char *standby)
{
    assert_string_equal(tailrace_json(0, ".state", "status %s %s", store, standby), "blocked");
    assert_contains(tailrace_json(0, ".warnings[]", "status %s %s", store, standby), "token");
    assert_contains(tailrace(0, "status %s %s", store, standby), "--retain-rotate-at");
    tailrace(1, "status %s %s --max-lag 1000d", store, standby);
}

static void stopped_standby_says_why(const Scenario *s, const char *standby)
{
    const char *store = store_before_rotation();

    (void)s;
    tailrace(4, "follow --once %s %s", store, standby);
    assert_blocked(store, standby);
    tailrace(4, "follow --once --heal %s %s", store, standby);
    assert_blocked(store, standby);

    sample_list_links(store, SIZE_MAX);
    assert_contains(tailrace(0, "follow --once %s %s", store, standby), "healing from full");
    assert_string_equal(tailrace_json(0, ".state", "status %s %s", store, standby), "caught_up");
    sample_assert_final(LIFE, standby);
}

static void waiting_costs_two_requests(const Scenario *s, const char *standby)
{
    const char *store = store_before_rotation();
    HttpServer *server = http_server_start(store);
    Following following = following_start("'%s' %s --heal", http_server_s3_url(server), standby);

    (void)s;
    assert_contains(following_log(&following), "heals when the next full arrives");
    assert_blocked(store, standby);
    for (int tick = 0; tick < 3; tick++) {
        http_server_reset(server);
        following_tick(&following);
        assert_int_equal(http_server_counts(server).requests, 2);
    }
    sample_list_links(store, SIZE_MAX);
    following_tick(&following);
    sample_assert_final(LIFE, standby);
    following_stop(&following);
    http_server_stop(server);
}

static void promote_names_the_block(const Scenario *s, const char *standby)
{
    (void)s;
    tailrace(4, "follow --once %s %s", store_before_rotation(), standby);

    const char *output = tailrace(0, "promote %s", standby);
    assert_contains(output, "replay was blocked");
    assert_null(strstr(output, "ready for writes"));
}

static const Scenario scenarios[] = {
    {"a stopped standby says why, until a full heals it", ON_ALL, .run = stopped_standby_says_why},
    {"a follower with --heal waits at two requests a tick", ON_ALL,
     .run = waiting_costs_two_requests},
    {"promote names the block", ON_SQLITE, .run = promote_names_the_block},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
