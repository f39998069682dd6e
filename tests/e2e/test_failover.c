/* What a restored or promoted target has and lacks, on real chains. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

static const char left_out[] = "[.left_out[] | .kind + \" \" + .name] | join(\", \")";

static const char *store_of(const Scenario *s)
{
    return env_chain(env_text("%s/store", s->subject));
}

static bool is_postgres(const char *standby)
{
    return database_is_postgres(standby_database(standby));
}

static void restore_equal(const Scenario *s, const char *standby)
{
    tailrace(0, "restore %s '%s'", store_of(s), standby);
    sample_assert_final(s->subject, standby);
}

/* detail is what status, check and promote must all name. */
static void is_equal_and_lists(const Scenario *s, const char *standby)
{
    tailrace(0, "follow --once %s '%s'", store_of(s), standby);
    sample_assert_final(s->subject, standby);
    assert_contains(tailrace_json(0, left_out, "status %s '%s'", store_of(s), standby), s->detail);
    assert_contains(tailrace(0, "check %s '%s'", store_of(s), standby), s->detail);

    const char *report = tailrace(0, "promote '%s'", standby);
    assert_contains(report, s->detail);
    assert_null(strstr(report, "ready"));
    assert_string_equal(tailrace_json(0, ".ready", "promote '%s'", standby), "false");
}

static void an_emptied_queue_goes_on_at_6(const Scenario *s, const char *standby)
{
    restore_equal(s, standby);
    standby_sql(standby, "INSERT INTO jobs (v) VALUES ('next')");
    assert_string_equal(standby_sql(standby, "SELECT id FROM jobs"), "6");
}

/* No change names the seeded ids, and those of b never outlast their link. */
static void no_id_is_given_out_twice(const Scenario *s, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);

    (void)s;
    synth_run(writer, "table a(id int pk auto, v text); table b(id int pk auto, v text);"
                      "row a id=40,v=x; row a id=7,v=x; full; begin; truncate a;"
                      "insert b id=90,v=x; delete b id=90; commit; link; rename b c; link");
    tailrace(0, "follow --once %s '%s'", store, standby);
    synth_run(writer, "rotate; begin; insert a id=1,v=x; commit; link");
    tailrace(0, "follow --once --reseed --yes %s '%s'", store, standby);
    assert_string_equal(tailrace_json(0, "[.ready, .sequences[].next]", "promote '%s'", standby),
                        "[true,41,91]");
    synth_free(writer);
}

static void links_that_were_left_are_named(const Scenario *s, const char *standby)
{
    tailrace(0, "follow --once --until %s %s '%s'", sample_state_link(s->subject, 1), store_of(s),
             standby);
    assert_contains(tailrace_json(0, "[.ready, .unapplied[]]", "promote '%s'", standby),
                    "[false,\"the store had later links");
}

static void a_gist_index_gets_its_extension(const Scenario *s, const char *standby)
{
    restore_equal(s, standby);
    assert_contains(
        standby_sql(standby, "SELECT indexdef FROM pg_indexes WHERE indexname = 'by_place'"),
        "USING gist (lat, lon)");
}

static void a_temporal_key_needs_18(const Scenario *s, const char *standby)
{
    if (strcmp(standby_sql(standby, "SHOW server_version_num"), "180000") >= 0)
        restore_equal(s, standby);
    else
        tailrace(4, "restore %s '%s'", store_of(s), standby);
}

static void an_application_learns_what_it_lacks(const Scenario *s, const char *standby)
{
    tailrace(0, "follow --once --until %s %s '%s'", sample_state_link(s->subject, 0), store_of(s),
             standby);
    tailrace(0, "follow --once %s '%s'", store_of(s), standby);
    sample_assert_final(s->subject, standby);
    assert_string_equal(tailrace_json(0, left_out, "promote '%s'", standby),
                        "default users.code, index users.users_email, index users.users_trgm, "
                        "check users.users_email_check, view option emails");
    standby_sql(
        standby,
        "CREATE FUNCTION code() RETURNS text LANGUAGE sql AS 'SELECT ''C''';"
        "CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';"
        "CREATE INDEX users_trgm ON users (email); COMMENT ON VIEW emails IS NULL");
    assert_contains(tailrace(0, "promote '%s'", standby), "ready for writes");
    assert_string_equal(standby_sql(standby, "INSERT INTO jobs (user_id) VALUES (1) RETURNING id"),
                        "51");
    assert_contains(
        database_refusal(standby_database(standby),
                         "INSERT INTO users (tenant, email) VALUES ('t', 'C@example.com')"),
        "users_email");
}

/* The test's server has no role for the application. */
static void prepare(const char *dump, const char *standby)
{
    shell("sed 's/ TO app;/ TO PUBLIC;/; /^COMMENT ON EXTENSION/d' %s |"
          " psql -Xq -v ON_ERROR_STOP=1 '%s'",
          dump, standby);
}

static const char *dump_of(const char *standby)
{
    return shell("pg_dump -s --no-owner -T 'tailrace_*' '%s' | grep -v '^\\\\'", standby);
}

/* detail is what the operator runs when status asks for it, if anything. */
static void a_prepared_target_ends_as_its_source(const Scenario *s, const char *standby)
{
    const char *source = standby_new(standby_kind(standby));

    prepare(env_chain(env_text("%s/first-schema.sql", s->subject)), standby);
    prepare(env_chain(env_text("%s/final/schema.sql", s->subject)), source);
    const char *store = sample_copy(env_text("%s/store", s->subject));
    for (size_t state = 0; state < sample_state_count(s->subject); state++) {
        sample_list_through(store, sample_state_link(s->subject, state));
        tailrace(0, "follow --once %s '%s'", store, standby);
        sample_assert_state(s->subject, state, standby);
    }
    if (s->detail) {
        assert_contains(tailrace(0, "status %s '%s'", store, standby), "attach it");
        standby_sql(standby, s->detail);
        assert_string_equal(standby_sql(standby, "SELECT count(*), sum(day) FROM events"),
                            "23|347");
    }
    tailrace(0, "audit %s '%s'", store, standby);
    assert_contains(tailrace(0, "promote '%s'", standby), "ready for writes");
    assert_string_equal(dump_of(standby), dump_of(source));
    if (!s->detail)
        assert_string_equal(standby_sql(standby,
                                        "INSERT INTO users (tenant, email) VALUES ('t', 'd')"
                                        " RETURNING id, code"),
                            "31|C");
}

static void orphans_do_not_stop_promote(const Scenario *s, const char *standby)
{
    restore_equal(s, standby);
    if (is_postgres(standby))
        assert_contains(tailrace_json(0, left_out, "promote '%s'", standby), "foreign key c.fk");
}

enum { ON_ANY_POSTGRES = ON_POSTGRES | ON_POSTGRES_OWNER };

int main(void)
{
    static const Scenario scenarios[] = {
        {"emptied-queue", ON_ALL, an_emptied_queue_goes_on_at_6, "cases/emptied-queue"},
        {"no id is given out twice", ON_ALL, .run = no_id_is_given_out_twice},
        {"links that were left are named", ON_SQLITE, links_that_were_left_are_named, "shop"},
        {"btree-gist", ON_ANY_POSTGRES, a_gist_index_gets_its_extension, "cases/btree-gist"},
        {"temporal-key", ON_ANY_POSTGRES, a_temporal_key_needs_18, "cases/temporal-key"},
        {"hnsw", ON_ALL, is_equal_and_lists, "cases/hnsw", "index e.e_v"},
        {"not-enforced", ON_ALL, is_equal_and_lists, "cases/not-enforced", "check c.pos"},
        {"not-enforced key", ON_ALL, orphans_do_not_stop_promote, "cases/not-enforced"},
        {"not-valid-null", ON_ALL, is_equal_and_lists, "cases/not-valid-null", "not null nn.a"},
        {"application", ON_ANY_POSTGRES, an_application_learns_what_it_lacks, "lives/application"},
        {"application, prepared", ON_ANY_POSTGRES, a_prepared_target_ends_as_its_source,
         "lives/application"},
        {"partitions, prepared", ON_ANY_POSTGRES, a_prepared_target_ends_as_its_source,
         "lives/partitions",
         "ALTER TABLE events ATTACH PARTITION events_3 FOR VALUES FROM (20) TO (30)"},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
