/* inspect, status and check. */
#include <unistd.h>

#include "tests/cli/scene.h"
#include "tests/support/http_server.h"

static void inspect_lists_links_and_schema_changes(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    synth_run(scene.writer, "table log(line text, tier int); table pets(id int); link");
    const char *report = tailrace(0, "inspect %s", scene.store);
    assert_contains(report, "postgres, zstd, unsigned; 1 segment, 4 links, ");
    assert_contains(report, "\nrestorable from 2026-01-01T00:00:00Z\nchanges |");
    assert_contains(report, "  END        ROWS  SIZE");
    assert_contains(report, env_text("\n%.8s  incr  00:01:00  0/1000100  ", scene_id(&scene, 1)));
    assert_contains(report, "  +pets +log.tier");
    assert_string_equal(
        tailrace_json(
            0, "[.tail, .links[1].parent, .links[1].records, .links[3].schema_changes, .gaps]",
            "inspect %s", scene.store),
        env_text("[\"%s\",\"%s\",4,[\"+pets\",\"+log.tier\"],[]]", scene_id(&scene, 3),
                 scene_id(&scene, 0)));
    assert_string_equal(
        tailrace_json(0, ".links[1].bytes", "inspect %s", scene.store),
        shell("cat %s %s | wc -c", scene_manifest(&scene, 1), scene_chunk(&scene, 1, 0)));
    assert_string_equal(tailrace_json(0, ".tables | map([.name, .inserts])", "inspect %s %.6s",
                                      scene.store, scene_id(&scene, 1)),
                        "[[\"customers\",1],[\"log\",1]]");
    scene_free(&scene);
}

static void inspect_names_faults_beyond_its_last_twenty_links(void **state)
{
    Scene scene = scene_new("table t(id int); full; link empty_end", NULL);

    (void)state;
    for (int i = 0; i < 25; i++)
        synth_run(scene.writer, "insert t id=1; link");
    shell("rm %s", scene_chunk(&scene, 3, 0));
    const char *report = tailrace(0, "inspect %s", scene.store);
    assert_contains(report, "7 earlier links not shown");
    assert_contains(report, env_text("possible gap before %.8s", scene_id(&scene, 2)));
    assert_contains(report, "1 chunk missing");
    assert_string_equal(tailrace(0, "inspect %s --all | grep -c ' incr '", scene.store), "26");
    assert_string_equal(tailrace_json(0, ".gaps[].link", "inspect %s", scene.store),
                        scene_id(&scene, 2));
    scene_free(&scene);
}

static size_t count_chunk_requests(HttpServer *server)
{
    const ServerRequest *request;
    size_t count = 0;

    for (size_t i = 0; (request = http_server_request(server, i)); i++)
        count += !request->listing && strstr(request->key, "chunks/");
    return count;
}

static void inspect_takes_sizes_from_a_listing_where_it_can(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    HttpServer *server = http_server_start(scene.store);

    (void)state;
    synth_run(scene.writer, "row log line=x; full; insert log line=z; link");
    const char *bytes =
        shell("find %s -type f ! -name lineage.json | xargs cat | wc -c", scene.store);
    assert_string_equal(tailrace_json(0, ".bytes", "inspect '%s'", http_server_s3_url(server)),
                        bytes);
    assert_int_equal(http_server_counts(server).listings, synth_segment_count(scene.writer));
    assert_int_equal(count_chunk_requests(server), 0);

    assert_string_equal(tailrace_json(0, ".bytes", "inspect %s", http_server_http_url(server)),
                        bytes);
    assert_int_not_equal(count_chunk_requests(server), 0);
    http_server_stop(server);
    scene_free(&scene);
}

static void inspect_names_a_mysql_table_as_a_filter_takes_it(void **state)
{
    (void)state;
    assert_contains(tailrace(0, "inspect '%s' d4775efe", env_chain("mariadb/store")), "\nmembers ");
}

static const char *status_of(const Scene *scene, const char *filter)
{
    return tailrace_json(0, filter, "status %s %s", scene->store, scene->db);
}

static void status_goes_from_empty_to_promoted(void **state)
{
    const char *brief = "[.state, .applied.position, .tail.position, .pending_links, .tables]";
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    assert_string_equal(status_of(&scene, brief), "[\"empty\",null,\"0/1000300\",3,0]");
    assert_int_equal(access(scene.db, F_OK), -1);
    tailrace(0, "follow %s %s --until 0/1000200 --table customers", scene.store, scene.db);
    assert_string_equal(status_of(&scene, brief), "[\"behind\",\"0/1000200\",\"0/1000300\",1,1]");
    tailrace(0, "follow %s %s --once", scene.store, scene.db);
    assert_string_equal(status_of(&scene, "[.state, .lag_seconds, .follower_running, .warnings]"),
                        "[\"caught_up\",0,false,[]]");
    tailrace(0, "promote %s", scene.db);
    shell("rm -r %s/*", scene.store);
    assert_string_equal(status_of(&scene, ".state"), "promoted");
    scene_free(&scene);
}

static void status_knows_the_followers_delay(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    shell("touch -d '10 minutes ago' %s", scene_manifest(&scene, 2));
    tailrace(0, "follow %s %s --once --apply-delay 1h", scene.store, scene.db);
    assert_string_equal(status_of(&scene, "[.state, .apply_delay_seconds, .lag_seconds >= 598]"),
                        "[\"delayed\",3600,true]");
    tailrace(0, "status %s %s --max-lag 0s", scene.store, scene.db);
    assert_contains(
        tailrace(1, "status %s %s --max-lag 1m --apply-delay 5m", scene.store, scene.db),
        "beyond the delay");
    tailrace(1, "status %s %s --max-lag 1m --apply-delay 0", scene.store, scene.db);
    scene_free(&scene);
}

static void status_tells_a_dead_writer_from_a_quiet_one(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    const char *heartbeat = "printf '{\"last_rollover_at\":\"%s\"}' $(date -u +%FT%TZ -d ";

    (void)state;
    tailrace(0, "follow %s %s --once", scene.store, scene.db);
    assert_string_equal(status_of(&scene, ".writer_age_seconds"), "null");
    tailrace(1, "status %s %s --max-writer-age 1h", scene.store, scene.db);
    shell("%s now) >%s/manifests/stream_state.json", heartbeat, scene.store);
    assert_contains(
        tailrace(0, "status %s %s --max-writer-age 1h --max-lag 0", scene.store, scene.db),
        "\nwriter   alive, heartbeat ");
    shell("%s '2 hours ago') >%s/manifests/stream_state.json", heartbeat, scene.store);
    const char *report = tailrace(1, "status %s %s --max-writer-age 1h", scene.store, scene.db);
    assert_contains(report, "state    caught up");
    assert_contains(report, "\nwriter   silent for 2h");
    scene_free(&scene);
}

static void status_names_drift_and_a_gap(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    tailrace(0, "follow %s %s --until 0/1000100", scene.store, scene.db);
    shell("sqlite3 %s 'DELETE FROM customers'", scene.db);
    assert_contains(tailrace(4, "follow %s %s", scene.store, scene.db),
                    "\n  the target is unchanged\n");
    assert_string_equal(status_of(&scene, "[.state, (.warnings[0] | test(\"id=2\"))]"),
                        "[\"diverged\",true]");
    synth_run(scene.writer, "full; insert log line=z; link; prune 1");
    assert_string_equal(status_of(&scene, ".state"), "gap");
    assert_contains(tailrace(1, "status %s %s --max-lag 3650d", scene.store, scene.db), "--reseed");
    scene_free(&scene);
}

static const char *failures(int status, const char *arguments)
{
    return tailrace_json(status, "[.ok, (.checks[] | select(.result == \"fail\") | .name)]",
                         "check %s", arguments);
}

static void check_changes_nothing_and_goes_on_after_a_failure(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    const char *both = env_text("%s %s", scene.store, scene.db);

    (void)state;
    assert_contains(tailrace(0, "check %s", both), "ok    store readable, 3 links\n");
    assert_int_equal(access(scene.db, F_OK), -1);
    shell("sqlite3 %s 'CREATE TABLE mine (id)'", scene.db);
    assert_string_equal(failures(4, both), "[false,\"cursor\"]");
    shell("rm %s", scene_chunk(&scene, 2, 0));
    assert_string_equal(failures(3, both), "[false,\"chunk\",\"cursor\"]");
    scene_free(&scene);
}

static void check_tries_the_key(void **state)
{
    const char *store = env_chain("encrypted-per-chain/store");

    (void)state;
    setenv("RIGHT", "correct horse battery staple", 1);
    setenv("WRONG", "guess", 1);
    assert_string_equal(failures(0, env_text("%s --passphrase-env RIGHT", store)), "[true]");
    assert_string_equal(failures(3, env_text("%s --passphrase-env WRONG", store)),
                        "[false,\"key\"]");
}

static void check_wants_the_key_that_follow_would(void **state)
{
    const char *both = env_text("'%s' %s/a.db", env_chain("signed-ed25519/store"), env_temp_dir());
    const char *keyed =
        env_text("%s --verify-key '%s'", both, env_chain("signed-ed25519/verify.pem"));

    (void)state;
    assert_string_equal(failures(0, both), "[true]");
    tailrace(0, "follow --once %s", keyed);
    assert_string_equal(failures(0, keyed), "[true]");
    assert_string_equal(failures(3, both), "[false,\"signature\"]");
}

static void check_passes_a_gap_that_the_target_has_accepted(void **state)
{
    Scene scene = scene_new("table t(id int); full; link empty_end; insert t id=1; link", NULL);
    const char *both = env_text("%s %s", scene.store, scene.db);

    (void)state;
    assert_string_equal(failures(3, both), "[false,\"gap\"]");
    tailrace(0, "follow %s --until %s --accept-gap $(echo %s | tr a-f A-F)", both,
             scene_id(&scene, 0), scene_id(&scene, 2));
    assert_string_equal(failures(0, both), "[true]");
    scene_free(&scene);
}

static void check_tries_the_filter_with_no_target(void **state)
{
    const char *store = env_chain("mariadb/store");

    (void)state;
    assert_contains(tailrace(2, "check '%s' --table pots", store), "takes no table");
    assert_contains(tailrace(2, "check '%s' --table posts", store), "without members");
}

static void a_report_that_cannot_be_written_fails(void **state)
{
    (void)state;
    assert_contains(tailrace(1, "--help >/dev/full"), "cannot write the report");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inspect_lists_links_and_schema_changes),
        cmocka_unit_test(inspect_names_faults_beyond_its_last_twenty_links),
        cmocka_unit_test(inspect_takes_sizes_from_a_listing_where_it_can),
        cmocka_unit_test(inspect_names_a_mysql_table_as_a_filter_takes_it),
        cmocka_unit_test(status_goes_from_empty_to_promoted),
        cmocka_unit_test(status_knows_the_followers_delay),
        cmocka_unit_test(status_tells_a_dead_writer_from_a_quiet_one),
        cmocka_unit_test(status_names_drift_and_a_gap),
        cmocka_unit_test(check_changes_nothing_and_goes_on_after_a_failure),
        cmocka_unit_test(check_tries_the_key),
        cmocka_unit_test(check_wants_the_key_that_follow_would),
        cmocka_unit_test(check_passes_a_gap_that_the_target_has_accepted),
        cmocka_unit_test(check_tries_the_filter_with_no_target),
        cmocka_unit_test(a_report_that_cannot_be_written_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
