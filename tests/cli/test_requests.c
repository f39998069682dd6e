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
    /* The catalog, two looks for a signature, ten manifests, a chunk and the heartbeat. */
    const char *standby = env_text("%s/standby.db", env_temp_dir());
    assert_int_equal(requests_of(server, "check", standby), 15);
    assert_int_equal(requests_of(server, "check", "--all"), 5 + 2017);
    tailrace(0, "restore %s %s --until %s", store, standby, points[1]);
    assert_int_equal(requests_of(server, "check", standby), 15);
    for (size_t i = 0; i < ARRAY_LEN(points); i++) {
        const char *since = env_text("--since %s", points[i]);

        assert_int_equal(requests_of(server, "verify", since), walk + 5);
        assert_int_equal(requests_of(server, "changes", since), walk + 5);
    }
    http_server_stop(server);
}

static size_t chunks_fetched_of(HttpServer *server, const char *table)
{
    size_t count = 0;

    for (size_t i = 0; http_server_request(server, i); i++)
        count += strstr(http_server_request(server, i)->key, env_text("%s/", table)) != NULL;
    return count;
}

/* The truncate takes orders by way of a scratch copy, where the others have an overlay. */
static void one_table_needs_no_other_tables_rows(void **state)
{
    static const SynthEngine engines[] = {SYNTH_POSTGRES, SYNTH_MARIADB};
    static const char *const tables[] = {"people", "orders", "others"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(engines); i++) {
        Scene scene = scene_new(
            "table people(id int pk, a int); table others(id int pk, b int);"
            "table orders(id int pk, v int references people(id) on delete cascade);"
            "row people id=1; row orders id=1,v=1; row others id=1; full; truncate orders;"
            "insert orders id=1,v=1; begin; update people id=1 -> a=1; update orders id=1 -> "
            "v=NULL;"
            "update others id=1 -> b=1; commit; link",
            &(SynthOptions){.engine = engines[i]});
        HttpServer *server = http_server_start(scene.store);
        const char *commands[][2] = {{"export", ""},
                                     {"diff", env_text("id:%s", scene_id(&scene, 0))},
                                     {"undo", i ? "0-1-13" : "0/1000300"}};

        for (size_t j = 0; j < ARRAY_LEN(commands) * ARRAY_LEN(tables); j++) {
            const char *table = tables[j % ARRAY_LEN(tables)],
                       **command = commands[j / ARRAY_LEN(tables)];
            bool is_orders = table == tables[1],
                 cascades = is_orders && engines[i] == SYNTH_MARIADB;
            /* A scratch copy is built for each of two points. */
            size_t reads = is_orders && command != commands[0] ? 2 : 1;

            requests_of(server, command[0], env_text("%s --table %s", command[1], table));
            for (size_t k = 0; k < ARRAY_LEN(tables); k++)
                assert_int_equal(chunks_fetched_of(server, tables[k]),
                                 tables[k] == table || (cascades && k == 0) ? reads : 0);
        }
        http_server_stop(server);
        scene_free(&scene);
    }
}

static void a_restore_reads_no_manifest_of_an_older_segment(void **state)
{
    Scene scene =
        scene_new("table t(id int pk); full; insert t id=1; link; insert t id=2; link; rotate;"
                  "insert t id=3; link; insert t id=4; link",
                  NULL);
    HttpServer *server = http_server_start(scene.store);

    (void)state;
    requests_of(server, "restore", env_text("%s --until 0/1000400", scene.db));
    for (size_t i = 0; http_server_request(server, i); i++)
        assert_string_not_equal(http_server_request(server, i)->key,
                                synth_link_at(scene.writer, 1).key);
    assert_string_equal(shell("sqlite3 %s 'SELECT count(*) FROM t'", scene.db), "4");
    http_server_stop(server);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_near_the_tail_costs_the_same_in_a_long_chain),
        cmocka_unit_test(one_table_needs_no_other_tables_rows),
        cmocka_unit_test(a_restore_reads_no_manifest_of_an_older_segment),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
