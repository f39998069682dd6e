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

static void a_constraint_that_the_rows_break_is_listed_until_they_no_longer_do(Rig *rig)
{
    static const char tables[] =
        "c(id int pk, p int, q int%s, check pos((q > 0)), fk(p) references p(id)); p(id int pk)";

    rig_seed(rig, env_text(tables, ""), "1,7,-1;2,NULL,1|1");
    assert_contains(rig_left_out(rig), "check c.pos: the source's own rows break it");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "c", "id", "q", "1,-2")));
    rig_must_migrate(rig, rig_schema(rig, env_text(tables, " not null")));
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig),
                        "check c.pos: the source's own rows break it\n"
                        "foreign key c.c_p_fkey: the source's own rows break it");
    if (rig->database->kind == DATABASE_SQLITE)
        assert_sql(rig, "PRAGMA foreign_keys = ON; PRAGMA integrity_check", "ok");
    database_sql(rig->database, "INSERT INTO c VALUES (3, 8, -3)");

    database_sql(rig->database, "DELETE FROM c WHERE q < 0");
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_non_null(database_refusal(rig->database, "INSERT INTO c VALUES (3, 1, -3)"));
    assert_non_null(database_refusal(rig->database, "INSERT INTO c VALUES (3, 8, 3)"));
    database_sql(rig->database, "INSERT INTO c VALUES (3, 1, 3)");
}

static void what_is_left_out_is_listed_until_the_operator_makes_it(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, v int default (mine()), w int, index near(v), "
                                   "index by_w(w), check odd(mine(v)))",
                                   DIALECT_POSTGRES);

    rig_patch(json, "Tables/0/Indexes/1", "{'Kind':0, 'Method':'hnsw'}");
    rig_add_view(json, "total", "SELECT sum(t.v) AS n FROM t");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_POSTGRES), "1,2,3");
    const char *all = rig_left_out(rig);
    assert_contains(all, "default t.v: ");
    assert_contains(all, "index t.near: ");
    assert_contains(all, "check t.odd: ");
    assert_contains(all, "view total: its query might not mean the same here");

    database_sql(rig->database,
                 "CREATE VIEW total AS SELECT sum(v) AS n FROM t; CREATE INDEX near ON t (v);"
                 "DROP INDEX by_w%s",
                 rig->database->kind == DATABASE_MYSQL ? " ON t" : "");
    assert_contains(rig_left_out(rig), "index t.by_w: the target lacks it");
    json = rig_schema_json("t(id int pk, v int, w int not null, index near(v), index by_w(w))",
                           DIALECT_POSTGRES);
    rig_patch(json, "Tables/0/Indexes/1", "{'Kind':0, 'Method':'hnsw'}");
    rig_add_view(json, "total", "SELECT sum(t.v) AS n FROM t");
    rig_must_migrate(rig, rig_schema_from(rig, json, DIALECT_POSTGRES));
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_sql(rig, "SELECT n FROM total", "2");
}

static void a_counter_stays_past_deleted_rows_through_a_schema_change(Rig *rig)
{
    rig_seed(rig, "t(id int pk auto, v int)", "1,1;5,5");
    rig_apply(rig, SETS(rig_set(rig, ROWS_DELETE, "t", "id", "", "5")));
    rig_must_migrate(rig, rig_schema(rig, "t(id int pk auto, v bigint not null)"));
    assert_string_equal(rig_finish(rig, 0), "6");
    assert_sql(rig, "INSERT INTO t (v) VALUES (0); SELECT max(id) FROM t", "6");
}

static void a_table_becomes_a_view_of_its_name_and_back(Rig *rig)
{
    json_t *json = rig_schema_json("a(id int pk); b(id int pk)", DIALECT_POSTGRES);

    rig_seed(rig, "a(id int pk); t(id int)", "1|1");
    rig_add_view(json, "t", "SELECT a.id FROM a");
    rig_must_migrate(rig, rig_schema_from(rig, json, DIALECT_POSTGRES));
    rig_apply(rig, SETS(rig_inserts(rig, "a", "2")));
    assert_sql(rig, "SELECT count(*) FROM t", "2");
    rig_must_migrate(rig, rig_schema(rig, "a(id int pk); t(id int)"));
    assert_sql(rig, "SELECT count(*) FROM t", "0");
}

/* The expressions are as the writer recorded them: from MySQL 9.6, and the last from MariaDB. */
static void a_mysql_expression_keeps_its_backslashes_and_its_accents(Rig *rig)
{
    static const char *const recorded[] = {"concat(v,'\xc3\x83\xc2\xa9\xc3\xa2\xc2\x82\xc2\xac')",
                                           "concat(v,'a\\b\\')", "concat(v,'é?\?\?\?')"};
    json_t *json = rig_schema_json("t(id int pk, v text, a text, b text, c text)", DIALECT_MYSQL);
    json_t *columns =
        json_object_get(json_array_get(json_object_get(json, "Tables"), 0), "Columns");

    for (size_t i = 0; i < ARRAY_LEN(recorded); i++) {
        json_object_set_new(json_array_get(columns, 2 + i), "generated_expr",
                            json_string(recorded[i]));
        json_object_set_new(json_array_get(columns, 2 + i), "generated_expr_dialect",
                            json_string("mysql"));
    }
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "1,x");
    assert_sql(rig, "SELECT a, b, c FROM t", "xé€|xa\\b\\|xé?\?\?\?");
    assert_contains(rig_left_out(rig), "character t.c: ");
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
        RIG_TEST(a_constraint_that_the_rows_break_is_listed_until_they_no_longer_do),
        RIG_TEST(what_is_left_out_is_listed_until_the_operator_makes_it),
        RIG_TEST(a_counter_stays_past_deleted_rows_through_a_schema_change),
        RIG_TEST(a_table_becomes_a_view_of_its_name_and_back),
        RIG_TEST(a_mysql_expression_keeps_its_backslashes_and_its_accents),
        RIG_TEST(a_writer_gets_the_time_and_a_uuid_by_default),
    };

    return rig_run(tests, ARRAY_LEN(tests), (DatabaseKind[]){DATABASE_SQLITE, DATABASE_MYSQL}, 2);
}
