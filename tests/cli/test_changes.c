#include "tests/cli/scene.h"

#define T "table t(id int pk, v text); full;"
#define THREE_LINKS                                                                              \
    T "insert t id=1; insert t id=2; link; repeat; insert t id=3; link; repeat; insert t id=4; " \
      "link"
#define INTERRUPTED T "insert t id=1; begin; insert t id=2; link"
#define RESUMED INTERRUPTED "; insert t id=3; commit; insert t id=4; link"

typedef struct {
    const char *name;
    SynthEngine engine;
    const char *script, *flags;
    const char *ids; /* of the changes shown; a truncate is T */
} Case;

static const Case cases[] = {
    {"a repeat shows once", SYNTH_POSTGRES, THREE_LINKS, "", "1234"},
    {"a repeat shows once, from a newer writer", SYNTH_POSTGRES_138, THREE_LINKS, "", "1234"},
    {"an unfinished transaction is not shown", SYNTH_POSTGRES, INTERRUPTED, "", "1"},
    {"one sent again shows once", SYNTH_POSTGRES, RESUMED, "", "1234"},
    {"one sent again shows once, by GTID", SYNTH_MARIADB, RESUMED, "", "1234"},
    {"one that goes on in the next link shows once", SYNTH_MYSQL_FILE_POS, RESUMED, "", "1234"},
    {"a range may start inside it", SYNTH_MYSQL_FILE_POS, RESUMED, "--since 2026-01-01T00:02:30Z",
     "34"},
    {"a range ends after its commit", SYNTH_POSTGRES, RESUMED, "--until 0/1000200", "123"},
    {"an abandoned one is not shown", SYNTH_POSTGRES,
     T "begin; insert t id=1; abandon; insert t id=2; link", "", "2"},
    {"MySQL's truncate stands alone", SYNTH_MYSQL_GTID, T "insert t id=1; truncate t; link", "",
     "1T"},
    {"smart compaction puts rows behind it", SYNTH_MYSQL_GTID,
     "table t(id int pk); table u(n int); full; insert t id=1; truncate u; link; smart", "", "T1"},
    {"a trigger source", SYNTH_POSTGRES_TRIGGER, T "insert t id=1; link; insert t id=2; link", "",
     "12"},
    {"Vitess", SYNTH_VITESS, T "insert t id=1; link; insert t id=2; link", "", "12"},
    {"a rotation's overlap shows once", SYNTH_POSTGRES,
     T "insert t id=1; link; insert t id=2; row t id=1; row t id=2; full; insert t id=3; link", "",
     "123"},
    {"positions are inclusive", SYNTH_POSTGRES, THREE_LINKS, "--since 0/1000200 --until 0/1000300",
     "23"},
    {"GTIDs are inclusive", SYNTH_MARIADB, T "insert t id=1; insert t id=2; insert t id=3; link",
     "--since 0-1-12 --until 0-1-12", "2"},
    {"times go by the close", SYNTH_POSTGRES, THREE_LINKS,
     "--since 2026-01-01T00:02:30Z --until 2026-01-01T00:03:30Z", "3"},
    {"a range may be empty", SYNTH_POSTGRES, THREE_LINKS, "--since 0/2000000", ""},
    {"a key that moves is found by either value", SYNTH_POSTGRES,
     T "insert t id=1; update t id=1 -> id=2; delete t id=2; link", "--where id=1", "12"},
    {"a truncate takes any row", SYNTH_POSTGRES, T "insert t id=1; insert t id=2; truncate t; link",
     "--where id=2", "2T"},
    {"conditions all hold", SYNTH_POSTGRES, T "insert t id=1,v=a; insert t id=2,v=a; link",
     "--where v=a --where 'id = 2'", "2"},
    {"NULL is not the word", SYNTH_POSTGRES, T "insert t id=1,v=NULL; insert t id=2,v='null'; link",
     "--where \"v='null'\"", "2"},
    {"a table that no manifest describes", SYNTH_POSTGRES,
     T "insert pets id=7; insert t id=1; link", "--table pets --where id=7", "7"},
};

static const char *ids_shown(const Scene *scene, const char *flags)
{
    return shell("\"$TEST_BUILD_DIR/tailrace\" changes %s %s --json >%s.json 2>/dev/null &&"
                 "jq -j '(.after // .before).id // \"T\"' %s.json",
                 scene->store, flags, scene->db, scene->db);
}

static void run_case(void **state)
{
    const Case *c = *state;
    Scene scene = scene_new(c->script, &(SynthOptions){.engine = c->engine, .chunk_lines = 2});

    assert_string_equal(ids_shown(&scene, c->flags), c->ids);
    scene_free(&scene);
}

/* Runs the command that ends a report, then a query on what it restored. */
static const char *run_suggestion(const char *report, const char *sql)
{
    return shell("cd %s; PATH=$TEST_BUILD_DIR:$PATH; %s -q && sqlite3 before.db '%s'",
                 env_temp_dir(), strstr(report, "tailrace restore"), sql);
}

static void the_command_that_it_prints_brings_the_row_back(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    const char *report = tailrace(0, "changes %s --table customers --where id=2", scene.store);

    (void)state;
    assert_contains(report, "  0/1000200  update  customers  id=2 name='vip'\n");
    assert_contains(report, "  0/1000300  delete  customers  id=2\nbefore the last: tailrace ");
    assert_string_equal(run_suggestion(report, "SELECT name FROM customers WHERE id = 2"), "vip");
    scene_free(&scene);
}

static void the_command_takes_the_tables_that_cascade_into_it(void **state)
{
    const char *report = tailrace(0, "changes '%s' --table posts", env_chain("mariadb/store"));

    (void)state;
    assert_contains(report, " --table posts --table members --until ");
    assert_string_equal(run_suggestion(report, "SELECT body FROM posts WHERE id = 4"), "kept");
}

static void no_command_is_given_for_a_table_that_no_manifest_describes(void **state)
{
    Scene scene = scene_new(T "insert t id=1; insert pets id=7; link", NULL);

    (void)state;
    assert_contains(tailrace(0, "changes %s", scene.store),
                    "before the last: 0/1000100; no manifest describes pets");
    scene_free(&scene);
}

static void json_keeps_each_value_exact(void **state)
{
    Scene scene = scene_new("table t(id bigint pk, n numeric(6,2), f double, b bytea, ok boolean);"
                            "full; insert t id=9007199254740993,n=2.50,f=0.1,b=\\x00ff,ok=t; link",
                            NULL);

    (void)state;
    assert_string_equal(
        tailrace(0,
                 "changes %s --json --where n=2.5 --where ok=true --where 'b=\\x00ff' | sed "
                 "'s/,\"link_closed_at.*//'",
                 scene.store),
        env_text(
            "{\"link\":\"%s\",\"position\":\"0/1000100\",\"previous_commit\":\"0/1000030\","
            "\"op\":\"insert\",\"schema\":\"public\",\"table\":\"t\",\"before\":null,\"after\":"
            "{\"id\":9007199254740993,\"n\":\"2.50\",\"f\":0.1,\"b\":\"\\\\x00ff\",\"ok\":true},"
            "\"last_in_transaction\":true,\"link_created_at\":\"2026-01-01T00:01:00Z\"",
            scene_id(&scene, 1)));
    scene_free(&scene);
}

static void it_says_what_a_search_cannot_see(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    assert_contains(tailrace(0, "changes %s --where name=vip", scene.store),
                    "--where name misses 1 delete");
    assert_contains(tailrace(2, "changes %s --where nmae=vip", scene.store), "column \"nmae\"");
    assert_contains(tailrace(2, "changes %s --table custmers", scene.store), "takes no table");
    scene_free(&scene);
}

static void only_the_chunks_in_range_are_read(void **state)
{
    Scene scene = scene_new(THREE_LINKS, NULL);
    const char *middle = scene_id(&scene, 2);

    (void)state;
    shell("rm %s %s", scene_chunk(&scene, 1, 0), scene_chunk(&scene, 3, 0));
    assert_string_equal(ids_shown(&scene, env_text("--since %s --until %s", middle, middle)), "3");
    assert_string_equal(ids_shown(&scene, "--since 0/1000300 --until 0/1000300"), "3");
    assert_contains(tailrace(3, "changes %s", scene.store), "missing");
    scene_free(&scene);
}

static void a_smart_compacted_change_points_before_its_link(void **state)
{
    Scene scene = scene_new(
        T "insert t id=1; link; insert t id=2; insert t id=3; insert t id=4; link; smart", NULL);

    (void)state;
    assert_string_equal(
        tailrace_json(0, "[.position, .previous_commit]", "changes %s --where id=3", scene.store),
        "[\"0/1000300\",\"0/1000100\"]");
    assert_contains(tailrace(0, "changes %s", scene.store), "smart compaction merged");
    scene_free(&scene);
}

static void so_does_one_that_smart_compaction_left_in_place(void **state)
{
    Scene scene = scene_new("table t(id int pk); table log(id int); full; insert t id=1; link; "
                            "insert t id=2; insert log id=3; insert t id=4; link; smart",
                            NULL);

    (void)state;
    for (int id = 3; id <= 4; id++)
        assert_string_equal(
            tailrace_json(0, ".previous_commit", "changes %s --where id=%d", scene.store, id),
            "0/1000100");
    scene_free(&scene);
}

static void a_transaction_larger_than_memory_shows_once(void **state)
{
    enum { ROWS = 6000 };
    Scene scene = scene_new(T "begin", &(SynthOptions){.chunk_lines = 1000});

    (void)state;
    for (int i = 0; i < ROWS; i++)
        synth_insert(scene.writer, "t", env_text("id=%d,v=x%01000d", i, 0));
    synth_run(scene.writer, "link");
    assert_string_equal(ids_shown(&scene, "--memory 8M"), "");
    synth_run(scene.writer, "commit; link");
    assert_string_equal(tailrace(0,
                                 "changes %s --memory 8M --json | cut -c1-160 | sort | uniq -u | "
                                 "grep -c '\"position\":\"0/1000100\"'",
                                 scene.store),
                        env_text("%d", ROWS));
    assert_string_equal(
        shell("{ \"$TEST_BUILD_DIR/tailrace\" changes %s --json; echo $? >&2; } | true",
              scene.store),
        "0");
    scene_free(&scene);
}

static void control_characters_never_reach_a_terminal(void **state)
{
    Scene scene = scene_new(T "insert t id=1,v=`\"\\u001b[2J\"`; link", NULL);
    const char *report = tailrace(0, "changes %s", scene.store);

    (void)state;
    assert_null(strchr(report, '\033'));
    assert_contains(report, "[2J");
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(the_command_that_it_prints_brings_the_row_back),
        cmocka_unit_test(the_command_takes_the_tables_that_cascade_into_it),
        cmocka_unit_test(no_command_is_given_for_a_table_that_no_manifest_describes),
        cmocka_unit_test(json_keeps_each_value_exact),
        cmocka_unit_test(it_says_what_a_search_cannot_see),
        cmocka_unit_test(only_the_chunks_in_range_are_read),
        cmocka_unit_test(a_smart_compacted_change_points_before_its_link),
        cmocka_unit_test(so_does_one_that_smart_compaction_left_in_place),
        cmocka_unit_test(a_transaction_larger_than_memory_shows_once),
        cmocka_unit_test(control_characters_never_reach_a_terminal),
    };

    return RUN_TABLE(cases, run_case) + cmocka_run_group_tests(others, NULL, NULL);
}
