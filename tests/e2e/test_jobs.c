/* An operator's six jobs, each done on a real chain as the manual says. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

/* The states of `shop`. */
enum { SHOP_FULL, SHOP_INSERTS, SHOP_UPDATES, SHOP_DELETES, SHOP_ROLLBACK, SHOP_END };

static const char *shop(void)
{
    return env_text("'%s'", env_chain("shop/store"));
}

static void look_into_a_bucket(const Scenario *s, const char *standby)
{
    (void)s;
    const char *bucket = test_bucket_new(), *directory = env_chain("shop/store");
    const char *store = env_text("'%s'", test_bucket_url(bucket, "shop"));
    const char *last = sample_state_link("shop", SHOP_END);

    test_bucket_upload(bucket, "shop/", directory);
    test_bucket_use_reader(bucket);
    assert_string_equal(tailrace_json(0, ".links[-1].id", "inspect %s", store), last);
    assert_string_equal(tailrace_json(0, ".restorable[-1].to", "verify %s", store), last);
    tailrace(0, "check %s %s", store, standby);
    assert_string_equal(standby_table_names(standby), "");
    tailrace(0, "restore %s %s", store, standby);
    sample_assert_final("shop", standby);

    const char *chunk = shell("cd '%s' && ls chunks/_changes/*/* | tail -n 1", directory);
    test_bucket_put(bucket, env_text("shop/%s", chunk), slice_of("damaged"));
    assert_string_equal(
        tailrace_json(3, "[.problems[].kind, .problems[].path, .restorable[].to] | join(\" \")",
                      "verify %s", store),
        env_text("checksum %s %s", chunk, sample_state_link("shop", SHOP_ROLLBACK)));
    test_aws_reset();
}

static void find_and_undo_a_delete(const Scenario *s, const char *standby)
{
    (void)s;
    /* Two links hold this transaction. */
    assert_string_equal(tailrace_json(0, ".op", "changes %s --table orders --where id=10", shop()),
                        "delete");
    const char *until =
        strstr(tailrace(0, "changes %s --table orders --where id=10", shop()), "--until ");
    require(until);
    tailrace(0, "restore %s %s %s", shop(), standby, until);
    sample_assert_state("shop", SHOP_UPDATES, standby);
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM orders WHERE id = 10"), "1");
}

static void stay_behind(const Scenario *s, const char *standby)
{
    (void)s;
    const char *store = sample_copy("shop/store");

    /* The tail closed when its manifest was stored, which for a copy is just now. The other links
     * closed when the next one opened, which is when the chain was made. */
    tailrace(0, "follow --once %s %s --apply-delay 10m", store, standby);
    sample_assert_state("shop", SHOP_ROLLBACK, standby);
    assert_string_equal(
        tailrace_json(0, "\"\\(.state) \\(.pending_links)\"", "status %s %s", store, standby),
        "delayed 1");
}

static void follow_two_tables(const Scenario *s, const char *standby)
{
    (void)s;
    HttpServer *server = http_server_start(env_chain("shop/store"));
    const char *store = env_text("'%s'", http_server_s3_url(server));
    const ServerRequest *request;

    tailrace(0, "follow --once %s %s --table 'order*' --until %s", store, standby,
             sample_state_link("shop", SHOP_INSERTS));
    for (size_t i = 0; (request = http_server_request(server, i)); i++)
        assert_true(!strstr(request->key, "customers") && !strstr(request->key, "products"));
    /* The target keeps the filter. */
    tailrace(0, "follow --once %s %s", store, standby);
    http_server_stop(server);
    assert_string_equal(database_difference(standby_database(standby), env_chain("shop"), NULL),
                        "public.customers is missing\npublic.products is missing\n");
}

static const char *fetch(const char *address, const char *path)
{
    return shell("curl --silent --fail --noproxy '*' %s%s", address, path);
}

static void watch_the_lag(const Scenario *s, const char *standby)
{
    (void)s;
    const char *store = sample_copy("bank/store");
    HttpServer *server = http_server_start(store);

    sample_list_links(store, 3);
    Following following =
        following_start("'%s' %s --listen 0", http_server_s3_url(server), standby);
    const char *address =
        shell("grep -o 'http://127.0.0.1:[0-9]*' %s | head -n 1", following.log_path);
    fetch(address, "/healthz");
    fetch(address, "/readyz");
    tailrace(0, "status %s %s --max-lag 1s", store, standby);
    tailrace(1, "status %s %s --max-writer-age 1s", store, standby);

    sample_list_links(store, 5);
    assert_string_equal(tailrace_json(1, "\"\\(.state) \\(.pending_links) \\(.follower_running)\"",
                                      "status %s %s --max-lag 1s", store, standby),
                        "behind 2 true");
    fetch(address, "/wake --request POST");
    following_await_tick(&following);
    assert_contains(fetch(address, "/status"), "caught_up");

    /* Every metric that the alert rules and the dashboard name is served. */
    const char *metrics = fetch(address, "/metrics");
    char *names = mem_strdup(shell("grep -oh 'tailrace_[a-z_]*' packaging/prometheus/alerts.yml "
                                   "packaging/grafana/dashboard.json | sort -u"));
    assert_contains(metrics, "\ntailrace_links_applied_total 5\n");
    for (char *rest = names; rest;)
        assert_non_null(strstr(metrics, env_text("\n%s", strsep(&rest, "\n"))));
    free(names);
    following_stop(&following);
    http_server_stop(server);
}

static void audit_beside_a_follower(const Scenario *s, const char *standby)
{
    (void)s;
    const char *summary =
        ".tables[] | select(.name | endswith(\"order_lines\") or endswith(\"products\"))"
        " | [.missing, .extra, .different]";
    Following following = following_start("%s %s", shop(), standby);

    assert_string_equal(tailrace_json(0, summary, "audit %s %s", shop(), standby),
                        "[0,0,0]\n[0,0,0]");
    standby_sql(standby, "DELETE FROM order_lines WHERE order_id = 1 AND line = 1");
    standby_sql(standby, "UPDATE order_lines SET quantity = 999 WHERE order_id = 2");
    standby_sql(standby,
                "INSERT INTO products (sku, title, price) VALUES ('mine', 'mine', '1.00')");
    assert_string_equal(tailrace_json(4, summary, "audit %s %s", shop(), standby),
                        "[1,0,2]\n[0,1,0]");
    following_stop(&following);
}

static void fail_over(const Scenario *s, const char *standby)
{
    (void)s;
    Following following = following_start("%s %s", shop(), standby);

    assert_contains(tailrace(0, "promote %s", standby), "follower stopped");
    following_await_exit(&following, 4);
    sample_assert_final("shop", standby);
    assert_contains(tailrace(4, "follow --once %s %s", shop(), standby), "promoted");
    tailrace(0, "promote %s", standby);

    standby_sql(standby, "INSERT INTO customers (email) VALUES ('after@failover.example')");
    assert_string_equal(
        standby_sql(standby, "SELECT email FROM customers ORDER BY id DESC LIMIT 1"),
        "after@failover.example");
    if (standby_kind(standby) == ON_SQLITE)
        standby_sql(standby, "PRAGMA foreign_keys = ON");
    assert_non_null(database_refusal(standby_database(standby),
                                     "INSERT INTO orders (customer_id) VALUES (987654)"));
    standby_sql(standby, "INSERT INTO orders (customer_id) VALUES (1)");
}

static const Scenario scenarios[] = {
    {"what is in this bucket, and can I restore it", ON_SQLITE | ON_POSTGRES,
     .run = look_into_a_bucket},
    {"who deleted this row, and what was there before", ON_ALL, .run = find_and_undo_a_delete},
    {"keep a standby behind", ON_ALL, .run = stay_behind},
    {"follow two tables only", ON_ALL, .run = follow_two_tables},
    {"how far behind am I, and is the writer alive", ON_ALL, .run = watch_the_lag},
    {"is my standby really right", ON_ALL, .run = audit_beside_a_follower},
    {"the primary is gone", ON_ALL, .run = fail_over},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
