/* Partitioned and inherited tables read right in every kind of target, and tables that only look
 * like them are left alone. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

static void partitions_at_each_link(const Scenario *s, const char *standby)
{
    const char *store = sample_copy(env_text("%s/store", s->subject));
    const char *expected = env_chain(env_text("%s/expected.json", s->subject));
    static const char totals[] = "select count(*), sum(id), sum(day) from events";

    for (size_t state = 0; state < sample_state_count(s->subject); state++) {
        sample_list_through(store, sample_state_link(s->subject, state));
        assert_null(strstr(tailrace(0, "follow --once %s '%s'", store, standby), "repaired"));
        sample_assert_state(s->subject, state, standby);
        assert_string_equal(standby_sql(standby, totals),
                            shell("jq -r '.[%zu].queries[\"%s\"]' %s", state, totals, expected));
    }
    assert_string_equal(standby_sql(standby, "SELECT sum(count) FROM busy"), "23");
    assert_string_equal(tailrace_json(0, ".unproven", "status %s '%s'", store, standby), "[]");
    tailrace(0, "audit %s '%s'", store, standby);
    tailrace(0, "follow --once --reseed --yes %s '%s'", store, standby);
    assert_string_equal(standby_sql(standby, totals), "23|576|347");
    assert_contains(tailrace(0, "promote '%s'", standby), "partitioning events");
}

static void a_child_shows_in_its_parent(const Scenario *s, const char *standby)
{
    const char *store = env_chain(env_text("%s/store", s->subject));

    tailrace(0, "restore %s '%s'", store, standby);
    if (database_is_postgres(standby_database(standby)))
        sample_assert_final(s->subject, standby);
    assert_string_equal(standby_sql(standby,
                                    "SELECT (SELECT count(*) FROM city), count(*) FROM city"
                                    " JOIN capital USING (id, name)"),
                        "4|2");
    tailrace(0, "audit %s '%s'", store, standby);
}

/* subject is a chain of lives/, and detail a query of its parent that ends in its answer. */
static void follow_to_the_parent(const Scenario *s, const char *standby)
{
    const char *store = sample_copy(env_text("%s/store", s->subject));
    const char *answer = strrchr(s->detail, ' ') + 1;

    sample_list_links(store, 1);
    tailrace(0, "follow --once %s '%s'", store, standby);
    sample_list_links(store, SIZE_MAX);
    tailrace(0, "follow --once %s '%s'", store, standby);
    sample_assert_final(s->subject, standby);
    assert_string_equal(standby_sql(standby, s->detail), answer);
    assert_string_equal(tailrace_json(0, ".unproven", "status %s '%s'", store, standby), "[]");
    tailrace(0, "promote '%s'", standby);
}

static void prepare_and_follow_to_the_parent(const Scenario *s, const char *standby)
{
    shell("psql -Xq '%s' -f '%s'", standby, env_chain(env_text("%s/first-schema.sql", s->subject)));
    follow_to_the_parent(s, standby);
}

static const char *ids_of(const char *standby, const char *table)
{
    return shell("echo '%s' | paste -sd,",
                 standby_sql(standby, env_text("SELECT id FROM %s ORDER BY id", table)));
}

/* subject is a script; detail is the ids that p must show at its end. */
static void p_ends_with(const Scenario *s, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);

    /* The follower runs at each "|". */
    for (const char *rest = s->subject; *rest;) {
        size_t size = strcspn(rest, "|");

        synth_run(writer, env_text("%.*s", (int)size, rest));
        tailrace(0, "follow --once %s '%s'", store, standby);
        rest += size + (rest[size] == '|');
    }
    assert_string_equal(ids_of(standby, "p"), s->detail);
    tailrace(0, "audit %s '%s'", store, standby);
    synth_free(writer);
}

#define BARE "(id int not null, v text);"
#define KEYED "(id int pk, v text);"
#define ROW(table, id) "row " #table " id=" #id ",v=x;"
#define INSERT(table, id) "begin; insert " #table " id=" #id ",v=x; commit; link;"
#define PARTITIONED \
    "table p" BARE "table p_1" KEYED "table p_2" KEYED ROW(p, 1) ROW(p, 2) ROW(p_1, 1) ROW(p_2, 2)

#define RETYPED "SELECT count(*), sum(v) FROM ev -- 51|2551"
#define SPLIT "SELECT count(*), sum(id) FROM t -- 21|260"

int main(void)
{
    enum { ON_EACH = ON_SQLITE | ON_POSTGRES_OWNER | ON_MARIADB };
    static const Scenario scenarios[] = {
        {"partitions", ON_ALL, partitions_at_each_link, "lives/partitions"},
        {"inherits", ON_ALL, a_child_shows_in_its_parent, "cases/inherits"},
        {"partitions of a partition", ON_EACH, p_ends_with,
         "table p" BARE "table p_a" BARE "table p_a_1" KEYED "table p_a_2" KEYED
         "table p_b" KEYED ROW(p, 1) ROW(p, 2) ROW(p, 3) ROW(p_a, 1) ROW(p_a, 2) ROW(p_a_1, 1)
             ROW(p_a_2, 2) ROW(p_b, 3) "full |" INSERT(p_a_2, 4) INSERT(p_b, 5),
         "1,2,3,4,5"},
        {"partitions with other names", ON_SQLITE, p_ends_with,
         "table p" BARE "table east" KEYED "table west" KEYED "table north" KEYED ROW(p, 1)
             ROW(p, 2) ROW(east, 1) ROW(west, 2) "full;" INSERT(north, 3),
         "1,2,3"},
        {"partitions that start empty", ON_EACH, p_ends_with,
         "table p" BARE "table p_1" KEYED "full |" INSERT(p_1, 1), "1"},
        {"a parent that comes later", ON_EACH, p_ends_with,
         "table t(n int pk); full | table p" BARE "table p_1" KEYED INSERT(p_1, 1), "1"},
        {"a new column and new names", ON_EACH, p_ends_with,
         PARTITIONED
         "full | table p(id int not null, v text, n int); table p_1(id int pk, v text, n int);"
         "table p_2(id int pk, v text, n int); link | rename p v w; rename p_1 v w; rename p_2 v "
         "w; link |"
         "rename p_1 p_9; link | begin; insert p_9 id=3,w=x,n=1; commit; link",
         "1,2,3"},
        {"a detached table is no partition", ON_EACH, p_ends_with,
         PARTITIONED "table p_0" KEYED ROW(p_0, 9) "full |" INSERT(p_0, 8), "1,2"},
        {"a partition is detached later", ON_EACH, p_ends_with,
         PARTITIONED "full | unlogged delete p id=2; rotate;" INSERT(p_2, 3), "1"},
        {"a wrong guess is taken back", ON_EACH, p_ends_with,
         PARTITIONED "full | table p_3" KEYED INSERT(p_3, 3) "| rotate;" INSERT(p_3, 4), "1,2"},
        {"a plain table turns out a parent", ON_EACH, p_ends_with,
         "table p" BARE "table east" KEYED "table west" KEYED "full |" INSERT(east, 1) INSERT(
             west,
             2) "| unlogged insert p id=1,v=x; unlogged insert p id=2,v=x; rotate;" INSERT(east, 3),
         "1,2,3"},
        {"a parent turns out a plain table", ON_EACH, p_ends_with,
         "table p" BARE "table p_1" KEYED "full |" INSERT(p_1, 1)
             INSERT(p, 7) "| rotate;" INSERT(p_1, 2),
         "7"},
        {"a parent's column is converted", ON_ALL, follow_to_the_parent, "lives/partition-retype",
         RETYPED},
        {"the same in a prepared target", ON_POSTGRES, prepare_and_follow_to_the_parent,
         "lives/partition-retype", RETYPED},
        {"a table becomes partitioned", ON_ALL, follow_to_the_parent, "lives/to-partitioned",
         SPLIT},
        {"a prepared table becomes partitioned", ON_POSTGRES, prepare_and_follow_to_the_parent,
         "lives/to-partitioned", SPLIT},
        {"a copy is no parent", ON_SQLITE, p_ends_with,
         "table p(id int, v text); table t" KEYED ROW(p, 1) ROW(t, 1) "full;" INSERT(t, 2), "1"},
        {"a backup is no child", ON_SQLITE, p_ends_with,
         "table p" BARE "table p_backup_2024" BARE ROW(p, 1)
             ROW(p_backup_2024, 1) "full;" INSERT(p_backup_2024, 2),
         "1"},
        {"a history of old rows is no child", ON_SQLITE, p_ends_with,
         "table p" KEYED "table p_history(id int not null, v text, at int);" ROW(p, 1)
             ROW(p, 2) "row p_history id=1,v=x,at=0; full; begin; insert p_history id=5,v=x,at=1; "
                       "commit; link",
         "1,2"},
        {"equal counts are not enough", ON_SQLITE, p_ends_with,
         "table p" BARE "table p_1" KEYED "table p_2" KEYED ROW(p, 1) ROW(p, 7) ROW(p_1, 1)
             ROW(p_2, 2) "full;" INSERT(p_2, 3),
         "1,7"},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
