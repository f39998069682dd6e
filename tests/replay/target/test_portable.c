/* What SQLite and MySQL both do for a source of another kind. */
#include "tests/replay/target/rig.h"

static void names_that_would_collide_are_refused(Rig *rig)
{
    static const char *const specs[] = {"a.t(id int); b.t(id int)", "t(id int); \"T\"(id int)",
                                        "t(id int, \"ID\" int)", "tailrace_cursor(id int)"};
    Survey survey;

    for (size_t i = 0; i < ARRAY_LEN(specs); i++) {
        SeedPlan plan = {.schema = rig_schema(rig, specs[i])};

        assert_fails(rig, TRY(rig, seed_begin, &plan), ERROR_REFUSED);
        assert_contains(rig->err.hint, "--exclude-table");
        assert_contains(rig_check(rig, plan.schema), "fail schema");
    }
    MUST(rig, survey, &rig->arena, &survey);
    assert_int_equal(survey.tables.count, 0);
}

static void a_full_may_break_a_check_that_was_never_validated(Rig *rig)
{
    rig_seed(rig, "t(id int pk, a int check ((a > 0)), b int check ((b > 0)))", "1,-1,1;2,2,2");
    rig_must_migrate(
        rig,
        rig_schema(rig, "t(id int pk, a int check ((a > 0)), b int not null check ((b > 0)))"));
    assert_rows(rig, "t", "1,-1,1;2,2,2");
    rig_begin(rig);
    RowSet insert = rig_inserts(rig, "t", "3,3,-3");
    assert_int_equal(rig_write(rig, &insert, 1).kind, FAULT_CONSTRAINT);
}

static void widening_respells_what_is_stored(Rig *rig)
{
    rig_seed(rig, "t(id int pk, d numeric(10,2), c char(2), r real, n int, big numeric(70,1))",
             "1,1.50,a ,0.1,7,2.5");
    const Schema *wider = rig_schema(
        rig,
        "t(id int pk, d numeric(20,4), c char(4), r double, n numeric(12,1), big numeric(80,3))");
    rig_must_migrate(rig, wider);
    assert_rows(rig, "t", "1,1.5000,a   ,0.10000000149011612,7.0,2.500");
}

static void an_added_column_gets_its_default_exactly(Rig *rig)
{
    static const char filled[] =
        "1,é😀'\\,é😀'\\,\x01\xff\\,{😀},0.1;2,é😀'\\,é😀'\\,\x01\xff\\,{😀},0.1";

    rig_seed(rig, "t(id int pk)", "1");
    const Schema *wider = rig_schema(
        rig, "t(id int pk, a text default 'é😀''\\', b varchar(9) default 'é😀''\\',"
             " c bytea default '\\x01ff5c', d text[] default '{😀}', e real default 0.1)");
    rig_must_migrate(rig, wider);
    rig_apply(rig, SETS(rig_set(rig, ROWS_INSERT, "t", "", "id", "2")));
    assert_rows(rig, "t", filled);
}

static void a_computed_column_follows_an_update_that_omits_an_input(Rig *rig)
{
    rig_seed(rig, "t(id int pk, w numeric, h numeric default 2.0, g numeric generated ((w * h)))",
             "1,0.1,3");
    rig_apply(rig, SETS(rig_set(rig, ROWS_INSERT, "t", "", "id,w", "2,0.7"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "w", "1,1.1;2,0.10")));
    assert_sql(rig, "SELECT g FROM t ORDER BY id", "3.3\n0.200");
}

static void a_partial_unique_index_refuses_no_right_row(Rig *rig)
{
    rig_seed(rig,
             "t(id int pk, s text, live boolean, unique a(s) where (live), unique b(s) where ((s ~ "
             "'x'::text)))",
             "1,a,t;2,a,f");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "3,a,f")));
    assert_contains(rig_check(rig, rig->schema), " t.b is left out: ");
}

static void a_view_is_made_only_if_it_means_the_same(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, s varchar(9), p numeric)", DIALECT_POSTGRES);

    rig_add_view(json, "second", " SELECT first.id FROM first;");
    rig_add_view(
        json, "first",
        " SELECT t.id, t.p FROM public.t WHERE ((t.id > 1) AND ((t.s)::text = 'b'::text));");
    rig_add_view(json, "dear", " SELECT t.id FROM t WHERE (t.p > 9);");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_POSTGRES), "1,b,10;2,b,10;3,B,10");
    assert_sql(rig, "SELECT * FROM \"second\"", "2");
    assert_non_null(database_refusal(rig->database, "SELECT * FROM dear"));
    assert_contains(rig_check(rig, rig->schema), "view dear is left out");
}

static void a_writer_gets_the_time_and_a_uuid_by_default(Rig *rig)
{
    rig_seed(rig,
             "t(id int pk, at timestamptz default (now()), u uuid default (gen_random_uuid()))",
             "");
    database_sql(rig->database, "INSERT INTO t (id) VALUES (1)");
    assert_sql(rig, "SELECT length(u), date(at) > '2020-01-01' FROM t", "36|1");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(names_that_would_collide_are_refused),
        RIG_TEST(a_full_may_break_a_check_that_was_never_validated),
        RIG_TEST(widening_respells_what_is_stored),
        RIG_TEST(an_added_column_gets_its_default_exactly),
        RIG_TEST(a_computed_column_follows_an_update_that_omits_an_input),
        RIG_TEST(a_partial_unique_index_refuses_no_right_row),
        RIG_TEST(a_view_is_made_only_if_it_means_the_same),
        RIG_TEST(a_writer_gets_the_time_and_a_uuid_by_default),
    };

    return rig_run(tests, ARRAY_LEN(tests), (DatabaseKind[]){DATABASE_SQLITE, DATABASE_MYSQL}, 2);
}
