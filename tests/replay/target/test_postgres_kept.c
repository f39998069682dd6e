/* What a PostgreSQL target lacks, what it keeps of the operator's work, and its partitions. */
#include "base/text.h"
#include "tests/replay/target/rig.h"

static const Schema *patched(Rig *rig, const char *tables, const char *path, const char *members)
{
    return rig_schema_from(rig, rig_patch(rig_schema_json(tables, DIALECT_POSTGRES), path, members),
                           DIALECT_POSTGRES);
}

/* As the engine gives it for a prepared target. Each table whose name starts with "p_" is a child
 * of p. */
static const Schema *prepared(Rig *rig, const Schema *schema)
{
    Schema *copy = arena_copy(&rig->arena, schema, 1, sizeof *schema);
    Table *tables = arena_copy(&rig->arena, schema->tables, schema->table_count, sizeof *tables);

    for (Table *table = tables; table < tables + schema->table_count; table++) {
        table->is_parent = text_equal(table->name, "p");
        table->parent = text_starts_with(table->name, "p_") ? "p" : NULL;
    }
    copy->tables = tables;
    copy->prepared = true;
    return copy;
}

static void migrate_prepared(Rig *rig, const char *tables)
{
    rig_must_migrate(rig, prepared(rig, rig_schema(rig, tables)));
}

static void what_is_left_out_is_listed_until_finish_can_make_it(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, v text)", DIALECT_POSTGRES);

    rig_patch(json, "Tables/0",
              "{'Indexes':[{'Name':'by_norm', 'Kind':1, 'Unique':true, 'Columns':[{'Expression':"
              "'norm(v)'}]}], 'CheckConstraints':[{'Name':'filled', 'Expr':'norm(v) <> ``'}],"
              " 'RLSEnabled':true, 'Policies':[{'Name':'own', 'Command':'ALL', 'Permissive':true,"
              " 'Using':'norm(v) = `a`'}]}");
    rig_patch(json, "Tables/0/Columns/1", "{'default':{'kind':'Expression', 'expr':'norm(`X`)'}}");
    rig_add_view(json, "normed", "SELECT norm('a')");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_POSTGRES), "1,a");
    const char *listed = "default t.v: function norm(unknown) does not exist\n"
                         "index t.by_norm: function norm(text) does not exist\n"
                         "check t.filled: function norm(text) does not exist\n"
                         "policy t.own: function norm(text) does not exist\n"
                         "view normed: function norm(unknown) does not exist";
    assert_string_equal(rig_left_out(rig), listed);
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), listed);

    database_sql(
        rig->database,
        "CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';"
        "CREATE VIEW normed AS SELECT 1");
    assert_null(strstr(rig_left_out(rig), "normed"));
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_contains(database_refusal(rig->database, "INSERT INTO t VALUES (2, 'A')"), "by_norm");
    assert_sql(rig, "INSERT INTO t VALUES (3) RETURNING v", "x");
}

static void an_index_gets_its_extension_and_never_another_method(Rig *rig)
{
    rig_seed_schema(rig,
                    patched(rig, "t(id int pk, n int, v text)", "Tables/0",
                            "{'Indexes':[{'Name':'place', 'Kind':4, 'Columns':[{'Column':'n'}]},"
                            " {'Name':'both', 'Kind':3, 'Columns':[{'Column':'n'}]},"
                            " {'Name':'trigrams', 'Kind':3, 'Columns':[{'Column':'v'}]},"
                            " {'Name':'nearest', 'Kind':0, 'Columns':[{'Column':'v'}]}]}"),
                    "");
    rig_finish(rig, 0);
    assert_sql(rig, "SELECT indexname FROM pg_indexes WHERE tablename = 't' ORDER BY 1",
               "both\nplace\nt_pkey");
    assert_contains(rig_left_out(rig), "index t.trigrams: the chain does not record its operator");
    assert_contains(rig_left_out(rig), "index t.nearest: the chain does not record its method");
}

static void a_view_over_row_security_reads_with_its_reader_s_rights(Rig *rig)
{
    static const char options[] = "SELECT reloptions FROM pg_class WHERE relname = 'all_of_t'";
    json_t *open = rig_schema_json("t(id int pk)", DIALECT_POSTGRES);

    rig_add_view(open, "all_of_t", "SELECT id FROM t");
    json_t *secured = rig_patch(json_deep_copy(open), "Tables/0", "{'RLSEnabled':true}");
    rig_seed_schema(rig, rig_schema_from(rig, open, DIALECT_POSTGRES), "1");
    assert_sql(rig, options, "NULL");
    rig_must_migrate(rig, rig_schema_from(rig, secured, DIALECT_POSTGRES));
    assert_sql(rig, options, "{security_invoker=true}");
    assert_contains(rig_left_out(rig), "view option all_of_t: ");
    database_sql(rig->database, "COMMENT ON VIEW all_of_t IS NULL");
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_sql(rig, options, "{security_invoker=true}");
}

static void a_conversion_keeps_what_the_operator_made(Rig *rig)
{
    static const char made[] =
        "SELECT (SELECT string_agg(pg_get_triggerdef(oid) || tgenabled::text, ';' ORDER BY tgname)"
        "  FROM pg_trigger WHERE NOT tgisinternal),"
        " (SELECT string_agg(indexdef, ';' ORDER BY indexname) FROM pg_indexes WHERE tablename = "
        "'t'),"
        " (SELECT string_agg(policyname || qual, ';') FROM pg_policies),"
        " (SELECT string_agg(pg_get_constraintdef(oid), ';') FROM pg_constraint WHERE contype = "
        "'f'),"
        " (SELECT reloptions::text || relacl::text FROM pg_class WHERE relname = 'w'),"
        " (SELECT attidentity FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum = 1)";

    database_sql(
        rig->database,
        "CREATE TABLE t (id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY (INCREMENT 10), n int, x "
        "int);"
        "CREATE TABLE s (id serial PRIMARY KEY);"
        "CREATE TABLE mine (t int REFERENCES t ON DELETE CASCADE);"
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';"
        "CREATE TRIGGER watch BEFORE UPDATE OF n ON t FOR EACH ROW WHEN (NEW.n > 0) EXECUTE "
        "FUNCTION f();"
        "ALTER TABLE t ENABLE ALWAYS TRIGGER watch; CREATE INDEX by_n ON t (n) WITH (fillfactor = "
        "70);"
        "CREATE POLICY positive ON t USING (n > 0);"
        "CREATE VIEW w WITH (security_barrier) AS SELECT n FROM t; GRANT SELECT ON w TO PUBLIC;"
        "CREATE TRIGGER instead INSTEAD OF INSERT ON w FOR EACH ROW EXECUTE FUNCTION f();"
        "INSERT INTO t (n) VALUES (1); INSERT INTO mine VALUES (1)");
    const char *before = database_sql(rig->database, "%s", made);
    rig->schema =
        prepared(rig, rig_schema(rig, "t(id int pk auto, n int, x int); s(id int pk auto)"));
    rig_apply(rig,
              SETS(rig_set(rig, ROWS_DELETE, "t", "id", "", "1"), rig_inserts(rig, "t", "1,5,5")));
    migrate_prepared(rig, "t(id bigint pk auto, n bigint); s(id bigint pk auto)");
    assert_string_equal(rig_finish(rig, 0), "1,11");
    assert_sql(rig, made, before);
    assert_sql(rig, "SELECT t FROM mine", "1");
    assert_sql(rig, "SELECT data_type FROM pg_sequences WHERE sequencename = 's_id_seq'", "bigint");
    assert_string_equal(rig_left_out(rig), "");
}

static const char partitioned[] =
    "CREATE TABLE owner (id int PRIMARY KEY); INSERT INTO owner VALUES (1);"
    "CREATE TABLE p (id int PRIMARY KEY, v int REFERENCES owner ON DELETE CASCADE, x int)"
    " PARTITION BY RANGE (id);"
    "CREATE TABLE p_1 PARTITION OF p FOR VALUES FROM (0) TO (10);"
    "CREATE TABLE p_2 PARTITION OF p FOR VALUES FROM (10) TO (20);"
    "CREATE TABLE notes (p int REFERENCES p); INSERT INTO p VALUES (1, 1), (11, 1);"
    "INSERT INTO notes VALUES (11)";

static const char *partitions(const char *columns, int first, int last)
{
    const char *tables = env_text("owner(id int pk); p(id int not null, %s)", columns);

    for (int i = first; i <= last; i++)
        tables = env_text("p_%d(id int pk, %s); %s", i, columns, tables);
    return tables;
}

static void a_partitioned_table_changes_through_its_parent(Rig *rig)
{
    database_sql(rig->database, "%s", partitioned);
    rig->schema = prepared(rig, rig_schema(rig, partitions("v int, x int", 1, 2)));
    assert_rows(rig, "p", "");
    rig_apply(rig, SETS(rig_set(rig, ROWS_CLEAR, "p", "", "", ""),
                        rig_set(rig, ROWS_DELETE, "owner", "id", "", "1"),
                        rig_inserts(rig, "p_1", "2,1,0"), rig_inserts(rig, "owner", "1")));
    migrate_prepared(rig, partitions("v bigint, y text", 1, 2));
    assert_sql(rig, "SELECT * FROM p ORDER BY 1", "1|1|NULL\n2|1|NULL\n11|1|NULL");

    database_sql(rig->database, "CREATE TABLE p_3 PARTITION OF p FOR VALUES FROM (20) TO (30)");
    migrate_prepared(rig, partitions("v bigint, y text", 2, 4));
    rig_apply(rig, SETS(rig_inserts(rig, "p_3", "21,1,a"), rig_inserts(rig, "p_4", "31,1,b")));
    assert_sql(rig, "SELECT id FROM p ORDER BY 1", "11\n21");
    assert_contains(rig_left_out(rig), "partition p_4: p does not show its rows; attach it");
    database_sql(rig->database, "ALTER TABLE p ATTACH PARTITION p_4 FOR VALUES FROM (30) TO (40)");
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_contains(database_refusal(rig->database, "INSERT INTO notes VALUES (12)"),
                    "foreign key");
    assert_contains(database_refusal(rig->database, "INSERT INTO p VALUES (32, 9)"), "foreign key");
}

static void a_parent_that_goes_leaves_the_children_that_stay(Rig *rig)
{
    database_sql(rig->database, "%s", partitioned);
    rig->schema = prepared(rig, rig_schema(rig, partitions("v int, x int", 1, 2)));
    rig_must_migrate(rig, rig_schema(rig, "owner(id int pk); p_1(id int pk, v int, x int)"));
    assert_rows(rig, "p_1", "1,1,NULL");
}

static void a_sequence_passes_the_values_that_were_seen(Rig *rig)
{
    const Sequence seen[] = {
        {"public", "", "", "up", "id", .min_value = 3, .last_value = 50, .last_value_valid = true},
        {"public", "", "", "down", "id", .min_value = -8, .last_value = -1,
         .last_value_valid = true},
    };

    database_sql(rig->database,
                 "CREATE TABLE up (id serial); INSERT INTO up VALUES (7);"
                 "CREATE TABLE down (id int GENERATED ALWAYS AS IDENTITY (INCREMENT -2))");
    rig->schema = prepared(rig, rig_schema(rig, "up(id int auto); down(id int auto)"));
    rig->sequences = (Sequences){seen, 2};
    assert_string_equal(rig_finish(rig, 0), "-10,51");
}

static void a_publication_from_the_dump_stops_nothing(Rig *rig)
{
    if (rig->database->kind == DATABASE_POSTGRES)
        database_sql(rig->database, "CREATE PUBLICATION sluice FOR ALL TABLES");
    database_sql(rig->database, "CREATE TABLE t (id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY)");
    rig->schema = prepared(rig, rig_schema(rig, "t(id int pk auto)"));
    rig_apply(rig, SETS(rig_inserts(rig, "t", "1")));
    migrate_prepared(rig, "log(n int)");
    rig_apply(rig, SETS(rig_inserts(rig, "log", "1;2"),
                        rig_keyless(rig_set(rig, ROWS_DELETE, "log", "n", "", "1"))));
    assert_rows(rig, "log", "2");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(what_is_left_out_is_listed_until_finish_can_make_it),
        RIG_TEST(an_index_gets_its_extension_and_never_another_method),
        RIG_TEST(a_view_over_row_security_reads_with_its_reader_s_rights),
        RIG_TEST(a_conversion_keeps_what_the_operator_made),
        RIG_TEST(a_partitioned_table_changes_through_its_parent),
        RIG_TEST(a_parent_that_goes_leaves_the_children_that_stay),
        RIG_TEST(a_sequence_passes_the_values_that_were_seen),
        RIG_TEST(a_publication_from_the_dump_stops_nothing),
    };

    return rig_run(tests, ARRAY_LEN(tests),
                   (DatabaseKind[]){DATABASE_POSTGRES, DATABASE_POSTGRES_OWNER}, 2);
}
