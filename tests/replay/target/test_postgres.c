/* What only PostgreSQL has: roles, triggers, named types, sequences, policies and settings. */
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/replay/target/rig.h"

static const char keyed[] = "t(id int pk, v text)";

static const Schema *patched(Rig *rig, const char *tables, const char *path, const char *members)
{
    return rig_schema_from(rig, rig_patch(rig_schema_json(tables, DIALECT_POSTGRES), path, members),
                           DIALECT_POSTGRES);
}

static void triggers_and_rules_sleep_only_during_replay(Rig *rig)
{
    Target *target = rig->target;

    rig_seed(rig, "t(id int pk, u int unique deferrable)", "");
    database_sql(rig->database,
                 "CREATE TABLE log (n int); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql"
                 " AS 'BEGIN INSERT INTO log VALUES (1); RETURN NEW; END';"
                 "CREATE TRIGGER plain AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();"
                 "CREATE TRIGGER always AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();"
                 "CREATE TRIGGER off AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();"
                 "ALTER TABLE t ENABLE ALWAYS TRIGGER always, DISABLE TRIGGER off;"
                 "CREATE RULE also AS ON INSERT TO t DO ALSO INSERT INTO log VALUES (1)");
    rig_apply(rig, SETS(rig_set(rig, ROWS_CLEAR, "t", "", "", "")));
    const Schema *wider = rig_schema(rig, "t(id int pk, u int unique deferrable, n int)");
    rig_begin(rig);
    require_ok(target->ops->savepoint(target, &rig->err), rig->err);
    rig_write(rig, SETS(rig_inserts(rig, "t", "1,1")));
    require_ok(target->ops->rollback_to_savepoint(target, &rig->err), rig->err);
    rig_write(rig, SETS(rig_inserts(rig, "t", "1,1"), rig_inserts(rig, "t", "2,1"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "u", "2,2")));
    assert_sql(rig, "SET lock_timeout = '20s'; SELECT count(*) FROM t", "0");
    MUST(rig, migrate, rig->schema, wider, rig->sequences, &(Fault){0});
    rig_write(rig, SETS(rig_inserts(rig, "t", rig_series("#,#", 3, 900))));
    rig_commit(rig);
    assert_sql(rig, "SELECT count(*) FROM log", "0");
    rig_finish(rig, 0);
    assert_sql(rig, "INSERT INTO t VALUES (0, 0); SELECT count(*) FROM log", "3");
}

static void a_deferrable_key_still_shows_drift(Rig *rig)
{
    rig_seed(rig, "t(id int, pk(id) deferrable)", "1");
    rig_begin(rig);
    rig_write(rig, SETS(rig_inserts(rig, "t", "1")));
    assert_fails(rig, rig->target->ops->commit(rig->target, &rig->err), ERROR_DIVERGED);
    assert_contains(rig->err.message, "(id)=(1)");
    assert_rows(rig, "t", "1");
}

static void what_replay_takes_out_finish_puts_back(Rig *rig)
{
    static const char state[] =
        "SELECT attidentity, relforcerowsecurity, (SELECT count(*) FROM pg_constraint WHERE"
        " contype = 'f') FROM pg_class c, pg_attribute WHERE c.oid = attrelid AND relname = 't'"
        " AND attname = 'id'";

    database_sql(rig->database,
                 "CREATE TABLE t (id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY, v text);"
                 "CREATE TABLE mine (t int REFERENCES t ON DELETE CASCADE);"
                 "INSERT INTO t (v) VALUES ('a'); INSERT INTO mine VALUES (1);"
                 "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    rig->schema = rig_schema(rig, keyed);
    rig_apply(rig,
              SETS(rig_set(rig, ROWS_DELETE, "t", "id", "", "1"), rig_inserts(rig, "t", "1,b;2,c"),
                   rig_set(rig, ROWS_UPDATE, "t", "id", "id", "2,8")));
    assert_sql(rig, "SELECT t FROM mine", "1");
    assert_string_equal(rig_finish(rig, 0), "9");
    assert_sql(rig, state, "a|t|1");
}

static void row_security_and_comments_are_kept_and_block_nothing(Rig *rig)
{
    static const char secured[] =
        "{'RLSEnabled':true, 'RLSForced':true, 'Comment':'it`s mine', 'Policies':[{'Name':'own',"
        " 'Command':'ALL', 'Permissive':true, 'Roles':['public'], 'Using':'id < 0', 'Check':''}]}";

    rig_seed_schema(rig, patched(rig, "t(id int pk auto, v text)", "Tables/0", secured), "1,a");
    rig_must_migrate(rig, patched(rig, "t(id bigint pk auto, v text)", "Tables/0", secured));
    for (int id = 2; id <= 3; id++) {
        rig_apply(rig, SETS(rig_inserts(rig, "t", env_text("%d,a", id)),
                            rig_set(rig, ROWS_UPDATE, "t", "id", "v", "1,b")));
        assert_string_equal(rig_finish(rig, 0), env_text("%d", id + 1));
    }
    assert_string_equal(rig_finish(rig, 0), "4");
    assert_sql(rig,
               "SELECT relrowsecurity, relforcerowsecurity, obj_description(c.oid), polname"
               " FROM pg_class c JOIN pg_policy ON polrelid = c.oid",
               "t|t|it's mine|own");
}

static const char *mood_table(const char *labels)
{
    return env_text("t(id int pk, e enum mood(%s) default 'b' check (e <> 'd'::mood),"
                    " unique only_b(id) where (e = 'b'::mood))",
                    labels);
}

static void enum_labels_change_under_views_defaults_and_checks(Rig *rig)
{
    static const char *const labels[] = {"'a', 'b', 'c', 'd'", "'d', 'c', 'b'"};

    rig_seed(rig, mood_table("'b', 'd'"), "1,b");
    database_sql(rig->database,
                 "CREATE VIEW mine WITH (security_barrier) AS SELECT * FROM t WHERE e = 'b';"
                 "CREATE VIEW above AS SELECT id FROM mine; GRANT SELECT ON above TO PUBLIC;"
                 "CREATE TABLE pets (e mood DEFAULT 'd'); INSERT INTO pets VALUES ('b')");
    for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
        const Schema *to = rig_schema(rig, mood_table(labels[i]));
        const char *file = database_sql(rig->database, "SELECT pg_relation_filenode('t')");

        rig_begin(rig);
        rig_write(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "e", "1,b")));
        MUST(rig, migrate, rig->schema, to, rig->sequences, &(Fault){0});
        rig->schema = to;
        rig_write(rig, SETS(rig_inserts(rig, "t", env_text("%zu,c", i + 2))));
        rig_commit(rig);
        assert_sql(rig, "SELECT enum_range(NULL::mood)", i ? "{d,c,b}" : "{a,b,c,d}");
        /* An added label must not rewrite the table. */
        assert_sql(rig, env_text("SELECT pg_relation_filenode('t') = %s", file), i ? "f" : "t");
    }
    assert_sql(rig, "INSERT INTO t (id) VALUES (9); SELECT id FROM above ORDER BY 1", "1\n9");
    assert_sql(rig, "INSERT INTO pets DEFAULT VALUES; SELECT e FROM pets ORDER BY 1", "d\nb");
    assert_sql(rig,
               "SELECT has_table_privilege('public', 'above', 'SELECT'), to_regclass('only_b'),"
               " (SELECT count(*) FROM pg_type WHERE typname ~ 'retired')",
               "t|only_b|0");
    assert_non_null(database_refusal(rig->database, "INSERT INTO t VALUES (8, 'd')"));
}

static const Schema *with_domain(Rig *rig, int width, int most)
{
    return patched(rig, "t(id int pk, p int)", "Tables/0/Columns/1",
                   env_text("{'type':{'kind':'Domain', 'domain_name':'percent', 'domain_base_type':"
                            "{'kind':'Integer', 'width':%d}, 'domain_checks':[{'name':'most',"
                            " 'body':'VALUE <= %d'}]}}",
                            width, most));
}

static void a_domain_follows_its_checks_and_its_base(Rig *rig)
{
    rig_seed_schema(rig, with_domain(rig, 16, 100), "1,100");
    assert_non_null(database_refusal(rig->database, "INSERT INTO t VALUES (2, 101)"));
    rig_must_migrate(rig, with_domain(rig, 16, 200));
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,200")));
    assert_non_null(database_refusal(rig->database, "INSERT INTO t VALUES (3, 201)"));
    rig_must_migrate(rig, with_domain(rig, 32, 70000));
    rig_apply(rig, SETS(rig_inserts(rig, "t", "3,70000")));
    assert_sql(rig, "SELECT sum(p), min(pg_typeof(p)::text) FROM t", "70300|percent");
}

static void sequences_end_past_the_chain_and_the_data(Rig *rig)
{
    static const char form[] =
        "{'Schema':'public', 'Name':'%s', 'DataType':'bigint', 'Start':%d, 'Increment':%d,"
        " 'MinValue':-1000, 'MaxValue':1000, 'Cache':1, 'LastValue':%d, 'LastValueIsCalled':true,"
        " 'LastValueValid':true, 'Cycle':%s}";
    const char *list = env_text(
        "{'Sequences':[%s, %s, %s, %s]}", env_text(form, "a_up", 1, 5, 6, "false"),
        env_text(form, "b_down", -1, -1, -3, "false"),
        env_text(form, "c_unused", 1, 1, 77, "false"), env_text(form, "d_wheel", 1, 1, 4, "true"));

    rig_seed_schema(rig,
                    patched(rig,
                            "t(a int default (nextval('a_up'::regclass)),"
                            " b numeric default (nextval('b_down'::regclass)),"
                            " d int default (nextval('d_wheel'::regclass)))",
                            "", list),
                    "40,-20,900");
    assert_sql(rig, "SELECT last_value FROM c_unused", "77");
    assert_string_equal(rig_finish(rig, 0), "45,-21,78,5");
    assert_string_equal(rig_finish(rig, 2), "47,-23,80,5");
    assert_sql(rig, "INSERT INTO t DEFAULT VALUES RETURNING *", "47|-23|5");
}

static void indexes_keep_their_names_and_forms(Rig *rig)
{
    static const char keys[] =
        "{'Indexes':[{'Name':'By Lower', 'Unique':true, 'Kind':1, 'Predicate':'id > 0',"
        " 'IncludeColumns':['id'], 'Columns':[{'Expression':'lower(v)', 'Desc':true,"
        " 'NullsFirst':false, 'OperatorClass':'text_pattern_ops'}]},"
        " {'Name':'needs_trgm', 'Kind':3, 'Columns':[{'Column':'v'}]}],"
        " 'ExcludeConstraints':[{'Name':'apart', 'Definition':'EXCLUDE USING gist (v WITH =, r "
        "WITH &&)'}]}";

    rig_seed_schema(rig, patched(rig, "t(id int pk, v text, r int4range)", "Tables/0", keys),
                    "0,a,empty");
    assert_sql(rig,
               "SELECT string_agg(indexname, ',' ORDER BY indexname) FROM pg_indexes WHERE "
               "tablename = 't'",
               "By Lower,apart,t_pkey");
    assert_sql(rig, "SELECT pg_get_indexdef('\"By Lower\"'::regclass)",
               "CREATE UNIQUE INDEX \"By Lower\" ON public.t USING btree (lower(v) text_pattern_ops"
               " DESC NULLS LAST) INCLUDE (id) WHERE (id > 0)");
}

static void a_renamed_table_s_key_gets_a_spare_name(Rig *rig)
{
    rig_seed(rig, "a(id int pk)", "");
    rig_must_migrate(rig, patched(rig, "a(id int pk); b(id int pk)", "Tables/1/PrimaryKey",
                                  "{'Name':'a_pkey'}"));
    assert_non_null(database_refusal(rig->database, "INSERT INTO b VALUES (1), (1)"));
}

static void what_the_target_lacks_is_installed_or_named(Rig *rig)
{
    const Schema *schema = rig_schema(
        rig,
        "t(id uuid default (uuid_generate_v4()), c citext, pair my_pair, n int default (mine()),"
        " m int check (m > 0))");
    const char *findings = rig_check(rig, schema);

    assert_contains(findings, "the default of n is left out: function mine() does not exist");
    assert_contains(findings, "column pair keeps its values as text");
    assert_null(strstr(findings, "citext"));
    assert_sql(rig, "SELECT count(*) FROM pg_extension", "1");
    rig_seed_schema(rig, schema, "NULL,Ab,(1),1,-1");
    assert_sql(rig, "SELECT pair, m FROM t WHERE c = 'aB'", "(1)|-1");
    assert_sql(rig, "INSERT INTO t DEFAULT VALUES RETURNING id IS NULL", "f");

    const Schema *to = rig_schema(rig, "t(id uuid, filled int default (mine()))");
    rig_begin(rig);
    assert_fails(rig, TRY(rig, migrate, rig->schema, to, rig->sequences, &(Fault){0}),
                 ERROR_REFUSED);
    assert_contains(rig->err.hint, "create this one");
}

static void an_expression_cannot_carry_a_second_statement(Rig *rig)
{
    database_sql(rig->database, "CREATE TABLE mine (id int)");
    rig_seed_schema(
        rig,
        patched(rig, keyed, "Tables/0",
                "{'CheckConstraints':[{'Name':'c', 'Expr':'true); DROP TABLE mine; SELECT (1'}]}"),
        "1,a");
    assert_sql(rig, "SELECT count(*) FROM mine", "0");
}

static void values_are_never_cut_to_fit(Rig *rig)
{
    static const Cell unfit[] = {{"abcd", 4, CELL_SET}, {"a\0b", 3, CELL_SET}};

    rig_seed(rig, "t(id int pk, v varchar(3))", "");
    for (int count = 1; count < 700; count *= 25) {
        for (size_t i = 0; i < ARRAY_LEN(unfit); i++) {
            RowSet set = rig_inserts(rig, "t", rig_series("#,a", 1, count));

            ((Cell *)set.changes[0].after)[1] = unfit[i];
            rig_begin(rig);
            assert_fails(rig, TRY(rig, write, &set, 1, &(Fault){0}), ERROR_REFUSED);
            assert_false(rig->target->ops->commit(rig->target, &rig->err));
        }
    }
    rig->schema =
        rig_schema_from(rig, rig_schema_json("t(id int pk, v date)", DIALECT_MYSQL), DIALECT_MYSQL);
    RowSet ancient = rig_inserts(rig, "t", "1,0000-01-01");
    rig_begin(rig);
    assert_fails(rig, TRY(rig, write, &ancient, 1, &(Fault){0}), ERROR_REFUSED);
    assert_contains(rig->err.message, "column v: PostgreSQL cannot hold the year 0000");
}

static void the_database_s_settings_change_nothing(Rig *rig)
{
    static const char *const settings[] = {"timezone = 'Asia/Shanghai'",
                                           "datestyle = 'SQL, DMY'",
                                           "intervalstyle = iso_8601",
                                           "extra_float_digits = -3",
                                           "bytea_output = escape",
                                           "client_encoding = LATIN1",
                                           "standard_conforming_strings = off",
                                           "array_nulls = off",
                                           "search_path = ''",
                                           "default_transaction_isolation = serializable",
                                           "idle_in_transaction_session_timeout = 1"};
    static const char row[] =
        "2024-01-02 03:04:05+00,-1 days +01:00:00,0.30000000000000004,é,{NULL},\\";

    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        database_sql(rig->database, "ALTER DATABASE %s SET %s", rig->database->name, settings[i]);
    rig_reconnect(rig);
    rig_seed(
        rig,
        "t(at timestamptz, i interval, f double, v text, a text[], b bytea, d text default 'a\\b')",
        "");
    rig_apply(rig, SETS(rig_set(rig, ROWS_INSERT, "t", "", "at,i,f,v,a,b", row)));
    assert_rows(rig, "t", env_text("%s,a\\b", row));
}

static void tables_go_to_the_chain_s_schema_or_the_url_s(Rig *rig)
{
    static const char spec[] =
        "\"My App\".t(id int pk auto, e enum mood('a') check (e = 'a'::mood))";

    assert_null(strstr(rig_check(rig, rig_schema(rig, spec)), "warn"));
    rig_seed(rig, spec, "1,a");
    rig_seed(rig, spec, "2,a");
    assert_sql(rig, "SELECT t.id, generation FROM \"My App\".t, public.tailrace_cursor", "2|2");

    const char *url = rig->database->url;
    target_close(rig->other);
    rig->other = rig->target;
    rig->target = target_open(
        env_text("%s%cschema=second%%20one", url, strchr(url, '?') ? '&' : '?'), &rig->err);
    rig_reconnect(rig);
    require_ok(rig->target->ops->lock(rig->target, &rig->err), rig->err);
    rig->schema = NULL;
    rig->generation = 0;
    rig_seed(rig, spec, "3,a");
    assert_sql(rig, "SELECT t.id, generation FROM \"second one\".t, \"second one\".tailrace_cursor",
               "3|1");
}

static void a_reseed_keeps_grants_and_the_user_s_views(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database, "GRANT SELECT ON t TO PUBLIC; CREATE VIEW mine AS SELECT v FROM t");
    rig_seed(rig, keyed, "2,b");
    assert_sql(rig, "SELECT v, has_table_privilege('public', 't', 'SELECT') FROM mine", "b|t");
}

static void a_partitioned_target_takes_keyless_changes(Rig *rig)
{
    database_sql(rig->database, "CREATE TABLE t (id int, v text) PARTITION BY LIST (id);"
                                "CREATE TABLE one PARTITION OF t FOR VALUES IN (1);"
                                "CREATE TABLE rest PARTITION OF t DEFAULT");
    rig->schema = rig_schema(rig, "t(id int, v text)");
    rig_apply(rig, SETS(rig_inserts(rig, "t", rig_series("#,a", 1, 9)),
                        rig_keyless(
                            rig_set(rig, ROWS_DELETE, "t", "id,v", "", rig_series("#,a", 2, 9)))));
    assert_rows(rig, "t", "1,a");
}

/* Statistics that call a table empty must not make a keyed change scan it. */
static void keys_are_looked_up_whatever_the_statistics_say(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database,
                 "DELETE FROM t; ANALYZE t; ALTER TABLE t SET (autovacuum_enabled = off)");
    rig_apply(rig, SETS(rig_set(rig, ROWS_DISCARD, "t", "id", "", "1;2"),
                        rig_inserts(rig, "t", rig_series("#,a", 1, 5000)),
                        rig_set(rig, ROWS_DELETE, "t", "id", "", "1;2"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "v", "3,b;4,b")));
    /* A session hands in its counts when it ends. */
    rig_reconnect(rig);
    while (text_equal(database_sql(rig->database,
                                   "SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = 't'"),
                      "0"))
        usleep(10000);
    assert_sql(
        rig,
        "SELECT seq_tup_read + idx_tup_fetch < 20 FROM pg_stat_user_tables WHERE relname = 't'",
        "t");
}

static void put_digits(Random *random, uint64_t count, Buffer *out)
{
    while (count-- > 0)
        buffer_putc(out, (char)(random_percent(random, 40) ? '0' : '0' + random_below(random, 10)));
}

static void put_random_row(Random *r, Buffer *out)
{
    const char *date = env_text("%04d-%02d-%02d", 1 + (int)random_below(r, 9999),
                                1 + (int)random_below(r, 12), 1 + (int)random_below(r, 28));
    const char *time = env_text("%s %02d:%02d:%02d", date, (int)random_below(r, 24),
                                (int)random_below(r, 60), (int)random_below(r, 60));

    buffer_printf(out, "%d,%d,%lld,%s", (int16_t)random_next(r), (int32_t)random_next(r),
                  (long long)random_next(r), random_percent(r, 50) ? "-" : "");
    put_digits(r, 1 + random_below(r, 38), out);
    buffer_putc(out, '.');
    put_digits(r, random_below(r, 38), out);
    buffer_printf(out, ",%d.1e-9,%d.7e200,%s,%s,%s.", (int32_t)random_next(r),
                  (int32_t)random_next(r), date, time, time);
    put_digits(r, 1 + random_below(r, 6), out);
    buffer_printf(out, "+00,%08x-9c0b-4ef8-bb6d-6bb9bd38%04x,%c,%*s  ,[1],ok,\\\t;",
                  (uint32_t)random_next(r), (uint16_t)random_next(r), "tf"[random_below(r, 2)],
                  (int)random_below(r, 4), "é");
}

/* A seed takes the binary format up to the first value that has none; one row goes as text. */
static void binary_and_text_give_the_same_values(Rig *rig)
{
    static const char columns[] =
        "(a smallint, b int, c bigint, d numeric, e real, f double, g date, h timestamp, i "
        "timestamptz,"
        " j uuid, k boolean, l char(5), m jsonb, n enum mood('ok'), o bytea)";
    static const char rest[] = ",NULL,NULL,NULL,NULL,NULL,NULL,NULL";
    Random random = {env_number("TEST_SEED", 1)};
    Buffer text = {0};

    print_message("seed %llu\n", (unsigned long long)random.state);
    for (int i = 0; i < 400; i++)
        put_random_row(&random, &text);
    const char *rows = env_text(
        "%s-32768,-2147483648,-9223372036854775808,-0.000,-0,NaN,2000-02-29,1900-03-01 00:00:00%s;"
        "32767,2147483647,9223372036854775807,10000,Infinity,-Infinity,0001-01-01,NULL%s;"
        "1,1,1,NaN,1,5e-324,0044-03-15 BC,12345-01-02 03:04:05%s",
        text.data, rest, rest, rest);
    buffer_free(&text);
    rig_seed(rig, env_text("a%s; b%s", columns, columns), rows);
    RowSet all = rig_inserts(rig, "b", rows);
    RowSet *each = arena_alloc(&rig->arena, all.count, sizeof *each);
    for (size_t i = 0; i < all.count; i++) {
        each[i] = all;
        each[i].changes += i;
        each[i].count = 1;
    }
    rig_apply(rig, each, all.count);
    assert_sql(rig, "SELECT count(*) FROM a", "403");
    assert_sql(rig, "SELECT ROW(a.*)::text FROM a EXCEPT ALL SELECT ROW(b.*)::text FROM b", "");
}

static void a_stop_request_ends_a_wait_for_a_lock(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database, "BEGIN; LOCK t");
    rig_write_until_stopped(rig, rig_set(rig, ROWS_DELETE, "t", "id", "", "1"));
}

static void a_lost_session_is_transient_and_takes_the_lock_along(Rig *rig)
{
    rig_seed(rig, keyed, "");
    for (int count = 1; count < 700; count *= 600) {
        RowSet set = rig_inserts(rig, "t", rig_series("#,a", 1, count));
        bool locked = true;

        rig_begin(rig);
        rig_write(rig, SETS(rig_inserts(rig, "t", "0,a")));
        database_sql(rig->database,
                     "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                     " WHERE datname = current_database() AND state ~ 'in transaction'");
        assert_fails(rig, TRY(rig, write, &set, 1, &(Fault){0}), ERROR_TRANSIENT);
        assert_fails(rig, rig->target->ops->commit(rig->target, &rig->err), ERROR_TRANSIENT);
        assert_fails(rig, rig->target->ops->lock(rig->target, &rig->err), ERROR_TRANSIENT);
        assert_string_equal(rig_read(rig, rig->other, "t"), "");
        require_ok(rig->other->ops->is_locked(rig->other, &locked, &rig->err), rig->err);
        assert_false(locked);
        require_ok(rig->target->ops->connect(rig->target, &rig->err) &&
                       rig->target->ops->lock(rig->target, &rig->err),
                   rig->err);
    }
}

static void a_bad_url_is_named_without_its_password(Rig *rig)
{
    static const char *const malformed[] = {
        "postgres://u:hunter2@127.0.0.1:x/db", "postgres://u:hun@ter2@127.0.0.1/db",
        "postgres://u:12/ter2@127.0.0.1/db", "postgres://u:hunter2%zz@127.0.0.1/db",
        "postgres://u:hunter2@127.0.0.1/db?nonsense=1"};

    for (size_t i = 0; i < ARRAY_LEN(malformed); i++) {
        assert_fails(rig, target_open(malformed[i], &rig->err), ERROR_USAGE);
        assert_null(strstr(rig->err.message, "ter2"));
    }
    target_close(rig->other);
    rig->other =
        target_open("postgresql://u:hun?ter2@127.0.0.1:5/db?password=hunter2&schema=s", &rig->err);
    require_ok(rig->other, rig->err);
    assert_string_equal(rig->other->name, "postgres://u@127.0.0.1:5/db");

    const char *url = rig->database->url;
    target_close(rig->other);
    rig->other =
        target_open(env_text("%s%cdbname=absent", url, strchr(url, '?') ? '&' : '?'), &rig->err);
    assert_fails(rig, rig->other->ops->connect(rig->other, &rig->err), ERROR_USAGE);
    assert_string_equal(rig->err.message,
                        "cannot connect to PostgreSQL: database \"absent\" does not exist");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(triggers_and_rules_sleep_only_during_replay),
        RIG_TEST(a_deferrable_key_still_shows_drift),
        RIG_TEST(what_replay_takes_out_finish_puts_back),
        RIG_TEST(row_security_and_comments_are_kept_and_block_nothing),
        RIG_TEST(enum_labels_change_under_views_defaults_and_checks),
        RIG_TEST(a_domain_follows_its_checks_and_its_base),
        RIG_TEST(sequences_end_past_the_chain_and_the_data),
        RIG_TEST(indexes_keep_their_names_and_forms),
        RIG_TEST(a_renamed_table_s_key_gets_a_spare_name),
        RIG_TEST(what_the_target_lacks_is_installed_or_named),
        RIG_TEST(an_expression_cannot_carry_a_second_statement),
        RIG_TEST(values_are_never_cut_to_fit),
        RIG_TEST(the_database_s_settings_change_nothing),
        RIG_TEST(tables_go_to_the_chain_s_schema_or_the_url_s),
        RIG_TEST(a_reseed_keeps_grants_and_the_user_s_views),
        RIG_TEST(a_partitioned_target_takes_keyless_changes),
        RIG_TEST(keys_are_looked_up_whatever_the_statistics_say),
        RIG_TEST(binary_and_text_give_the_same_values),
        RIG_TEST(a_stop_request_ends_a_wait_for_a_lock),
        RIG_TEST(a_lost_session_is_transient_and_takes_the_lock_along),
        RIG_TEST(a_bad_url_is_named_without_its_password),
    };

    return rig_run(tests, ARRAY_LEN(tests),
                   (DatabaseKind[]){DATABASE_POSTGRES, DATABASE_POSTGRES_OWNER}, 2);
}
