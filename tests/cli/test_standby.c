/* audit and promote, on every kind of target. */
#include "tests/cli/scene.h"

#include "tests/e2e/standby.h"

static const char counts[] = ".tables | map([.name, .rows, .missing, .extra, .different])";

static void audit_counts_each_kind_of_difference(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)scenario;
    assert_contains(tailrace(4, "audit %s '%s'", scene.store, standby), "no cursor");
    tailrace(0, "follow %s '%s' --until 0/1000200", scene.store, standby);
    assert_string_equal(tailrace_json(0, counts, "audit %s '%s'", scene.store, standby),
                        "[[\"customers\",3,0,0,0],[\"log\",3,0,0,0]]");

    standby_sql(standby, "UPDATE customers SET price = '1.51' WHERE id = 1;"
                         "UPDATE customers SET id = 9 WHERE id = 3;"
                         "DELETE FROM log WHERE line = 'y'; INSERT INTO log VALUES ('x'), (NULL)");
    assert_string_equal(tailrace_json(4, counts, "audit %s '%s'", scene.store, standby),
                        "[[\"customers\",3,1,1,1],[\"log\",3,1,2,0]]");
    const char *report = tailrace(4, "audit %s '%s' --table customers", scene.store, standby);
    assert_contains(report, "customers  3 rows  1 missing, 1 extra, 1 different (id=1, 9, 3)\n");
    assert_contains(report, env_text("diverged at cursor %.8s", scene_id(&scene, 2)));

    standby_sql(standby, "DROP TABLE log");
    assert_contains(tailrace(4, "audit %s '%s'", scene.store, standby), "the table is missing");
    scene_free(&scene);
}

static void audit_repairs_drift_in_place(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)scenario;
    assert_contains(tailrace(4, "audit %s '%s' --repair", scene.store, standby), "no cursor");
    tailrace(0, "follow %s '%s' --until 0/1000200", scene.store, standby);
    standby_sql(standby, "CREATE INDEX mine ON customers (id);"
                         "UPDATE customers SET price = '1.51' WHERE id = 1;"
                         "DELETE FROM customers WHERE id = 2; DROP TABLE log");
    assert_contains(tailrace(0, "audit %s '%s' --repair --table customers", scene.store, standby),
                    "repaired: 1 missing, 0 extra, 1 different (id=1, 2)");
    assert_string_equal(tailrace_json(0, "[.ok, (.tables[] | .repaired, .exists)]",
                                      "audit %s '%s' --repair", scene.store, standby),
                        "[true,false,true,true,false]");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM log"), "3");
    standby_sql(standby,
                strstr(standby, "mysql:") ? "DROP INDEX mine ON customers" : "DROP INDEX mine");

    /* The hint for drift works as written. */
    standby_sql(standby, "DELETE FROM customers WHERE id = 2");
    assert_contains(tailrace(4, "follow %s '%s' --once", scene.store, standby), "audit --repair");
    tailrace(0, "audit %s '%s' --repair", scene.store, standby);
    assert_string_equal(tailrace_json(0, ".state", "status %s '%s'", scene.store, standby),
                        "behind");
    tailrace(0, "follow %s '%s' --once", scene.store, standby);
    tailrace(0, "audit %s '%s'", scene.store, standby);

    Following following = following_start("%s '%s'", scene.store, standby);
    assert_contains(tailrace(4, "audit %s '%s' --repair", scene.store, standby),
                    "stop the follower");
    following_stop(&following);
    tailrace(0, "promote '%s'", standby);
    assert_contains(tailrace(4, "audit %s '%s' --repair", scene.store, standby), "promoted");
    scene_free(&scene);
}

static void audit_does_not_undo_what_a_lost_full_corrected(const Scenario *scenario,
                                                           const char *standby)
{
    Scene scene = scene_new("table t(id int pk); row t id=1; row t id=2; full", NULL);
    static const char proof[] = "[.unproven[].table, .proven_at.id, .prune_margin_links]";

    (void)scenario;
    tailrace(0, "follow %s '%s' --once", scene.store, standby);
    synth_run(scene.writer, "unlogged delete t id=1; insert t id=3; rotate; insert t id=4; link");
    tailrace(0, "follow %s '%s' --once --prove none", scene.store, standby);
    assert_contains(tailrace(0, "status %s '%s'", scene.store, standby),
                    "unproven t: it had 3 rows where full");
    tailrace(0, "audit %s '%s' --repair", scene.store, standby);
    assert_string_equal(tailrace_json(0, proof, "status %s '%s'", scene.store, standby),
                        env_text("[\"%s\",2]", scene_id(&scene, 1)));

    synth_run(scene.writer, "compact");
    assert_contains(tailrace(4, "audit %s '%s' --repair", scene.store, standby),
                    "a full that the store no longer has");
    assert_string_equal(standby_sql(standby, "SELECT min(id) FROM t"), "2");
    scene_free(&scene);
}

static void audit_keeps_the_rows_of_a_table_that_was_made_by_hand(const Scenario *scenario,
                                                                  const char *standby)
{
    Scene scene = scene_new("table t(id int pk); full", NULL);

    (void)scenario;
    tailrace(0, "follow %s '%s' --once", scene.store, standby);
    standby_sql(standby, "CREATE TABLE pets (id integer PRIMARY KEY)");
    synth_run(scene.writer,
              "insert pets id=1; link; table pets(id int pk); insert pets id=2; link");
    tailrace(0, "follow %s '%s' --once", scene.store, standby);
    assert_contains(tailrace(4, "audit %s '%s' --repair", scene.store, standby), "made by hand");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM pets"), "2");
    scene_free(&scene);
}

static void audit_passes_over_inferred_values(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(
        "table t(id int pk); table log(n int); row t id=1; row log n=1; row log n=1; full;"
        "table t(id int pk, seen timestamptz default (now()));"
        "table log(n int, seen timestamptz default (now()));"
        "insert t id=2,seen=2026-01-01 00:00:00+00; link",
        NULL);

    (void)scenario;
    tailrace(0, "follow %s '%s' --once --accept-inferred", scene.store, standby);
    tailrace(0, "audit %s '%s'", scene.store, standby);
    assert_contains(tailrace_json(0, ".warnings[]", "status %s '%s'", scene.store, standby),
                    "seen");
    standby_sql(standby, "UPDATE t SET seen = NULL; INSERT INTO log VALUES (1, NULL)");
    assert_string_equal(tailrace_json(4, counts, "audit %s '%s'", scene.store, standby),
                        "[[\"log\",2,0,1,0],[\"t\",2,0,0,1]]");
    scene_free(&scene);
}

static void audit_works_beside_a_follower(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(scene_shop, NULL);
    Following following = following_start("%s '%s'", scene.store, standby);

    (void)scenario;
    assert_string_equal(
        tailrace_json(0, ".follower_running", "status %s '%s'", scene.store, standby), "true");
    for (int i = 10; i < 12; i++) {
        synth_run(scene.writer, env_text("insert customers id=%d; insert log line=z; link", i));
        tailrace(0, "audit %s '%s'", scene.store, standby);
    }
    following_stop(&following);
    scene_free(&scene);
}

static void promote_then_insert_with_a_default_id(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)scenario;
    assert_contains(tailrace(4, "promote '%s'", standby), "not a standby");
    Following following = following_start("%s '%s'", scene.store, standby);
    const char *report = tailrace(0, "promote '%s'", standby);
    assert_contains(report, env_text("at %.8s (0/1000300)\n", scene_id(&scene, 2)));
    assert_contains(report, ": next 4\npromoted; ready for writes");
    following_await_exit(&following, 4);

    standby_sql(standby, "INSERT INTO customers (name) VALUES ('new')");
    assert_string_equal(standby_sql(standby, "SELECT id FROM customers WHERE name = 'new'"), "4");
    assert_string_equal(
        tailrace_json(0, "[.ok, .sequences[].next]", "promote '%s' --sequence-margin 100", standby),
        "[true,105]");
    synth_run(scene.writer, "insert log line=late; link");
    assert_contains(tailrace(4, "follow %s '%s'", scene.store, standby), "promoted");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM log"), "3");
    scene_free(&scene);
}

static void restore_ends_with_sequences_set(const Scenario *scenario, const char *standby)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)scenario;
    assert_string_equal(tailrace_json(0, "[.applied.position, .sequences[].next]",
                                      "restore %s '%s' --until 0/1000100", scene.store, standby),
                        "[\"0/1000100\",4]");
    tailrace(0, "follow %s '%s' --once", scene.store, standby);
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM customers"), "2");
    scene_free(&scene);
}

int main(void)
{
    static const Scenario scenarios[] = {
        {"audit counts each kind of difference", ON_SQLITE | ON_POSTGRES | ON_MARIADB,
         audit_counts_each_kind_of_difference},
        {"audit repairs drift in place", ON_ALL, audit_repairs_drift_in_place},
        {"audit does not undo what a lost full corrected", ON_SQLITE,
         audit_does_not_undo_what_a_lost_full_corrected},
        {"audit keeps the rows of a table that was made by hand", ON_SQLITE,
         audit_keeps_the_rows_of_a_table_that_was_made_by_hand},
        {"audit passes over inferred values", ON_SQLITE | ON_POSTGRES,
         audit_passes_over_inferred_values},
        {"audit works beside a follower", ON_SQLITE | ON_POSTGRES | ON_MARIADB,
         audit_works_beside_a_follower},
        {"promote, then insert with a default id", ON_ALL, promote_then_insert_with_a_default_id},
        {"restore ends with sequences set", ON_ALL, restore_ends_with_sequences_set},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
