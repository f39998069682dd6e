/* What target.h promises of cursors, locks, transactions and rows, on every kind of target. */
#include "base/stop.h"
#include "base/text.h"
#include "tests/replay/target/rig.h"

static const char keyed[] = "t(id int pk, v text)";

static void assert_fault(Fault fault, int kind, size_t set)
{
    assert_int_equal(fault.kind, kind);
    assert_int_equal(fault.set, set);
}

static void the_cursor_moves_only_by_compare_and_set(Rig *rig)
{
    assert_int_equal(rig_read_cursor(rig, rig->target).generation, 0);
    CursorRow first = rig_cursor(rig), second = rig_cursor(rig), stale[] = {first, second, second};
    second.schema = NULL;
    second.promoted = true;
    stale[2].generation = 4;

    rig_begin(rig);
    MUST(rig, write_cursor, &first);
    rig_commit(rig);
    rig_begin(rig);
    MUST(rig, write_cursor, &second);
    assert_int_equal(rig_read_cursor(rig, rig->other).generation, 1);
    rig_commit(rig);
    for (size_t i = 0; i < ARRAY_LEN(stale); i++) {
        rig_begin(rig);
        assert_fails(rig, TRY(rig, write_cursor, &stale[i]), ERROR_BUSY);
        rig->target->ops->rollback(rig->target);
    }
    CursorRow stored = rig_read_cursor(rig, rig->other);
    assert_int_equal(stored.generation, 2);
    assert_int_equal(stored.format_version, 1);
    assert_true(stored.promoted);
    assert_string_equal(stored.link_id, first.link_id);
    assert_string_equal(stored.position, first.position);
    assert_string_equal(stored.state, first.state);
    assert_string_equal(stored.schema, first.schema);
}

static void another_connection_has_its_own_snapshot_and_no_lock(Rig *rig)
{
    bool locked = false;

    rig_seed(rig, keyed, "1,a");
    Target *another = rig->target->ops->open_another(rig->target);
    require_ok(another->ops->connect(another, &rig->err), rig->err);
    require_ok(another->ops->is_locked(another, &locked, &rig->err), rig->err);
    assert_true(locked);
    require_ok(another->ops->begin(another, TX_SNAPSHOT, &rig->err), rig->err);
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,b")));
    assert_string_equal(rig_read(rig, another, "t"), "1,a");
    target_close(another);
    assert_rows(rig, "t", "1,a;2,b");
}

static void one_follower_holds_the_lock_until_it_disconnects(Rig *rig)
{
    Target *other = rig->other;
    bool locked = false;

    rig_seed(rig, keyed, "");
    require_ok(other->ops->connect(other, &rig->err), rig->err);
    require_ok(other->ops->is_locked(other, &locked, &rig->err), rig->err);
    assert_true(locked);
    assert_fails(rig, other->ops->lock(other, &rig->err), ERROR_BUSY);
    require_ok(rig->target->ops->lock(rig->target, &rig->err), rig->err);
    MUST(rig, is_locked, &locked);
    assert_false(locked);

    rig->target->ops->disconnect(rig->target);
    require_ok(other->ops->lock(other, &rig->err), rig->err);
    require_ok(rig->target->ops->connect(rig->target, &rig->err), rig->err);
    assert_fails(rig, rig->target->ops->lock(rig->target, &rig->err), ERROR_BUSY);
}

static void rows_and_cursor_commit_together(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    CursorRow cursor = rig_cursor(rig);

    for (int commits = 0; commits < 2; commits++) {
        rig_begin(rig);
        rig_write(rig,
                  SETS(rig_set(rig, ROWS_CLEAR, "t", "", "", ""), rig_inserts(rig, "t", "2,b")));
        MUST(rig, write_cursor, &cursor);
        assert_rows(rig, "t", "2,b");
        assert_string_equal(rig_read(rig, rig->other, "t"), "1,a");
        if (commits)
            rig_commit(rig);
        else
            rig->target->ops->rollback(rig->target);
        assert_string_equal(rig_read(rig, rig->other, "t"), commits ? "2,b" : "1,a");
        assert_int_equal(rig_read_cursor(rig, rig->other).generation, 1 + commits);
    }
}

static void a_snapshot_outlasts_a_truncate(Rig *rig)
{
    rig_seed(rig, "a(id int pk); b(id int pk)", "1|1");
    require_ok(rig->other->ops->connect(rig->other, &rig->err) &&
                   rig->other->ops->begin(rig->other, TX_SNAPSHOT, &rig->err),
               rig->err);
    assert_string_equal(rig_read(rig, rig->other, "a"), "1");
    rig_apply(rig, SETS(rig_set(rig, ROWS_CLEAR, "b", "", "", ""), rig_inserts(rig, "a", "2")));
    assert_string_equal(rig_read(rig, rig->other, "a"), "1");
    assert_string_equal(rig_read(rig, rig->other, "b"), "1");
    assert_int_equal(rig_read_cursor(rig, rig->other).generation, 1);
}

static void the_savepoint_moves(Rig *rig)
{
    Target *target = rig->target;

    rig_seed(rig, keyed, "");
    rig_begin(rig);
    for (int id = 1; id <= 2; id++) {
        require_ok(target->ops->savepoint(target, &rig->err), rig->err);
        rig_write(rig, SETS(rig_inserts(rig, "t", env_text("%d,a", id))));
    }
    for (int round = 0; round < 2; round++) {
        require_ok(target->ops->rollback_to_savepoint(target, &rig->err), rig->err);
        rig_write(rig, SETS(rig_inserts(rig, "t", env_text("3,round %d", round))));
    }
    rig_commit(rig);
    assert_rows(rig, "t", "1,a;3,round 1");
}

/* Sizes on both sides of each driver's choice of method. */
static const int sizes[] = {1, 3, 300, 3000};

static void every_operation_works_at_every_size(Rig *rig)
{
    rig_seed(rig, "t(id int, part text, v text, n int default 7, pk(id, part))", "");
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        int n = sizes[i];

        rig_apply(rig,
                  SETS(rig_set(rig, ROWS_CLEAR, "t", "", "", ""),
                       rig_set(rig, ROWS_ABSENT, "t", "id,part", "", rig_series("#,p", 1, n)),
                       rig_set(rig, ROWS_INSERT, "t", "", "id,part,v", rig_series("#,p,old", 1, n)),
                       rig_inserts(rig, "t", rig_series("#,q,NULL,#", 1, n)),
                       rig_inserts(rig, "t", rig_series("#,r,NULL,#", 1, n))));
        rig_apply(rig,
                  SETS(rig_set(rig, ROWS_DELETE, "t", "id,part", "", rig_series("#,q", 1, n)),
                       rig_set(rig, ROWS_DISCARD, "t", "id,part", "", rig_series("#,r", 1, 2 * n)),
                       rig_set(rig, ROWS_UPDATE, "t", "id,part", "v", rig_series("#,p,v#", 1, n)),
                       rig_set(rig, ROWS_UPDATE, "t", "id,part", "v", rig_series("#,p,v#", 1, n))));
        assert_sql(rig, "SELECT count(*), sum(n), max(part), count(DISTINCT v) FROM t",
                   env_text("%d|%d|p|%d", n, 7 * n, n));
        assert_sql(rig, env_text("SELECT v FROM t WHERE id = %d", n), env_text("v%d", n));
    }
}

static void a_fault_names_its_set_and_undoes_the_call(Rig *rig)
{
    rig_seed(rig, "t(id int pk, u int unique, n int not null check (n > 0))",
             rig_series("#,#,1", 1, 3000));
    rig_begin(rig);
    rig_write(rig, SETS(rig_inserts(rig, "t", "0,0,1")));
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        int first = 3002 - sizes[i], last = 2999 + sizes[i];
        const struct {
            RowSet set;
            int kind;
        } cases[] = {
            {rig_set(rig, ROWS_UPDATE, "t", "id", "n", rig_series("#,2", first, 3001)),
             FAULT_MISSING},
            {rig_set(rig, ROWS_DELETE, "t", "id", "", rig_series("#", first, 3001)), FAULT_MISSING},
            {rig_set(rig, ROWS_ABSENT, "t", "id", "", rig_series("#", 3000, last)), FAULT_SURPLUS},
            {rig_inserts(rig, "t", rig_series("#,-#,1", 3000, last)), FAULT_CONFLICT},
            {rig_inserts(rig, "t", rig_series("-#,#,1", 3000, last)), FAULT_CONFLICT},
            {rig_set(rig, ROWS_UPDATE, "t", "id", "u", rig_series("#,0", 1, sizes[i])),
             FAULT_CONFLICT},
            {rig_inserts(rig, "t", rig_series("-#,-#,NULL", 1, sizes[i])), FAULT_CONSTRAINT},
            {rig_set(rig, ROWS_UPDATE, "t", "id", "n", rig_series("#,0", 1, sizes[i])),
             FAULT_CONSTRAINT},
        };

        for (size_t c = 0; c < ARRAY_LEN(cases); c++)
            assert_fault(rig_write(rig, SETS(rig_inserts(rig, "t", "9000,9000,1"), cases[c].set,
                                             rig_inserts(rig, "t", "1,1,1"))),
                         cases[c].kind, 1);
    }
    rig_commit(rig);
    assert_sql(rig, "SELECT count(*), sum(n), max(id) FROM t", "3001|3001|3000");
}

static void many_one_row_sets_apply_in_order(Rig *rig)
{
    enum { ROUNDS = 1500, COUNT = 3 * ROUNDS };
    RowSet *sets = arena_alloc(&rig->arena, COUNT, sizeof *sets);

    rig_seed(rig, "t(id int pk, v text unique)", "");
    for (int i = 0; i < ROUNDS; i++) {
        sets[3 * i] = rig_inserts(rig, "t", "0,only");
        sets[3 * i + 1] = rig_set(rig, ROWS_UPDATE, "t", "id", "id", env_text("0,%d", i + 1));
        sets[3 * i + 2] = rig_set(rig, ROWS_UPDATE, "t", "id", "v", env_text("%d,v%d", i + 1, i));
    }
    rig_apply(rig, sets, COUNT);
    assert_sql(rig, "SELECT count(*), min(id), max(id) FROM t", "1500|1|1500");

    /* Once the move is lost, later sets go wrong as well. */
    sets[0] = rig_set(rig, ROWS_CLEAR, "t", "", "", "");
    sets[1] = sets[2] = rig_set(rig, ROWS_DISCARD, "t", "id", "", "1");
    sets[3001] = rig_set(rig, ROWS_UPDATE, "t", "id", "id", "-1,1001");
    rig_begin(rig);
    assert_fault(rig_write(rig, sets, COUNT), FAULT_MISSING, 3001);
}

static void an_update_with_nothing_to_set_must_still_find_its_row(Rig *rig)
{
    rig_seed(rig, keyed, "1,a;2,b");
    rig_begin(rig);
    assert_fault(rig_write(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "", "1;2"),
                                     rig_set(rig, ROWS_UPDATE, "t", "id", "", "3"))),
                 FAULT_MISSING, 1);
}

static void each_keyless_change_takes_one_equal_row(Rig *rig)
{
    rig_seed(rig, "t(n int, v text)", "");
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        int n = sizes[i];
        const char *rows = env_text("%s;NULL,NULL", rig_series("#,NULL", 1, n));
        RowSet twice =
            rig_keyless(rig_set(rig, ROWS_DELETE, "t", "n,v", "", env_text("%s;%s", rows, rows)));

        rig_apply(rig,
                  SETS(rig_set(rig, ROWS_CLEAR, "t", "", "", ""),
                       rig_inserts(rig, "t", env_text("%s;%s;%s;1,", rows, rows, rows)), twice));
        assert_sql(rig, "SELECT count(*), count(DISTINCT n) FROM t", env_text("%d|%d", n + 2, n));
        rig_begin(rig);
        assert_fault(rig_write(rig, &twice, 1), FAULT_MISSING, 0);
        rig_commit(rig);
    }
    rig_apply(rig,
              SETS(rig_set(rig, ROWS_CLEAR, "t", "", "", ""), rig_inserts(rig, "t", "1,a;1,a;1,a"),
                   rig_keyless(rig_set(rig, ROWS_UPDATE, "t", "n,v", "v", "1,a,b"))));
    assert_rows(rig, "t", "1,a;1,a;1,b");
}

static void keyless_rows_match_by_exact_value(Rig *rig)
{
    static const char *const lookalikes[] = {"1.00,a,5.99,{}", "1.0,A,5.99,{}", "1.0,a ,5.99,{}",
                                             "1.0,a,5.9900002,{}", "1.0,a,5.99,{ }"};
    const char *all = "1.0,a,5.99,{}";

    for (size_t i = 0; i < ARRAY_LEN(lookalikes); i++)
        all = env_text("%s;%s", all, lookalikes[i]);
    rig_seed(rig, "t(d numeric, v text, f real, j json)", all);
    rig_begin(rig);
    RowSet one = rig_keyless(rig_set(rig, ROWS_DELETE, "t", "d,v,f,j", "", "1.0,a,5.99,{}"));
    RowSet many = rig_keyless(
        rig_set(rig, ROWS_DELETE, "t", "d,v,f,j", "", rig_series("1.0,a,5.99,{}", 1, 6)));
    assert_fault(rig_write(rig, SETS(one, one)), FAULT_MISSING, 1);
    assert_fault(rig_write(rig, &many, 1), FAULT_MISSING, 0);
    assert_fault(
        rig_write(rig, SETS(rig_keyless(rig_set(rig, ROWS_DELETE, "t", "d,v,f,j", "", all)))),
        FAULT_NONE, 0);
    assert_rows(rig, "t", "");
}

static void keys_that_differ_in_case_or_spaces_stay_apart(Rig *rig)
{
    rig_seed(rig, "t(k varchar(9) pk, n int)", "a,1;A,2;a ,3;007,4;7,5");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "k", "n", "007,40;A,20"),
                        rig_set(rig, ROWS_DELETE, "t", "k", "", "a ")));
    assert_rows(rig, "t", "007,40;7,5;A,20;a,1");
}

static void any_identifier_works(Rig *rig)
{
    rig_seed(rig,
             "\"order\"(\"a\"\"b\" int pk, \"Mixed\" text unique, \"x`--%s?\" text, t int, s int)",
             "1,a,b,1,1;2,c,d,2,2");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "order", "a\"b", "x`--%s?,s", "1,e,3;2,f,4"),
                        rig_set(rig, ROWS_DELETE, "order", "Mixed", "", "c")));
    assert_rows(rig, "order", "1,a,e,1,3");
}

typedef struct {
    const char *type;
    Slice values[4];
} Sample;

#define V(text)                \
    {                          \
        text, sizeof(text) - 1 \
    }

static const Sample samples[] = {
    {"bigint", {V("9007199254740993"), V("-9223372036854775808")}},
    {"numeric", {V("0.00000000000000007"), V("18446744073709551615"), V("1.500"), V("NaN")}},
    {"numeric(10,2)", {V("-0.50"), V("99999999.99")}},
    {"double", {V("0.30000000000000004"), V("1e+21"), V("2.2250738585072014e-308")}},
    {"real", {V("0.1"), V("3.4028235e+38")}},
    {"boolean", {V("t"), V("f")}},
    {"text", {V(""), V("'\"\\\t\r\n\\N é😀"), V("NULL"), V("\\.")}},
    {"char(5)", {V("ab   ")}},
    {"bytea", {V(""), V("\0\xff\\\n'")}},
    {"date", {V("2024-02-29"), V("9999-12-31")}},
    {"time", {V("12:34:56.5"), V("24:00:00")}},
    {"timetz", {V("12:34:56.5+05:30")}},
    {"timestamp", {V("2024-01-02 03:04:05.12")}},
    {"timestamptz", {V("2024-11-03 05:30:00+00"), V("2024-11-03 06:30:00.000001+00")}},
    {"interval", {V("-1 days +01:00:00"), V("1 year 2 mons")}},
    {"uuid", {V("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")}},
    {"json", {V("{\"b\": 1,  \"a\":1.0}"), V("null")}},
    {"jsonb", {V("{\"a\": 1.0, \"bb\": [\"é\"]}")}},
    {"enum mood('ok', 'so, so')", {V("so, so"), V("ok")}},
    {"inet", {V("10.0.0.1"), V("10.0.0.1/24")}},
    {"varbit", {V("00101"), V("")}},
    {"bit(5)", {V("00101")}},
    {"text[]", {V("{\"a,b\",NULL,\"NULL\",\"\"}"), V("{{a},{b}}"), V("{}")}},
    {"int4range", {V("[1,6)")}},
};

enum { SAMPLE_ROWS = ARRAY_LEN(samples[0].values), SAMPLE_COLUMNS = ARRAY_LEN(samples) + 1 };

static Cell sample_cell(size_t row, size_t column)
{
    Slice value = samples[column - 1].values[row % SAMPLE_ROWS];

    return value.data ? (Cell){value.data, (uint32_t)value.size, CELL_SET}
                      : (Cell){"", 0, CELL_NULL};
}

typedef struct {
    size_t shift, rows;
} Reading;

static bool expect_samples(void *context, const Cell *row, Error *err)
{
    Reading *reading = context;

    reading->rows++;
    for (size_t i = 1; i < SAMPLE_COLUMNS; i++)
        if (!cell_equal(row[i], sample_cell(strtoul(row[0].data, NULL, 10) + reading->shift, i)))
            return FAIL(err, ERROR_DIVERGED, NULL, "%s in row %s came back as %s",
                        samples[i - 1].type, row[0].data, row[i].data);
    return true;
}

static RowSet sample_rows(Rig *rig, RowOp op, int count, size_t shift)
{
    RowSet ids = rig_set(rig, ROWS_DELETE, "t", "id", "", rig_series("#", 1, count));
    RowSet set = rig_inserts(rig, "t", "");
    RowChange *changes = arena_alloc(&rig->arena, count, sizeof *changes);

    for (int r = 0; r < count; r++) {
        Cell *row = arena_copy(&rig->arena, ids.changes[r].before, SAMPLE_COLUMNS, sizeof *row);

        for (size_t i = 1; i < SAMPLE_COLUMNS; i++)
            row[i] = sample_cell(r + 1 + shift, i);
        changes[r] = (RowChange){row, row};
    }
    ColumnList all = set.set, but_id = {all.places + 1, all.count - 1};
    set = (RowSet){.table = set.table, .op = op, .changes = changes, .count = count};
    if (op == ROWS_INSERT) {
        set.set = all;
    } else if (op == ROWS_UPDATE) {
        set.match = ids.match;
        set.set = but_id;
        set.by_key = true;
    } else {
        set.match = all;
    }
    return set;
}

static void values_come_back_unchanged_by_every_route(Rig *rig)
{
    const char *spec = "t(id int unique";

    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        spec = env_text("%s, c%zu %s", spec, i, samples[i].type);
    rig_seed(rig, env_text("%s)", spec), "");
    for (int count = 1; count < 700; count *= 5) {
        for (size_t shift = 0; shift < 2; shift++) {
            RowSet set = sample_rows(rig, shift ? ROWS_UPDATE : ROWS_INSERT, count, shift);
            Reading reading = {.shift = shift};

            rig_apply(rig, &set, 1);
            MUST(rig, read, set.table, (ColumnList){0}, NULL, 0, expect_samples, &reading);
            assert_int_equal(reading.rows, count);
        }
        rig_apply(rig, SETS(sample_rows(rig, ROWS_DELETE, count, 1)));
    }
}

static void odd_values_are_exact_or_refused(Rig *rig)
{
    static const char *const rows[] = {"1,NaN,NULL", "2,-Infinity,NULL", "3,-0,NULL",
                                       "4,NULL,0044-03-15 BC", "5,NULL,12345-01-02"};

    rig_seed(rig, "t(id int pk, f double, d date)", "");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        RowSet set = rig_inserts(rig, "t", rows[i]);
        Fault fault;

        rig_begin(rig);
        if (TRY(rig, write, &set, 1, &fault))
            assert_rows(rig, "t", rows[i]);
        else
            assert_true(rig->err.kind == ERROR_REFUSED && rig->database->kind == DATABASE_MYSQL);
        rig->target->ops->rollback(rig->target);
    }
}

static void a_mysql_source_keeps_its_values(Rig *rig)
{
    static const char row[] = "18446744073709551615,255,-838:59:59,ab,r,b c,2024-01-02 03:04:05";
    const Schema *schema = rig_schema_from(
        rig,
        rig_schema_json("t(id bigint unsigned pk auto, n tinyint unsigned, idle time, c char(5),"
                        " perms set('r', 'w'), e enum('a', 'b c'), seen datetime, index k(n));"
                        "u(id int pk, n int, index k(n))",
                        DIALECT_MYSQL),
        DIALECT_MYSQL);

    rig_seed_schema(rig, schema, row);
    assert_rows(rig, "t", row);
    RowSet both = rig_set(rig, ROWS_UPDATE, "t", "id", "perms", "18446744073709551615,r");
    ((Cell *)both.changes[0].after)[both.set.places[0]] = (Cell){"r,w", 3, CELL_SET};
    rig_apply(rig, &both, 1);
    assert_contains(rig_read(rig, rig->target, "t"), ",ab,r,w,b c,");
    rig_apply(rig,
              SETS(rig_inserts(rig, "t", "1,0,00:00:00.5,,,a,NULL;2,0,NULL,NULL,w,NULL,NULL")));
    assert_contains(rig_read(rig, rig->target, "t"), "1,0,00:00:00.5,,,a,NULL;");
}

static void generated_columns_are_computed_and_counters_keep_source_ids(Rig *rig)
{
    rig_seed(rig, "t(id int pk auto, n int, twice int generated (n * 2))", "7,1");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "0,2"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "id,n", "7,9,5")));
    assert_rows(rig, "t", "0,2;9,5");
    assert_sql(rig, "SELECT twice FROM t ORDER BY id", "4\n10");
}

static void one_statement_swaps_values_under_a_deferrable_unique(Rig *rig)
{
    rig_seed(rig, "t(id int pk, u int unique deferrable)", "1,1;2,2");
    rig_apply(rig, SETS(rig_set(rig, ROWS_UPDATE, "t", "id", "u", "1,2"),
                        rig_set(rig, ROWS_UPDATE, "t", "id", "u", "2,1")));
    assert_rows(rig, "t", "1,2;2,1");
}

static void foreign_keys_never_act_on_replay_even_after_finish(Rig *rig)
{
    rig_seed(
        rig,
        "child(id int pk, parent int references parent(id) on delete cascade); parent(id int pk)",
        "1,1;2,2|1;2");
    for (int id = 1; id <= 2; id++) {
        rig_apply(rig, SETS(rig_set(rig, ROWS_DELETE, "parent", "id", "", env_text("%d", id)),
                            rig_set(rig, ROWS_DELETE, "child", "id", "", env_text("%d", id)),
                            rig_inserts(rig, "child", env_text("1%d,1%d", id, id)),
                            rig_inserts(rig, "parent", env_text("1%d", id))));
        rig_finish(rig, 0);
        if (rig->database->kind == DATABASE_SQLITE)
            database_sql(rig->database, "PRAGMA foreign_keys = ON");
        assert_non_null(database_refusal(rig->database, "INSERT INTO child VALUES (9, 9)"));
    }
    assert_rows(rig, "child", "11,11;12,12");
}

static bool count_row(void *context, const Cell *row, Error *err)
{
    (void)row;
    return ++*(int *)context < 3 || FAIL(err, ERROR_FAILED, NULL, "enough");
}

static void read_takes_a_match_a_limit_and_a_visitor_that_fails(Rig *rig)
{
    rig_seed(rig, keyed, "1,a;2,a;3,b;4,c");
    RowSet like = rig_set(rig, ROWS_DELETE, "t", "v", "", "a");
    for (size_t limit = 0; limit < 2; limit++) {
        int count = 0;

        MUST(rig, read, like.table, like.match, like.changes[0].before, limit, count_row, &count);
        assert_int_equal(count, limit ? 1 : 2);
    }
    assert_fails(rig, TRY(rig, read, like.table, (ColumnList){0}, NULL, 0, count_row, &(int){0}),
                 ERROR_FAILED);
    assert_rows(rig, "t", "1,a;2,a;3,b;4,c");
}

static void a_record_names_a_table_or_column_the_target_lacks(Rig *rig)
{
    rig_seed(rig, keyed, "");
    rig->schema = rig_schema(rig, "t(id int pk, v text, extra int); stranger(id int pk)");
    RowSet sets[] = {rig_inserts(rig, "t", "1,a,1"), rig_inserts(rig, "stranger", "1")};
    for (size_t i = 0; i < ARRAY_LEN(sets); i++) {
        rig_begin(rig);
        assert_fails(rig, TRY(rig, write, &sets[i], 1, &(Fault){0}), ERROR_REFUSED);
        assert_contains(rig->err.message, i ? "stranger" : "extra");
        rig->target->ops->rollback(rig->target);
    }
}

static void a_stop_request_ends_a_write(Rig *rig)
{
    rig_seed(rig, keyed, "");
    RowSet set = rig_inserts(rig, "t", rig_series("#,a", 1, 50000));
    rig_begin(rig);
    stop_request();
    assert_fails(rig, TRY(rig, write, &set, 1, &(Fault){0}), ERROR_STOPPED);
    rig->target->ops->rollback(rig->target);
    stop_reset();
    assert_string_equal(rig_read(rig, rig->other, "t"), "");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(the_cursor_moves_only_by_compare_and_set),
        RIG_TEST(one_follower_holds_the_lock_until_it_disconnects),
        RIG_TEST(another_connection_has_its_own_snapshot_and_no_lock),
        RIG_TEST(rows_and_cursor_commit_together),
        RIG_TEST(a_snapshot_outlasts_a_truncate),
        RIG_TEST(the_savepoint_moves),
        RIG_TEST(every_operation_works_at_every_size),
        RIG_TEST(a_fault_names_its_set_and_undoes_the_call),
        RIG_TEST(many_one_row_sets_apply_in_order),
        RIG_TEST(an_update_with_nothing_to_set_must_still_find_its_row),
        RIG_TEST(each_keyless_change_takes_one_equal_row),
        RIG_TEST(keyless_rows_match_by_exact_value),
        RIG_TEST(keys_that_differ_in_case_or_spaces_stay_apart),
        RIG_TEST(any_identifier_works),
        RIG_TEST(values_come_back_unchanged_by_every_route),
        RIG_TEST(odd_values_are_exact_or_refused),
        RIG_TEST(a_mysql_source_keeps_its_values),
        RIG_TEST(generated_columns_are_computed_and_counters_keep_source_ids),
        RIG_TEST(one_statement_swaps_values_under_a_deferrable_unique),
        RIG_TEST(foreign_keys_never_act_on_replay_even_after_finish),
        RIG_TEST(read_takes_a_match_a_limit_and_a_visitor_that_fails),
        RIG_TEST(a_record_names_a_table_or_column_the_target_lacks),
        RIG_TEST(a_stop_request_ends_a_write),
    };

    return rig_run(tests, ARRAY_LEN(tests), RIG_EVERY_KIND);
}
