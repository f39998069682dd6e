/* Translated expressions and formulas, against the databases whose expressions they are. */
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "replay/target/expr/decimal.h"
#include "replay/target/expr/formula.h"
#include "replay/target/expr/translate.h"
#include "tests/replay/target/rig.h"

typedef struct {
    const char *name;
    Dialect source;
    const char *columns; /* of t, after its id; expressions are as the source prints them */
    const char *rows;    /* the source takes these */
    const char *bad;     /* rows that break a check, and that the target must refuse too */
    bool not_in_mysql;   /* the rows hold a value that MySQL has not */
} Case;

#define PG DIALECT_POSTGRES
#define MY DIALECT_MYSQL

static const Case generated[] = {
    {"a product of decimals keeps every digit", PG,
     "w numeric, h numeric, g numeric generated ((w * h))",
     "1,0.1,0.20;2,12345678901234567890.123,-98765432109876543210.5;3,NULL,1;4,NaN,0;5,-Infinity,"
     "2"},
    {"a quotient has PostgreSQL's scale", PG, "cm numeric, g numeric generated ((cm / 2.54))",
     "1,180;2,0.0001;3,0;4,99999999.5;5,-2.54"},
    {"a result is rounded to its column", PG,
     "p numeric(10,2), q int, g numeric(12,1) generated (((p * (q)::numeric) * 1.5))",
     "1,0.10,1;2,-0.10,1;3,19.99,3;4,-0.01,1"},
    {"integers divide toward zero", PG, "a int, b int, g int generated (((a / b) + (a % b)))",
     "1,7,2;2,-7,2;3,7,-2;4,NULL,1"},
    {"a decimal is rounded to an integer", PG,
     "a numeric(5,2), g int generated ((a * (2)::numeric))", "1,0.25;2,-0.25;3,0.74"},
    {"a counter may be read", PG, "n bigint auto, g bigint generated ((n * 2))", "1,21"},
    {"doubles", PG, "a double, r real, g double generated (((a * (0.1)::double precision) + r))",
     "1,3,0.1;2,1e+300,NULL;3,0.30000000000000004,1"},
    {"reals and their specials", PG, "a real, b real, g real generated ((a * b))",
     "1,0.1,0.3;2,Infinity,0;3,-0,1", .not_in_mysql = true},
    {"text is joined, and padding dropped", PG,
     "a varchar(9), c char(4), n int, g text generated (((((a)::text || '-'::text) || (c)::text) "
     "|| (n)::text))",
     "1,é😀 ,x   ,7;2,NULL,y   ,1"},
    {"a constant outside the basic plane", PG, "s text, g text generated ((s || '😀é'::text))",
     "1,a"},
    {"choices", PG,
     "n int, s text, g text generated (CASE WHEN (n > 0) THEN upper(s) WHEN (s = ANY "
     "(ARRAY['a'::text, 'b'::text])) THEN 'ab'::text ELSE COALESCE(NULLIF(s, ''::text), "
     "'none'::text) END)",
     "1,1,x日;2,0,b;3,0,B;4,NULL,;5,NULL,NULL"},
    {"parts of text", PG,
     "s text, g varchar(20) generated ((\"left\"(btrim(s), 2) || (length(SUBSTRING(s FROM "
     "2)))::text))",
     "1, é😀z ;2,"},
    {"truths", PG, "p numeric(6,2), f boolean, g boolean generated (((p > 1.5) AND (NOT f)))",
     "1,1.50,f;2,1.51,f;3,2.00,NULL;4,NULL,t"},
    {"JSON fields", PG, "j jsonb, g int generated ((((j -> 'a'::text) ->> 'n'::text))::integer)",
     "1,{\"a\": {\"n\": 5}};2,{\"a\": {\"n\": \"-6\"}};3,{\"a\": {\"n\": null}};4,[]"},
    {"the year of a date", PG, "d date, g int generated (EXTRACT(year FROM d))", "1,2024-02-29"},
    {"MySQL's arithmetic", MY, "a int, b int, g bigint generated (a * b + a DIV 2 - a MOD 3)",
     "1,2000000000,2000000000;2,-7,1"},
    {"MySQL's quotient", MY, "a numeric(10,2), g numeric(10,2) generated (a / 200)",
     "1,10.00;2,0.99;3,-1.00;4,1.00"},
    {"MySQL's text", MY,
     "a varchar(9), n numeric(4,2), g varchar(40) generated (concat_ws(': ',a,if(n > "
     "1,concat(n,'!'),NULL)))",
     "1,é,1.50;2,NULL,2.00;3,x,0.00;4,NULL,NULL"},
};

static const Case checks[] = {
    {"a bound on a decimal", PG, "p numeric(10,2) check ((p >= (0)::numeric))",
     "1,0.00;2,NULL;3,99999999.99", "9,-0.01"},
    {"NaN is above everything", PG, "p numeric(10,2) check ((p > (0)::numeric))", "1,NaN", "9,0.00",
     .not_in_mysql = true},
    {"decimals that a double cannot tell apart", PG, "a numeric, b numeric, check ((a < b))",
     "1,1.00000000000000000001,1.00000000000000000002;2,9,10;3,1,Infinity;4,Infinity,NaN",
     "9,10,9;9,1.0,1.000000000000000000000"},
    {"a list of labels", PG,
     "s varchar(9) check (((s)::text = ANY ((ARRAY['a'::character varying, 'it''s'::character "
     "varying])::text[])))",
     "1,a;2,it's", "9,A;9,a "},
    {"padding does not count", PG, "c char(4) check (((c <> 'no'::bpchar) AND (length(c) > 1)))",
     "1,ab  ", "9,no  ;9,a   "},
    {"case outside ASCII", PG, "s text check ((s = lower(s)))", "1,abc;2,é", "9,Abc"},
    {"dates in order", PG, "a date, b date, check ((a < b))", "1,2024-01-01,2024-01-02",
     "9,2024-01-02,2024-01-02"},
    {"dates whose text is out of order", PG, "a date, b date, check ((a < b))",
     "1,0044-03-15 BC,0001-01-01;2,9999-01-01,12345-01-01", "", .not_in_mysql = true},
    {"one of two", PG, "a int, b text, check (((a IS NULL) <> (b IS NULL)))", "1,1,NULL;2,NULL,x",
     "9,1,x"},
    {"a real is not the double of its digits", PG, "r real check ((r > (0.1)::double precision))",
     "1,0.1", "9,0.09"},
    {"what is not known refuses nothing", PG, "s text check ((s ~ '^a'::text))", "1,ab", ""},
    {"MySQL's ranges and lists", MY,
     "a int check (a between 1 and 5 and a not in (2,3)), s varchar(9) check (s <> '')",
     "1,1,x;2,5,é", "9,2,x;9,6,x;9,1,"},
};

enum { IN_SQLITE, IN_POSTGRES, IN_MYSQL };

static const DatabaseKind kinds[] = {
    [IN_SQLITE] = DATABASE_SQLITE, [IN_POSTGRES] = DATABASE_POSTGRES, [IN_MYSQL] = DATABASE_MYSQL};
static Rig rigs[ARRAY_LEN(kinds)];

/* The databases are shared, since making one takes longer than a case. */
static Rig *seeded(size_t kind, const Case *c, const char *rows)
{
    Rig *rig = &rigs[kind];

    if (!rig->database) {
        rig->database = database_new(kinds[kind]);
        rig->target = database_target(rig->database);
    }
    rig->target->ops->rollback(rig->target);
    rig->generation = rig_read_cursor(rig, rig->target).generation;
    json_t *json = rig_schema_json(env_text("t(id int pk, %s)", c->columns), c->source);
    rig_seed_schema(rig, rig_schema_from(rig, json, c->source), rows);
    return rig;
}

/* Reads t as if no column were generated. */
static const char *read_whole(Rig *rig)
{
    const Schema *schema = rig->schema;
    Table table = schema->tables[0];
    Column *columns = arena_copy(&rig->arena, table.columns, table.column_count, sizeof *columns);

    for (size_t i = 0; i < table.column_count; i++)
        columns[i].generated = "";
    table.columns = columns;
    rig->schema = &(Schema){.tables = &table, .table_count = 1};
    const char *rows = rig_read(rig, rig->target, "t");
    rig->schema = schema;
    return rows;
}

static bool is_tried(const Case *c, size_t kind)
{
    return kinds[kind] != DATABASE_MYSQL || !c->not_in_mysql;
}

static void every_target_computes_what_the_source_does(void **state)
{
    const Case *c = *state;
    size_t source = c->source == PG ? IN_POSTGRES : IN_MYSQL;
    const char *expected = read_whole(seeded(source, c, c->rows));

    for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
        if (kind != source && is_tried(c, kind))
            assert_string_equal(read_whole(seeded(kind, c, c->rows)), expected);
}

static void every_target_judges_as_the_source_does(void **state)
{
    const Case *c = *state;

    for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++) {
        if (!is_tried(c, kind))
            continue;
        Rig *rig = seeded(kind, c, "");
        rig_apply(rig, SETS(rig_inserts(rig, "t", c->rows)));
        rig_begin(rig);
        for (char *rest = arena_strdup(&rig->arena, c->bad); rest && *rest;) {
            const char *row = strsep(&rest, ";");
            RowSet insert = rig_inserts(rig, "t", row);

            if (rig_write(rig, &insert, 1).kind != FAULT_CONSTRAINT)
                stop_test("%s took %s", database_kind_name(kinds[kind]), row);
        }
        rig_commit(rig);
    }
}

static const char *random_decimal(Random *random)
{
    Buffer text = {0};

    buffer_puts(&text, random_percent(random, 30) ? "-" : "");
    buffer_printf(&text, "%llu",
                  (unsigned long long)(random_next(random) >> random_below(random, 64)) / 2);
    for (uint64_t i = 0, count = random_below(random, 12); i < count; i++)
        buffer_printf(&text, "%s%d", i ? "" : ".",
                      random_percent(random, 50) ? 0 : (int)random_below(random, 10));
    const char *kept = env_text("%s", text.data);
    buffer_free(&text);
    return kept;
}

static void decimal_arithmetic_agrees_with_postgres(void **state)
{
    uint64_t seed = env_number("TEST_SEED", 1);
    Random random = {seed};
    Database *database =
        seeded(IN_POSTGRES, &(Case){.source = PG, .columns = "v int"}, "")->database;
    Buffer sql = {0}, ours = {0};

    (void)state;
    print_message("seed %llu\n", (unsigned long long)seed);
    for (int i = 0; i < 1000; i++) {
        const char *a = random_decimal(&random), *b = random_decimal(&random);
        char op = "+-*/"[i % 4];
        int scale = (int)random_below(&random, 8) - 2;

        if (!strpbrk(b, "123456789"))
            continue;
        buffer_printf(&sql, "%s('%s'::numeric, '%s'::numeric, '%c', %d)", sql.size ? ", " : "", a,
                      b, op, scale);
        buffer_puts(&ours, ours.size ? "\n" : "");
        require(decimal_arithmetic(op, a, b, -1, &ours));
        buffer_putc(&ours, '|');
        decimal_round(a, scale, &ours);
        buffer_printf(&ours, "|%d", decimal_compare(a, b));
    }
    assert_string_equal(
        buffer_text(&ours),
        database_sql(database,
                     "SELECT CASE op WHEN '+' THEN a + b WHEN '-' THEN a - b WHEN '*' THEN a * b"
                     " ELSE a / b END, round(a, scale), sign(a - b)::int"
                     " FROM (VALUES %s) AS v (a, b, op, scale)",
                     sql.data));
    buffer_free(&sql);
    buffer_free(&ours);
}

static void what_is_not_certain_is_not_translated(void **state)
{
    static const char *const exprs[] = {"",
                                        "(",
                                        "a >",
                                        "a > 1; DROP TABLE t",
                                        "a > 1 -- x",
                                        "a > 1) OR (1 = 1",
                                        "'open",
                                        "a::",
                                        "missing > 1",
                                        "f(a) > 1",
                                        "(s < 'x'::text)",
                                        "(p * p > 1)",
                                        "a IS",
                                        "CASE END",
                                        "a = ANY (",
                                        "((s)::character varying(2) = 'a')",
                                        "(lower(s) IS NULL)",
                                        "EXTRACT(",
                                        "- - -",
                                        "a > 1e3"};
    Rig rig = {0};
    const Table *table = rig_schema(&rig, "t(a int, s text, p numeric)")->tables;
    Buffer out = {0}, deep = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(exprs); i++)
        if (translate_check(table, exprs[i], DIALECT_SQLITE, &out) || out.size)
            stop_test("%s became %s", exprs[i], buffer_text(&out));
    for (int i = 0; i < 20001; i++)
        buffer_puts(&deep, i < 10000 ? "(" : i == 10000 ? "a > 1" : ")");
    assert_false(translate_check(table, deep.data, DIALECT_SQLITE, &out));
    assert_true(translate_check(table, "(p > 1)", DIALECT_SQLITE, &out));
    assert_false(translate_predicate(table, "(p > 1)", DIALECT_SQLITE, &out));
    buffer_free(&out);
    buffer_free(&deep);
    arena_free(&rig.arena);
}

static void a_row_whose_value_depends_on_a_locale_is_refused(void **state)
{
    Rig rig = {0};
    const Table *table = rig_schema(&rig, "t(s text, g text generated (lower(s)))")->tables;
    const Formula *formula = formula_compile(table, &table->columns[1], &rig.arena);
    Cell result;

    (void)state;
    require(formula);
    require_ok(
        formula_evaluate(formula, (Cell[]){{"Aé", 3, CELL_SET}}, &rig.arena, &result, &rig.err),
        rig.err);
    assert_string_equal(result.data, "aé");
    assert_fails(
        &rig,
        formula_evaluate(formula, (Cell[]){{"É", 2, CELL_SET}}, &rig.arena, &result, &rig.err),
        ERROR_REFUSED);
    assert_contains(rig.err.message, "column g");
    arena_free(&rig.arena);
}

int main(void)
{
    enum { TABLES = ARRAY_LEN(generated) + ARRAY_LEN(checks) };
    struct CMUnitTest tests[] = {
        [TABLES] = cmocka_unit_test(decimal_arithmetic_agrees_with_postgres),
        cmocka_unit_test(what_is_not_certain_is_not_translated),
        cmocka_unit_test(a_row_whose_value_depends_on_a_locale_is_refused),
    };

    TABLE_TESTS(tests, generated, every_target_computes_what_the_source_does);
    TABLE_TESTS(tests + ARRAY_LEN(generated), checks, every_target_judges_as_the_source_does);
    log_configure(LOG_ERROR, false);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < ARRAY_LEN(rigs); i++) {
        target_close(rigs[i].target);
        arena_free(&rigs[i].arena);
    }
    return failures;
}
