/* What only MySQL has: its URL, its limits, and DDL that commits. */
#include <pthread.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "replay/target/mysql/url.h"
#include "tests/replay/target/rig.h"

static const char keyed[] = "t(id int pk, v text)";

static void assert_refused(Rig *rig, RowSet set, const char *words)
{
    Fault fault;

    rig_begin(rig);
    assert_fails(rig, TRY(rig, write, &set, 1, &fault), ERROR_REFUSED);
    assert_contains(env_text("%s: %s", rig->err.message, rig->err.hint), words);
    rig->target->ops->rollback(rig->target);
}

static void a_password_in_the_dsn_is_never_shown(Rig *rig)
{
    static const char *const wrong[] = {"mysql://u:hunter2@h", "mysql://u:hunter2/db",
                                        "mysql://u:hunter2@h:0/db", "mysql://h/db?password=hunter2",
                                        "mysql://h/db?ssl-mode=hunter2"};
    MydbUrl url;

    require_ok(mydb_parse_url("mariadb://a%20b:hunter2@/?%41@[::1]:33/d%2Fb?ssl-ca=/ca.pem",
                              &rig->arena, &url, &rig->err),
               rig->err);
    assert_string_equal(
        env_text("%s|%s|%s|%u|%s", url.user, url.password, url.host, url.port, url.database),
        "a b|hunter2@/?A|::1|33|d/b");
    assert_string_equal(url.shown, "mariadb://a%20b@[::1]:33/d%2Fb");
    assert_int_equal(url.tls, TLS_VERIFIED);
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++) {
        assert_fails(rig, target_open(wrong[i], &rig->err), ERROR_USAGE);
        assert_null(strstr(rig->err.message, "hunter2"));
    }

    target_close(rig->other);
    rig->other = target_open(env_text("mysql://nobody:hunter2%s", strrchr(rig->database->url, '@')),
                             &rig->err);
    require_ok(rig->other, rig->err);
    assert_fails(rig, rig->other->ops->connect(rig->other, &rig->err), ERROR_FAILED);
    assert_null(strstr(rig->err.message, "hunter2"));
}

/* A test server has no TLS, or a certificate that nobody vouches for. */
static void an_unverified_server_is_refused_when_asked(Rig *rig)
{
    target_close(rig->other);
    rig->other =
        target_open(env_text("%s?ssl-mode=verify_identity", rig->database->url), &rig->err);
    require_ok(rig->other, rig->err);
    assert_fails(rig, rig->other->ops->connect(rig->other, &rig->err), ERROR_FAILED);
}

static void a_long_text_key_is_whole_or_refused(Rig *rig)
{
    const char *rows = env_text("%0767da,1;%0767db,2", 0, 0);

    rig_seed(rig, "t(k text pk, n int)", rows);
    assert_rows(rig, "t", rows);
    assert_refused(rig, rig_inserts(rig, "t", env_text("%0769d,3", 0)), "'k'");
    assert_refused(rig, rig_inserts(rig, "t", env_text("%0768d ,3", 0)), "column k");
    assert_contains(rig_check(rig, rig->schema), "k (a key of over 768 characters)");
}

static void values_that_it_cannot_hold_are_named_beforehand(Rig *rig)
{
    rig_seed(rig, "t(f double, d numeric(5,2), at date)", "");
    assert_refused(rig, rig_inserts(rig, "t", "Infinity,NULL,NULL"), "column f");
    assert_refused(rig, rig_inserts(rig, "t", "NULL,NaN,NULL"), "column d");
    assert_refused(rig, rig_inserts(rig, "t", "NULL,NULL,0044-03-15 BC"), "column at");
    assert_contains(rig_check(rig, rig->schema), "f (NaN, an infinity or -0), d (NaN), at (a year");
}

static void rows_are_split_to_fit_max_allowed_packet(Rig *rig)
{
    size_t limit = strtoul(database_sql(rig->database, "SELECT @@max_allowed_packet"), NULL, 10);
    char *text = memset(arena_alloc(&rig->arena, limit + 1, 1), 'x', limit);
    Cell half = {text + limit / 2, (uint32_t)(limit / 2), CELL_SET};
    RowChange changes[] = {
        {.after = (Cell[]){{"1", 1, CELL_SET}, half}},
        {.after = (Cell[]){{"2", 1, CELL_SET}, half}},
        {.after = (Cell[]){{"3", 1, CELL_SET}, {text, (uint32_t)limit, CELL_SET}}}};

    rig_seed(rig, keyed, "");
    RowSet inserts = rig_inserts(rig, "t", "0,;0,");
    inserts.changes = changes;
    rig_apply(rig, &inserts, 1);
    assert_sql(rig, "SELECT sum(length(v)) = @@max_allowed_packet FROM t", "1");
    inserts.changes = &changes[2];
    inserts.count = 1;
    assert_refused(rig, inserts, "max_allowed_packet");
}

static void a_mysql_source_keeps_its_views_and_expressions(Rig *rig)
{
    json_t *json = rig_schema_json(
        "t(id int pk, \"order\" int check (order > 0), g int generated (bit_count(order)))",
        DIALECT_MYSQL);

    rig_add_view(json, "v",
                 "select sum(`shop`.`t`.`g`) AS `n` from `shop`.`t` where `shop`.`t`.`id` > 0");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "1,7;2,1");
    assert_sql(rig, "SELECT n FROM v", "4");
    assert_non_null(database_refusal(rig->database, "INSERT INTO t (id, \"order\") VALUES (3, 0)"));
}

/* MySQL's own JSON type, where MariaDB has text. It holds 1 and 1.0 equal. */
static void json_keeps_its_values_and_its_rows_apart(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, j json); keyless(j json)", DIALECT_MYSQL);

    rig_patch(json, "Tables/0/Columns/0/type", "{'binary':true}");
    rig_patch(json, "Tables/1/Columns/1/type", "{'binary':true}");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL),
                    "[1];[1.0];[1];null;NULL|1,null;2,NULL;3,\"é😀\\\\'\";4,{\"a\": 0.1}");
    assert_rows(rig, "t", "1,null;2,NULL;3,\"é😀\\\\'\";4,{\"a\": 0.1}");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "j",
                                "1,NULL;2,\"1\";3,[18446744073709551615];4,true"),
                        rig_keyless(rig_set(rig, ROWS_DELETE, "keyless", "j", "", "[1.0];null"))));
    assert_rows(rig, "t", "1,NULL;2,\"1\";3,[18446744073709551615];4,true");
    assert_rows(rig, "keyless", "NULL;[1];[1]");
}

/* Takes the rows' values for the hexadecimal of their bytes. */
static RowSet from_hex(Rig *rig, RowSet set, size_t place)
{
    for (size_t i = 0; i < 2 * set.count; i++) {
        Cell *cell = (Cell *)&(i % 2 ? set.changes[i / 2].after : set.changes[i / 2].before)[place];
        Buffer bytes = {0};

        if (cell->state != CELL_SET)
            continue;
        require(text_hex_decode(cell_slice(*cell), &bytes));
        *cell = (Cell){arena_strndup(&rig->arena, bytes.data, bytes.size), (uint32_t)bytes.size,
                       CELL_SET};
        buffer_free(&bytes);
    }
    return set;
}

static bool expect_second_cell(void *wanted, const Cell *row, Error *err)
{
    return cell_equal(row[1], *(Cell *)wanted) || FAIL(err, ERROR_DIVERGED, NULL, "other bytes");
}

#define POINT_1_2 "0101000000000000000000F03F0000000000000040"
#define POINT_2_1 "01010000000000000000000040000000000000F03F"

static void a_geometry_keeps_its_bytes_and_its_srid(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, g blob not null index)", DIALECT_MYSQL);

    rig_patch(json, "Tables/0/Columns/1",
              "{'type':{'kind':'Geometry', 'geometry_subtype':1, 'srid':4326}}");
    rig_patch(json, "Tables/0/Indexes/0", "{'Kind':6}");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "");
    rig_apply(rig, SETS(from_hex(rig, rig_inserts(rig, "t", rig_series("#," POINT_1_2, 1, 3)), 1)));
    RowSet moved =
        from_hex(rig, rig_set(rig, ROWS_UPDATE, "t", "id", "g", "2," POINT_2_1 ";3," POINT_1_2), 1);
    RowSet by_value =
        from_hex(rig, rig_set(rig, ROWS_DELETE, "t", "g", "", POINT_1_2 ";" POINT_1_2), 1);
    rig_apply(rig, SETS(moved, rig_keyless(by_value)));
    assert_sql(rig, "SELECT id, hex(g), ST_SRID(g) FROM t", "2|E6100000" POINT_2_1 "|4326");
    MUST(rig, read, moved.table, (ColumnList){0}, NULL, 0, expect_second_cell,
         (void *)&moved.changes[0].after[1]);
    assert_contains(database_sql(rig->database, "SHOW CREATE TABLE t"), "SPATIAL KEY");
    assert_sql(rig,
               strstr(database_sql(rig->database, "SELECT version()"), "MariaDB")
                   ? "SELECT srid FROM information_schema.geometry_columns WHERE g_table_schema = "
                     "database()"
                   : "SELECT srs_id FROM information_schema.columns WHERE table_schema = "
                     "database() AND srs_id",
               "4326");
}

#define TRIGGERS                                                                         \
    "SELECT trigger_name, action_order, action_statement, sql_mode, definer, "           \
    "character_set_client, collation_connection FROM information_schema.triggers WHERE " \
    "trigger_schema = database() ORDER BY 1"

static void triggers_are_held_and_put_back_as_they_were(Rig *rig)
{
    rig_seed(rig, keyed, "");
    database_sql(rig->database,
                 "SET @mode = @@sql_mode; SET sql_mode = 'PIPES_AS_CONCAT', NAMES latin1");
    database_sql(rig->database, "CREATE TRIGGER z BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.v "
                                "= NEW.v || \"\xe9\"; DO 0; END");
    database_sql(rig->database, "SET sql_mode = @mode, NAMES utf8mb4");
    database_sql(
        rig->database,
        "CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW SET NEW.v = concat(NEW.v, 'it''s')");
    const char *before = database_sql(rig->database, TRIGGERS);

    for (int id = 1; id <= 2; id++) {
        rig_apply(rig, SETS(rig_inserts(rig, "t", env_text("%d,plain", id))));
        assert_sql(rig, TRIGGERS, "");
        assert_string_equal(rig_left_out(rig), "");
        rig_finish(rig, 0);
        assert_sql(rig, TRIGGERS, before);
    }
    database_sql(rig->database, "INSERT INTO t VALUES (3, 'x')");
    assert_rows(rig, "t", "1,plain;2,plain;3,xéit's");
    assert_sql(rig, "SHOW TABLES", "t\ntailrace_cursor\ntailrace_schema");
}

static void a_trigger_that_cannot_be_put_back_stays_held_and_listed(Rig *rig)
{
    rig_seed(rig, "t(id int pk, v text, n int)", "");
    database_sql(rig->database,
                 "CREATE TRIGGER loud BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "1,a,NULL")));
    rig_must_migrate(rig, rig_schema(rig, keyed));
    rig_finish(rig, 0);
    assert_contains(rig_left_out(rig),
                    "trigger t.loud: it is still in tailrace_held: Unknown column 'n'");
    database_sql(rig->database, "ALTER TABLE t ADD n INT");
    rig_finish(rig, 0);
    assert_string_equal(rig_left_out(rig), "");
    assert_sql(rig, "INSERT INTO t (id) VALUES (2); SELECT n FROM t WHERE id = 2", "1");
}

static void a_late_follower_leaves_a_promoted_target_its_triggers(Rig *rig)
{
    Fault fault;

    rig_seed(rig, keyed, "");
    database_sql(rig->database,
                 "UPDATE tailrace_cursor SET promoted = 1;"
                 "CREATE TRIGGER loud BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 'x'");
    RowSet insert = rig_inserts(rig, "t", "1,a");
    assert_fails(rig, TRY(rig, write, &insert, 1, &fault), ERROR_BUSY);
    assert_contains(database_sql(rig->database, TRIGGERS), "loud");
}

static void a_migration_keeps_what_the_operator_declared(Rig *rig)
{
    static const char others[] = "p(id int pk); c(id int pk, p int references p(id))";
    json_t *before = rig_schema_json(
        env_text("t(id int pk, y smallint, e enum('a', 'b'), n int, check n(n > 0)); %s", others),
        DIALECT_MYSQL);
    json_t *after = rig_schema_json(
        env_text("t(id int pk, y smallint not null, e enum('a', 'b', 'c'), n int); %s", others),
        DIALECT_MYSQL);

    rig_add_view(before, "same", "select 1 AS `x`");
    rig_add_view(after, "same", "select 1 AS `x`");
    rig_add_view(before, "changes", "select `id` from `t` where `id` > 0");
    rig_add_view(after, "changes", "select `id` from `t` where `id` > 1");
    rig_seed_schema(rig, rig_schema_from(rig, before, DIALECT_MYSQL), "");
    rig_finish(rig, 0);
    database_sql(
        rig->database,
        "DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY, y YEAR CHECK (y > 1990),"
        " e ENUM('a', 'b') COLLATE utf8mb4_bin, n INT CHECK (n > 0), KEY mine (y));"

        "CREATE OR REPLACE VIEW same AS SELECT 2 AS x;"
        "CREATE OR REPLACE VIEW changes AS SELECT id FROM t WHERE id > 0 WITH CHECK OPTION");
    rig_must_migrate(rig, rig_schema_from(rig, after, DIALECT_MYSQL));

    const char *table = database_sql(rig->database, "SHOW CREATE TABLE t");
    /* MySQL moves a column's check out of its definition, under a name of its own. */
    assert_contains(table, strstr(database_sql(rig->database, "SELECT version()"), "MariaDB")
                               ? "\"y\" year(4) NOT NULL CHECK (\"y\" > 1990),\n"
                               : "\"y\" year NOT NULL");
    assert_contains(table, "enum('a','b','c') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
    assert_null(strstr(table, "CHECK (\"n\" > 0)"));
    assert_contains(table, "KEY \"mine\"");
    assert_contains(database_sql(rig->database, "SHOW CREATE TABLE c"), "FOREIGN KEY");
    assert_sql(rig, "SELECT x FROM same", "2");
    assert_sql(rig,
               "SELECT security_type, check_option, view_definition LIKE '%> 1%' FROM "
               "information_schema.views"
               " WHERE table_schema = database() AND table_name = 'changes'",
               "DEFINER|CASCADED|1");
}

static void a_mysql_source_may_have_tables_that_differ_only_in_case(Rig *rig)
{
    if (!text_equal(database_sql(rig->database, "SELECT @@lower_case_table_names"), "0"))
        skip();
    rig_seed_schema(
        rig,
        rig_schema_from(rig, rig_schema_json("\"T\"(id int pk); t(id int pk)", DIALECT_MYSQL),
                        DIALECT_MYSQL),
        "1|2");
    rig_must_migrate(rig, rig_schema_from(rig,
                                          rig_schema_json("\"T\"(id int pk); t(id int pk, n int)",
                                                          DIALECT_MYSQL),
                                          DIALECT_MYSQL));
    rig_apply(rig, SETS(rig_inserts(rig, "T", "2")));
    assert_rows(rig, "T", "1;2");
    assert_rows(rig, "t", "2,NULL");
}

static void a_keyless_table_has_our_index_until_promote(Rig *rig)
{
    rig_seed(rig, "t(a int, b text)", "1,x");
    rig_finish(rig, 0);
    assert_contains(database_sql(rig->database, "SHOW CREATE TABLE t"), "tailrace_find");
    database_sql(rig->database, "UPDATE tailrace_cursor SET promoted = 1");
    rig_finish(rig, 0);
    assert_null(strstr(database_sql(rig->database, "SHOW CREATE TABLE t"), "tailrace_find"));
    assert_string_equal(rig_left_out(rig), "");
}

static void a_table_without_transactions_is_refused(Rig *rig)
{
    const Table *table;

    database_sql(rig->database, "CREATE TABLE pets (id INT) ENGINE = MyISAM");
    assert_fails(rig, TRY(rig, describe, "", "pets", DIALECT_MYSQL, &rig->arena, &table),
                 ERROR_REFUSED);
    assert_contains(rig->err.hint, "InnoDB");
}

static void the_first_cursor_does_not_commit_the_rows_before_it(Rig *rig)
{
    CursorRow cursor = rig_cursor(rig);

    rig->schema = rig_schema(rig, keyed);
    database_sql(rig->database, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)");
    rig_begin(rig);
    RowSet insert = rig_inserts(rig, "t", "1,a");
    rig_write(rig, &insert, 1);
    MUST(rig, write_cursor, &cursor);
    assert_int_equal(rig_read_cursor(rig, rig->target).generation, 1);
    rig->target->ops->rollback(rig->target);
    assert_rows(rig, "t", "");
    assert_int_equal(rig_read_cursor(rig, rig->target).generation, 0);
}

static void on_update_does_not_act_on_replay(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, v int, at datetime)", DIALECT_MYSQL);

    rig_patch(json, "Tables/0/Columns/2", "{'on_update_current_timestamp':true}");
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "1,1,2020-01-01 00:00:00");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "v", "1,2")));
    assert_rows(rig, "t", "1,2,2020-01-01 00:00:00");
}

/* A server with explicit_defaults_for_timestamp off would add one to a table's first timestamp. */
static void a_timestamp_gets_no_on_update_of_the_server_s_own(Rig *rig)
{
    json_t *json = rig_schema_json("t(id int pk, v int, at timestamptz not null)", DIALECT_MYSQL);

    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "1,1,2020-01-01 00:00:00+00");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "v", "1,2")));
    assert_rows(rig, "t", "1,2,2020-01-01 00:00:00+00");
}

static void a_lost_connection_is_transient_and_takes_the_lock_with_it(Rig *rig)
{
    Fault fault;
    bool locked;

    rig_seed(rig, keyed, "");
    RowSet insert = rig_inserts(rig, "t", "1,a");
    rig_begin(rig);
    rig_write(rig, &insert, 1);
    database_sql(rig->database, "KILL %s",
                 database_sql(rig->database, "SELECT id FROM information_schema.processlist"
                                             " WHERE db = database() AND id <> connection_id()"));
    assert_fails(rig, TRY(rig, write, &insert, 1, &fault), ERROR_TRANSIENT);
    assert_fails(rig, rig->target->ops->commit(rig->target, &rig->err), ERROR_TRANSIENT);
    require_ok(rig->target->ops->connect(rig->target, &rig->err), rig->err);
    assert_rows(rig, "t", "");
    require_ok(rig->other->ops->connect(rig->other, &rig->err) &&
                   rig->other->ops->lock(rig->other, &rig->err),
               rig->err);
    MUST(rig, is_locked, &locked);
    assert_true(locked);
    assert_fails(rig, rig->target->ops->lock(rig->target, &rig->err), ERROR_BUSY);
}

static void a_stop_ends_a_wait_for_the_server(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database, "START TRANSACTION; SELECT * FROM t FOR UPDATE");
    rig_write_until_stopped(rig, rig_set(rig, ROWS_UPDATE, "t", "id", "v", "1,b"));
    assert_sql(rig, "ROLLBACK; SELECT v FROM t", "a");
}

static void a_seed_leaves_no_staging_table(Rig *rig)
{
    database_sql(rig->database,
                 "CREATE TABLE tailrace_new_0 (x INT); CREATE TABLE tailrace_old_0 (x INT)");
    rig_seed(rig, "t(id int pk, n int check ((n > 0)))", "1,1");
    rig_seed(rig, "t(id int pk, n int check ((n > 0)))", "2,2");
    assert_sql(rig, "SHOW TABLES", "t\ntailrace_cursor\ntailrace_schema");
    assert_non_null(database_refusal(rig->database, "INSERT INTO t VALUES (3, 0)"));
}

static void *stop_at_the_swap(void *context)
{
    Target *observer = context;
    CursorRow cursor = {0};
    Arena arena = {0};
    Error err;

    while (!stop_requested() && !cursor.generation &&
           observer->ops->read_cursor(observer, false, &arena, &cursor, &err))
        usleep(10 * 1000);
    arena_free(&arena);
    stop_request();
    return NULL;
}

/* A reader of the first view holds the seed up, and the stop then cuts its connection. */
static void views_outlast_a_seed_that_ends_just_after_its_swap(Rig *rig)
{
    json_t *json = rig_schema_json(keyed, DIALECT_POSTGRES);
    pthread_t stopper;

    rig_add_view(json, "held", "SELECT t.id FROM t");
    rig_add_view(json, "later", "SELECT t.v FROM t");
    SeedPlan plan = {.schema = rig->schema = rig_schema_from(rig, json, DIALECT_POSTGRES)};
    RowSet row = rig_inserts(rig, "t", "1,a");
    CursorRow cursor = rig_cursor(rig);
    database_sql(rig->database, "CREATE VIEW held AS SELECT 0 AS id; BEGIN; SELECT * FROM held");
    MUST(rig, seed_begin, &plan);
    MUST(rig, seed_rows, &row);
    assert_int_equal(rig_read_cursor(rig, rig->other).generation, 0);
    require(pthread_create(&stopper, NULL, stop_at_the_swap, rig->other) == 0);
    bool committed = TRY(rig, seed_commit, &cursor);
    stop_request();
    pthread_join(stopper, NULL);
    stop_reset();
    assert_fails(rig, committed, ERROR_STOPPED);
    assert_sql(rig, "COMMIT; SELECT generation FROM tailrace_cursor", "1");

    rig_reconnect(rig);
    while (!rig->target->ops->lock(rig->target, &rig->err))
        assert_int_equal(rig->err.kind, ERROR_BUSY);
    assert_sql(rig, "SELECT * FROM held, later", "1|a");
    assert_sql(rig, "SHOW TABLES", "held\nlater\nt\ntailrace_cursor\ntailrace_schema");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(a_password_in_the_dsn_is_never_shown),
        RIG_TEST(an_unverified_server_is_refused_when_asked),
        RIG_TEST(a_long_text_key_is_whole_or_refused),
        RIG_TEST(values_that_it_cannot_hold_are_named_beforehand),
        RIG_TEST(rows_are_split_to_fit_max_allowed_packet),
        RIG_TEST(a_mysql_source_keeps_its_views_and_expressions),
        RIG_TEST(json_keeps_its_values_and_its_rows_apart),
        RIG_TEST(a_geometry_keeps_its_bytes_and_its_srid),
        RIG_TEST(triggers_are_held_and_put_back_as_they_were),
        RIG_TEST(a_trigger_that_cannot_be_put_back_stays_held_and_listed),
        RIG_TEST(a_late_follower_leaves_a_promoted_target_its_triggers),
        RIG_TEST(a_migration_keeps_what_the_operator_declared),
        RIG_TEST(a_mysql_source_may_have_tables_that_differ_only_in_case),
        RIG_TEST(a_keyless_table_has_our_index_until_promote),
        RIG_TEST(a_table_without_transactions_is_refused),
        RIG_TEST(the_first_cursor_does_not_commit_the_rows_before_it),
        RIG_TEST(on_update_does_not_act_on_replay),
        RIG_TEST(a_timestamp_gets_no_on_update_of_the_server_s_own),
        RIG_TEST(a_lost_connection_is_transient_and_takes_the_lock_with_it),
        RIG_TEST(a_stop_ends_a_wait_for_the_server),
        RIG_TEST(a_seed_leaves_no_staging_table),
        RIG_TEST(views_outlast_a_seed_that_ends_just_after_its_swap),
    };

    return rig_run(tests, ARRAY_LEN(tests), (DatabaseKind[]){DATABASE_MYSQL}, 1);
}
