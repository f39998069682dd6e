/* changes --summary, --after and --follow, and the ranges that it refuses. */
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/cli/scene.h"
#include "tests/support/http_server.h"

#define T "table t(id int pk, v text); full;"
#define THREE_LINKS                                                                              \
    T "insert t id=1; insert t id=2; link; repeat; insert t id=3; link; repeat; insert t id=4; " \
      "link"
#define CUT \
    T "insert t id=1; begin; insert t id=2; link; insert t id=3; commit; insert t id=4; link"
#define PRUNED T "insert t id=1; link; insert t id=2; link; rotate; insert t id=3; link; prune 1"
#define GAP T "insert t id=1; link; insert t id=2; lose; link empty_end; insert t id=3; link"
#define IDS "jq -j '.after.id // empty'"

typedef struct {
    const char *name;
    SynthEngine engine;
    const char *script, *flags; /* in flags, $1 is the id of the first incremental */
    int status;
    const char *ids, *message;
} Case;

static const Case cases[] = {
    {"after a position", SYNTH_POSTGRES, THREE_LINKS, "--after 0/1000100", 0, "234"},
    {"after a link's last position", SYNTH_POSTGRES, THREE_LINKS, "--after 0/1000200", 0, "34"},
    {"after a newer writer's", SYNTH_POSTGRES_138, THREE_LINKS, "--after 0/1000230", 0, "34"},
    {"after a GTID", SYNTH_MARIADB, CUT, "--after 0-1-11", 0, "234"},
    {"after the tail", SYNTH_POSTGRES, THREE_LINKS, "--after 0/1000400", 0, ""},
    {"after a link", SYNTH_POSTGRES, THREE_LINKS, "--after id:$1", 0, "34"},
    {"after a link that ends inside a transaction", SYNTH_POSTGRES, CUT, "--after id:$1", 0, "234"},
    {"by file positions that is a possible gap", SYNTH_MYSQL_FILE_POS, CUT, "--after id:$1", 3, "",
     "possible gap"},
    {"which a listing warns of", SYNTH_MYSQL_FILE_POS, CUT, "", 0, "1234", "possible gap"},
    {"since and after together", SYNTH_POSTGRES, CUT, "--after id:$1 --since 0/1", 2, "", "one of"},
    {"before a chain that was never pruned", SYNTH_POSTGRES, THREE_LINKS, "--since 0/1", 0, "1234"},
    {"the same, once it is compacted", SYNTH_POSTGRES,
     T "insert t id=1; link; rotate; insert t id=2; link; compact", "--since 0/1", 0, "12"},
    {"a pruned position", SYNTH_POSTGRES, PRUNED, "--since 0/1000100", 3, "", "pruned"},
    {"the last one that was pruned", SYNTH_POSTGRES, PRUNED, "--since 0/1000200", 3, "", "pruned"},
    {"just after it", SYNTH_POSTGRES, PRUNED, "--after 0/1000200", 0, "3"},
    {"a pruned time", SYNTH_POSTGRES, PRUNED, "--since 2026-01-01T00:01:30Z", 3, "", "pruned"},
    {"a pruned link", SYNTH_POSTGRES, PRUNED, "--since id:0123abcd", 3, "", "pruned"},
    {"until a pruned position", SYNTH_POSTGRES, PRUNED, "--until 0/1000100", 3, "", "pruned"},
    {"all that a pruned chain keeps", SYNTH_POSTGRES, PRUNED, "", 0, "3"},
    {"over a gap, both sides show", SYNTH_POSTGRES, GAP, "", 3, "13", "possible gap"},
    {"a feed stops at it", SYNTH_POSTGRES, GAP, "--after 0/1", 3, "1", "possible gap"},
    {"from inside a gap", SYNTH_POSTGRES, GAP, "--since 0/1000200", 3, "3", "possible gap"},
    {"up to a gap", SYNTH_POSTGRES, GAP, "--until 0/1000100", 0, "1"},
    {"a feed cannot go on inside a smart-compacted link", SYNTH_POSTGRES,
     T "insert t id=1; insert t id=2; delete t id=1; link; smart", "--after 0/1000100", 3, "2",
     "smart compaction"},
};

static void run_case(void **state)
{
    const Case *c = *state;
    Scene scene = scene_new(c->script, &(SynthOptions){.engine = c->engine, .chunk_lines = 2});
    const char *log =
        shell("set -- %s; \"$TEST_BUILD_DIR/tailrace\" changes %s %s --json >%s; [ $? = %d ]",
              scene_id(&scene, 1), scene.store, c->flags, scene.db, c->status);

    assert_string_equal(shell(IDS " %s", scene.db), c->ids);
    assert_contains(log, c->message ? c->message : "");
    scene_free(&scene);
}

static void a_summary_has_a_line_for_each_transaction_and_schema_change(void **state)
{
    Scene scene =
        scene_new(T "table u(id int pk); begin; insert t id=1; insert t id=2; insert u id=1;"
                    "delete t id=1; commit; link; repeat; update t id=2 -> v=a;"
                    "table t(id int pk, v text, w int); link",
                  NULL);

    (void)state;
    assert_string_equal(
        tailrace(0, "changes %s --summary", scene.store),
        env_text("2026-01-01 00:01:00  0/1000100  t: 2 inserts, 1 delete; u: 1 insert\n"
                 "2026-01-01 00:01:00  link %.8s  table u added\n"
                 "2026-01-01 00:02:00  0/1000200  t: 1 update\n"
                 "2026-01-01 00:02:00  link %.8s  table t altered: +t.w\n"
                 "largest: tailrace undo %s 0/1000100",
                 scene_id(&scene, 1), scene_id(&scene, 2), scene.store));
    assert_string_equal(
        tailrace_json(0, "[.op, .rows, .table]", "changes %s --summary --table u", scene.store),
        "[\"transaction\",1,null]\n[\"add_table\",null,\"u\"]");
    synth_run(scene.writer, "insert t id=7; insert t id=8; link");
    assert_string_equal(tailrace_json(0, ".position",
                                      "changes %s --summary --since 0/1000300 --until 0/1000300",
                                      scene.store),
                        "0/1000300");
    scene_free(&scene);
}

static void the_point_before_a_drop_has_the_last_rows(void **state)
{
    static const char *const endings[] = {
        "insert t id=2; drop t; link", "insert t id=2; insert u id=1; drop t; link",
        "insert t id=2; link; insert u id=1; drop t; link", "insert t id=2; link; drop t; link"};
    static const SynthEngine engines[] = {SYNTH_POSTGRES, SYNTH_MARIADB, SYNTH_POSTGRES_TRIGGER};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(endings) * ARRAY_LEN(engines); i++) {
        Scene scene = scene_new(
            env_text("table t(id int pk); table u(id int pk, v int); row t id=1; full; %s",
                     endings[i % ARRAY_LEN(endings)]),
            &(SynthOptions){.engine = engines[i / ARRAY_LEN(endings)]});
        const char *command = strstr(tailrace(0, "changes %s", scene.store), "tailrace restore");

        require(command);
        assert_string_equal(shell("cd %s; PATH=$TEST_BUILD_DIR:$PATH; %s 2>/dev/null && "
                                  "sqlite3 before.db 'SELECT count(*) FROM t'",
                                  env_temp_dir(), command),
                            "2");
        assert_string_equal(tailrace(0, "export %s %s -q", scene.store, strstr(command, "--table")),
                            "id\n1\n2");
        scene_free(&scene);
    }
}

static void it_says_that_mysql_does_not_record_cascades(void **state)
{
    Scene scene =
        scene_new("table p(id int pk, v int); table c(id int pk, p int references p(id) on "
                  "delete cascade); row p id=1; row c id=1,p=1; full;"
                  "update p id=1 -> v=2; link; delete p id=1; link",
                  &(SynthOptions){.engine = SYNTH_MARIADB});

    (void)state;
    assert_contains(tailrace(0, "changes %s --table c", scene.store), "cascade into c");
    assert_contains(tailrace(0, "changes %s --summary --table c", scene.store),
                    "0-1-12  p: 1 delete; may cascade into c\n");
    assert_null(strstr(tailrace(0, "changes %s --until 0-1-11", scene.store), "cascade"));
    scene_free(&scene);
}

static size_t cost_of_tick(HttpServer *server, Following *feed)
{
    http_server_reset(server);
    following_tick(feed);
    return http_server_counts(server).requests;
}

static void a_feed_gives_each_transaction_once_at_a_followers_cost(void **state)
{
    static const SynthEngine engines[] = {SYNTH_POSTGRES, SYNTH_MARIADB};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(engines); i++) {
        Scene scene = scene_new(T "insert t id=1; link; insert t id=2; link",
                                &(SynthOptions){.engine = engines[i]});
        HttpServer *server = http_server_start(scene.store);
        const char *first =
            tailrace_json(0, "select(.after.id == 1).position", "changes %s", scene.store);
        Following feed = following_start_feed(scene.db, "'%s' --json --after %s",
                                              http_server_s3_url(server), first);

        assert_int_equal(cost_of_tick(server, &feed), 2);
        assert_int_equal(http_server_counts(server).unchanged, 2);
        synth_run(scene.writer, i ? "insert t id=3; link" : "repeat; insert t id=3; link");
        /* The catalog, the new tail, the old one, and the chunk. */
        assert_int_equal(cost_of_tick(server, &feed), 4);
        assert_string_equal(shell(IDS " %s", scene.db), "23");

        static const char *const steps[][2] = {
            {"begin; insert t id=4; link", "23"},
            {"insert t id=5; commit; link", "2345"},
            {"insert t id=6; grow", "23456"},
            {"insert t id=7; rotate", "23456"},
            {"insert t id=8; link; compact", "2345678"},
            {"rotate; insert t id=9; link; prune 1", "23456789"}};
        for (size_t j = 0; j < ARRAY_LEN(steps); j++) {
            synth_run(scene.writer, steps[j][0]);
            following_tick(&feed);
            assert_string_equal(shell(IDS " %s", scene.db), steps[j][1]);
        }
        assert_string_equal(
            shell("jq -j 'select(.last_in_transaction | not).after.id' %s", scene.db), "4");

        synth_run(scene.writer, "insert t id=10; link");
        http_server_inject(server, "changes-", 1, (ServerFault){.status = 404});
        following_tick(&feed);
        following_tick(&feed);
        assert_string_equal(shell(IDS " %s", scene.db), "2345678910");

        /* A prune takes a link that the feed has not had. */
        synth_run(scene.writer, "insert t id=11; link; rotate; insert t id=12; link; prune 1");
        kill(feed.pid, SIGUSR1);
        following_await_exit(&feed, 3);
        assert_contains(following_log(&feed), "pruned");
        http_server_stop(server);
        scene_free(&scene);
    }
}

static void a_feed_ends_quietly(void **state)
{
    Scene scene = scene_new(THREE_LINKS, NULL);
    Following feed = following_start_feed(scene.db, "%s", scene.store);

    (void)state;
    following_stop(&feed);
    assert_string_equal(
        shell("{ timeout 60 \"$TEST_BUILD_DIR/tailrace\" changes %s --follow; echo $? >&2; } "
              "| head -1 >/dev/null",
              scene.store),
        "0");
    assert_string_equal(
        tailrace(0, "changes %s --follow --until 0/1000300 --json | " IDS, scene.store), "123");
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(a_summary_has_a_line_for_each_transaction_and_schema_change),
        cmocka_unit_test(the_point_before_a_drop_has_the_last_rows),
        cmocka_unit_test(it_says_that_mysql_does_not_record_cascades),
        cmocka_unit_test(a_feed_gives_each_transaction_once_at_a_followers_cost),
        cmocka_unit_test(a_feed_ends_quietly),
    };

    return RUN_TABLE(cases, run_case) + cmocka_run_group_tests(others, NULL, NULL);
}
