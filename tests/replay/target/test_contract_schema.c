/* What target.h promises of seeding, migration and finish, on every kind of target. */
#include "base/text.h"
#include "tests/replay/target/rig.h"

static const char keyed[] = "t(id int pk, v text)";

static Survey survey(Rig *rig, Target *target)
{
    Survey found;

    require_ok(target->ops->connect(target, &rig->err) &&
                   target->ops->survey(target, &rig->arena, &found, &rig->err),
               rig->err);
    return found;
}

static void migrate_to(Rig *rig, const char *tables)
{
    rig_must_migrate(rig, rig_schema(rig, tables));
}

/* Leaves a seed of t open, with one row loaded. */
static void start_seed(Rig *rig, SeedPlan *plan)
{
    const Schema *old = rig->schema;

    *plan = (SeedPlan){.schema = rig_schema(rig, keyed), .replaces = old};
    rig->schema = plan->schema;
    RowSet rows = rig_inserts(rig, "t", "2,new");
    MUST(rig, seed_begin, plan);
    MUST(rig, seed_rows, &rows);
    rig->schema = old;
}

static void a_seed_shows_nothing_until_it_is_whole(Rig *rig)
{
    SeedPlan plan;

    start_seed(rig, &plan);
    rig->schema = plan.schema;
    RowSet more = rig_inserts(rig, "t", "3,more");
    MUST(rig, seed_rows, &more);
    assert_int_equal(survey(rig, rig->other).tables.count, 0);
    assert_int_equal(rig_read_cursor(rig, rig->other).generation, 0);
    CursorRow cursor = rig_cursor(rig);
    MUST(rig, seed_commit, &cursor);
    assert_string_equal(rig_read(rig, rig->other, "t"), "2,new;3,more");
    assert_int_equal(rig_read_cursor(rig, rig->other).generation, 1);
}

static void a_broken_off_seed_starts_over_cleanly(Rig *rig)
{
    Target *target = rig->target;
    SeedPlan plan;

    start_seed(rig, &plan);
    target->ops->rollback(target);
    start_seed(rig, &plan);
    target->ops->disconnect(target);
    require_ok(target->ops->connect(target, &rig->err) && target->ops->lock(target, &rig->err),
               rig->err);
    assert_int_equal(survey(rig, target).tables.count, 0);
    rig_seed(rig, keyed, "1,a");
    assert_rows(rig, "t", "1,a");
}

static void a_reseed_drops_nothing_until_the_new_data_is_good(Rig *rig)
{
    SeedPlan plan;

    rig_seed(rig, "gone(id int pk, t int references t(id)); t(id int pk, v enum e('old', 'x'))",
             "1,1|1,old");
    database_sql(rig->database, "CREATE TABLE mine (id integer); INSERT INTO mine VALUES (1)");
    start_seed(rig, &plan);
    assert_string_equal(rig_read(rig, rig->other, "t"), "1,old");
    const Schema *old = rig->schema;
    rig->schema = plan.schema;
    RowSet repeated = rig_inserts(rig, "t", "2,again");
    CursorRow cursor = rig_cursor(rig);
    assert_false(TRY(rig, seed_rows, &repeated) && TRY(rig, seed_commit, &cursor));
    rig->target->ops->rollback(rig->target);
    rig->generation--;
    rig->schema = old;
    assert_rows(rig, "t", "1,old");

    rig_seed(rig, "t(id int pk, v enum e('x', 'new'), n int)", "2,new,3");
    assert_rows(rig, "t", "2,new,3");
    assert_int_equal(survey(rig, rig->target).tables.count, 2);
    assert_sql(rig, "SELECT id FROM mine", "1");
}

static void a_reseed_empties_tables_made_by_hand(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database, "CREATE TABLE pets (id integer); INSERT INTO pets VALUES (1)");
    Schema hand_made = {.table_count = 1};
    MUST(rig, describe, "public", "pets", DIALECT_POSTGRES, &rig->arena, &hand_made.tables);
    SeedPlan plan = {.schema = rig->schema, .replaces = rig->schema, .emptied = &hand_made};
    CursorRow cursor = rig_cursor(rig);
    MUST(rig, seed_begin, &plan);
    MUST(rig, seed_commit, &cursor);
    assert_sql(rig, "SELECT count(*) FROM pets", "0");
}

static void survey_and_describe_see_what_others_made(Rig *rig)
{
    const Table *table;

    database_sql(rig->database,
                 "CREATE TABLE sluice_cdc_state (stream_id varchar(255), source_position text);"
                 "INSERT INTO sluice_cdc_state VALUES ('s', '{}');"
                 "CREATE TABLE pets (id integer NOT NULL, kind integer NOT NULL, name varchar(20),"
                 " PRIMARY KEY (kind, id), UNIQUE (name))");
    Survey found = survey(rig, rig->target);
    assert_int_equal(found.tables.count, 1);
    assert_string_equal(found.tables.items[0], "pets");
    assert_int_equal(found.sluice_row_count, 1);
    assert_string_equal(found.sluice_rows[0].stream_id, "s");
    assert_string_equal(found.sluice_rows[0].source_position, "{}");

    MUST(rig, describe, "public", "absent", DIALECT_POSTGRES, &rig->arena, &table);
    assert_null(table);
    MUST(rig, describe, "public", "pets", DIALECT_POSTGRES, &rig->arena, &table);
    require(table && table->primary_key && table->index_count == 1);
    assert_int_equal(table->column_count, 3);
    assert_int_equal(table->columns[0].type.kind, TYPE_INTEGER);
    assert_true(table->columns[2].nullable && !table->columns[0].nullable);
    assert_string_equal(table->primary_key->parts[0].column, "kind");
    assert_string_equal(table->indexes[0].parts[0].column, "name");
    rig->schema = &(Schema){.tables = table, .table_count = 1};
    rig_apply(rig, SETS(rig_inserts(rig, "pets", "1,2,007")));
    assert_rows(rig, "pets", "1,2,007");
}

static void an_adopted_table_s_foreign_keys_do_not_act(Rig *rig)
{
    database_sql(
        rig->database,
        "CREATE TABLE parent (id integer PRIMARY KEY); CREATE TABLE child (id integer"
        " PRIMARY KEY, parent integer, FOREIGN KEY (parent) REFERENCES parent (id)"
        " ON DELETE CASCADE); INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1)");
    rig->schema = rig_schema(rig, "child(id int pk, parent int references parent(id) on delete"
                                  " cascade); parent(id int pk)");
    rig_begin(rig);
    MUST(rig, adopt, rig->schema);
    rig_commit(rig);
    rig_apply(rig, SETS(rig_set(rig, ROWS_DELETE, "parent", "id", "", "1")));
    assert_rows(rig, "child", "1,1");
}

static void columns_are_added_widened_and_dropped(Rig *rig)
{
    rig_seed(rig, "t(id int pk, price numeric(10,2), name varchar(3) not null, old int index)",
             "1,1.50,abc,5");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "price", "1,2.50")));
    migrate_to(rig,
               "t(id bigint pk, price numeric(20,8), name varchar(9), n int not null default 7,"
               " note text)");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "5000000000,0.00000001,NULL,8,x"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "name", "1,abcdefghi")));
    assert_rows(rig, "t", "1,2.50000000,abcdefghi,7,NULL;5000000000,0.00000001,NULL,8,x");
    assert_non_null(database_refusal(rig->database, "SELECT t.old FROM t"));

    migrate_to(rig, "t(id bigint pk, n int not null default 9, twice int generated (n * 2))");
    rig_apply(rig, SETS(rig_set(rig, ROWS_INSERT, "t", "", "id", "2")));
    assert_sql(rig, "SELECT n, twice FROM t ORDER BY id", "7|14\n9|18\n8|16");
}

static void a_widened_value_is_exact_or_refused(Rig *rig)
{
    static const struct {
        const char *from, *to, *before, *after;
        bool mysql_refuses;
    } cases[] = {
        {"int", "numeric", "7", "7"},
        {"int", "numeric(70,2)", "-7", "-7.00"},
        {"numeric(5,2)", "numeric", "1.50", "1.50"},
        {"numeric(5,2)", "numeric(70,3)", "1.50", "1.500"},
        {"numeric(70,2)", "numeric(9,2)", "1.50", "1.50"},
        {"enum e('2', '1')", "text", "1", "1"},
        {"enum e('b')", "enum e('a', 'b')", "b", "b"},
        {"uuid", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
         "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
        {"varchar(3)", "text", "a ", "a "},
        {"timestamp(1)", "timestamp", "2024-01-02 03:04:05.1", "2024-01-02 03:04:05.1"},
        {"varbit(5)", "varbit(9)", "00101", "00101"},
        {"bit(5)", "varbit(5)", "00101", "00101", .mysql_refuses = true},
        {"int[]", "bigint[]", "{1}", "{1}"},
        {"int[]", "numeric(12,1)[]", "{1}", "{1.0}", .mysql_refuses = true},
        {"uuid[]", "text[]", "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}",
         "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        rig_seed(rig, env_text("t(c %s)", cases[i].from), cases[i].before);
        const Schema *to = rig_schema(rig, env_text("t(c %s)", cases[i].to));

        if (cases[i].mysql_refuses && rig->database->kind == DATABASE_MYSQL) {
            assert_fails(rig, TRY(rig, migrate, rig->schema, to, rig->sequences, &(Fault){0}),
                         ERROR_REFUSED);
            assert_rows(rig, "t", cases[i].before);
        } else {
            rig_must_migrate(rig, to);
            assert_rows(rig, "t", cases[i].after);
        }
    }
}

static void tables_and_keys_come_and_go(Rig *rig)
{
    rig_seed(
        rig,
        "a(id int pk, u int unique, n int check (n > 0)); gone(id int pk, a int references a(id))",
        "1,1,1|1,1");
    migrate_to(rig, "a(id int, u int, n int); b(id int pk, u int unique)");
    rig_apply(rig, SETS(rig_inserts(rig, "a", "1,1,0"), rig_inserts(rig, "b", "1,1")));
    assert_int_equal(survey(rig, rig->target).tables.count, 2);
    rig_begin(rig);
    assert_int_equal(rig_write(rig, SETS(rig_inserts(rig, "b", "2,1"))).kind, FAULT_CONFLICT);
    assert_int_equal(rig_write(rig, SETS(rig_inserts(rig, "b", "1,2"))).kind, FAULT_CONFLICT);
}

static void a_constraint_that_the_rows_break_is_a_fault(Rig *rig)
{
    static const char *const tighter[] = {
        "t(id int, n int unique, v text)", "t(id int, n int, v text, pk(n))",
        "t(id int, n int check (n > 1), v text)", "t(id int, n int, v text not null)"};

    rig_seed(rig, "a(id int pk); t(id int, n int, v text)", "|1,1,a;2,1,NULL");
    for (size_t i = 0; i < ARRAY_LEN(tighter); i++) {
        Fault fault =
            rig_migrate(rig, rig_schema(rig, env_text("a(id int pk, n int); %s", tighter[i])));

        assert_int_equal(fault.kind, i < 2 ? FAULT_CONFLICT : FAULT_CONSTRAINT);
        assert_int_equal(fault.set, 1);
    }
    migrate_to(rig, "a(id int pk, n int); t(id int pk, n int, v text)");
    assert_rows(rig, "t", "1,1,a;2,1,NULL");
    assert_non_null(database_refusal(rig->database, "INSERT INTO t VALUES (1, 1, 'b')"));
}

static void a_migration_may_be_run_again(Rig *rig)
{
    static const char changed[] =
        "b(id int pk); t(id bigint pk, n int default 7 check (n > 0), u int unique)";

    rig_seed(rig, "gone(id int pk); t(id int pk, v text index)", "|1,a");
    const Schema *old = rig->schema;
    migrate_to(rig, changed);
    rig->schema = old;
    migrate_to(rig, changed);
    assert_rows(rig, "t", "1,7,NULL");
}

static void a_new_enum_label_is_usable_with_its_migration(Rig *rig)
{
    static const char *const steps[] = {
        "t(id int pk, e enum mood('b', 'd') default 'b')",
        "t(id int pk, e enum mood('a', 'b', 'c', 'd') default 'b')"};
    Fault fault;

    rig_seed(rig, "t(id int pk)", "1");
    for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
        const Schema *to = rig_schema(rig, steps[i]);

        if (i == 0 && !rig->target->ddl_commits)
            rig_begin(rig);
        MUST(rig, migrate, rig->schema, to, rig->sequences, &fault);
        rig->schema = to;
    }
    if (rig->target->ddl_commits)
        rig_begin(rig);
    rig_write(rig, SETS(rig_inserts(rig, "t", "2,c")));
    rig_commit(rig);
    assert_rows(rig, "t", "1,b;2,c");
}

static const Schema *with_views(Rig *rig, const char *tables)
{
    json_t *json = rig_schema_json(tables, DIALECT_POSTGRES);

    rig_add_view(json, "broken", " SELECT no_such_function(t.id) AS x FROM t;");
    rig_add_view(json, "ids", " SELECT t.id\n   FROM t;");
    return rig_schema_from(rig, json, DIALECT_POSTGRES);
}

static void views_never_stand_in_the_way(Rig *rig)
{
    assert_contains(rig_check(rig, with_views(rig, keyed)), "broken");
    assert_null(strstr(buffer_text(&rig->findings), "fail "));
    assert_int_equal(survey(rig, rig->target).tables.count, 0);
    rig_seed_schema(rig, with_views(rig, keyed), "1,a");
    rig_must_migrate(rig, with_views(rig, "t(id bigint pk)"));
    assert_sql(rig, "SELECT id FROM ids", "1");
    rig_seed_schema(rig, with_views(rig, keyed), "2,b");
    assert_sql(rig, "SELECT id FROM ids", "2");
}

static void check_names_a_generated_column_that_cannot_be_computed(Rig *rig)
{
    const Schema *schema = rig_schema(rig, "t(id int pk, g int generated (no_such_function(id)))");
    const char *findings = rig_check(rig, schema);

    assert_contains(findings, "fail ");
    assert_contains(findings, "no_such_function");
    assert_fails(rig, TRY(rig, seed_begin, &(SeedPlan){.schema = schema}), ERROR_REFUSED);
}

static void promote_then_insert_with_a_default_id(Rig *rig)
{
    rig_seed(rig, "t(id int pk auto, v text)", "1,a;104,b");
    assert_string_equal(rig_finish(rig, 0), "105");
    assert_string_equal(rig_finish(rig, 10), "115");
    assert_string_equal(rig_finish(rig, 10), "115");
    assert_sql(rig, "INSERT INTO t (v) VALUES ('c'); SELECT id FROM t WHERE v = 'c'", "115");
}

static void a_counter_ends_past_the_sequence_that_feeds_it(Rig *rig)
{
    json_t *json =
        rig_schema_json("t(id int pk default (nextval('next'::regclass)))", DIALECT_POSTGRES);

    rig_patch(json, "",
              "{'Sequences':[{'Schema':'public', 'Name':'next', 'DataType':'bigint', 'Start':1,"
              " 'Increment':1, 'MinValue':1, 'MaxValue':1000, 'Cache':1, 'LastValue':500,"
              " 'LastValueIsCalled':true, 'LastValueValid':true}]}");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_POSTGRES), "7");
    assert_string_equal(rig_finish(rig, 0), "501");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(a_seed_shows_nothing_until_it_is_whole),
        RIG_TEST(a_broken_off_seed_starts_over_cleanly),
        RIG_TEST(a_reseed_drops_nothing_until_the_new_data_is_good),
        RIG_TEST(a_reseed_empties_tables_made_by_hand),
        RIG_TEST(survey_and_describe_see_what_others_made),
        RIG_TEST(an_adopted_table_s_foreign_keys_do_not_act),
        RIG_TEST(columns_are_added_widened_and_dropped),
        RIG_TEST(a_widened_value_is_exact_or_refused),
        RIG_TEST(tables_and_keys_come_and_go),
        RIG_TEST(a_constraint_that_the_rows_break_is_a_fault),
        RIG_TEST(a_migration_may_be_run_again),
        RIG_TEST(a_new_enum_label_is_usable_with_its_migration),
        RIG_TEST(views_never_stand_in_the_way),
        RIG_TEST(check_names_a_generated_column_that_cannot_be_computed),
        RIG_TEST(promote_then_insert_with_a_default_id),
        RIG_TEST(a_counter_ends_past_the_sequence_that_feeds_it),
    };

    return rig_run(tests, ARRAY_LEN(tests), RIG_EVERY_KIND);
}
