/* The real chain `rotation`, before and after sluice compacted and pruned it. */
#include <signal.h>

#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

/* Its segments have five links each, and the pruned store starts with the third segment. */
enum { PRUNED_LINKS = 10, ALL_LINKS = 22 };

static void seeds_equal(const Scenario *s, const char *standby)
{
    tailrace(0, "follow --once '%s' %s", env_chain(s->subject), standby);
    sample_assert_final("rotation", standby);
}

static void grows_link_by_link(const Scenario *s, const char *standby)
{
    const char *store = sample_copy(s->subject);

    for (size_t links = 1; links <= ALL_LINKS; links++) {
        sample_list_links(store, links);
        const char *log = tailrace(0, "follow --once %s %s", store, standby);
        assert_int_equal(strstr(log, "seeded") != NULL, links == 1);
    }
    sample_assert_final("rotation", standby);
}

/* Starts a follower at the first full, and takes it on through that many links. */
static Following follow_through(size_t links, const char *store, HttpServer *server,
                                const char *standby)
{
    sample_list_links(store, 1);
    Following following = following_start("'%s' %s", http_server_s3_url(server), standby);
    sample_list_links(store, links);
    following_tick(&following);
    return following;
}

/* detail is how many links the follower has seen by then. */
static void goes_on_when_the_store_changes(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("rotation/store");
    HttpServer *server = http_server_start(store);
    Following following = follow_through(strtoul(s->detail, NULL, 10), store, server, standby);

    sample_replace(store, s->subject);
    following_tick(&following);
    sample_assert_final("rotation", standby);
    assert_null(strstr(strstr(following_log(&following), "seeded") + 1, "seeded"));
    following_stop(&following);
    http_server_stop(server);
}

static void gap_is_refused_until_a_reseed(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("rotation/store");
    HttpServer *server = http_server_start(store);
    Following following = follow_through(PRUNED_LINKS - 1, store, server, standby);
    const char *rows = standby_sql(standby, "SELECT count(*) FROM ledger");

    sample_replace(store, s->subject);
    require(kill(following.pid, SIGUSR1) == 0);
    following_await_exit(&following, 3);
    http_server_stop(server);
    const char *message = strstr(following_log(&following), "gap");
    require(message);
    assert_contains(message, "0/1FBA990");
    assert_contains(message, "0/1FBF978");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM ledger"), rows);

    tailrace(0, "follow --once %s %s --reseed --yes", store, standby);
    sample_assert_final("rotation", standby);
}

#define COMPACTED "rotation/store-compacted"
#define SMART "rotation/store-smart"
#define PRUNED "rotation/store-pruned"

static const Scenario scenarios[] = {
    {"a seed from the rotated store", ON_ALL, seeds_equal, .subject = "rotation/store"},
    {"a seed from the compacted store", ON_ALL, seeds_equal, .subject = COMPACTED},
    {"a seed from the smart-compacted store", ON_ALL, seeds_equal, .subject = SMART},
    {"a seed from the pruned store", ON_ALL, seeds_equal, .subject = PRUNED},
    {"rotation, link by link", ON_ALL, grows_link_by_link, .subject = "rotation/store"},
    {"compaction under a follower", ON_ALL, goes_on_when_the_store_changes, COMPACTED, "8"},
    {"compaction removes the newest full", ON_ALL, goes_on_when_the_store_changes, COMPACTED, "6"},
    {"smart compaction under a follower", ON_ALL, goes_on_when_the_store_changes, SMART, "8"},
    {"a prune behind a follower", ON_ALL, goes_on_when_the_store_changes, PRUNED, "13"},
    {"a prune of the cursor's link", ON_ALL, goes_on_when_the_store_changes, PRUNED, "10"},
    {"a prune past the cursor", ON_ALL, gap_is_refused_until_a_reseed, .subject = PRUNED},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
