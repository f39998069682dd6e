/* A real PostgreSQL makes random values, and prints each twice: as a cell must be spelled, and in
 * a form that a chunk or a target may give instead. */
#include <inttypes.h>

#include "base/scan.h"
#include "tests/chain/chunk/types.h"
#include "tests/support/env.h"

#define PICK(n) "floor(random() * " #n ")::int"
#define AROUND(n) "((random() - 0.5) * " #n " * " PICK(2) ")"
#define INTERVALS                                                           \
    "make_interval(0, " AROUND(60) "::int, 0, " AROUND(9) "::int, " AROUND( \
        99) "::int, 0, " AROUND(200) "::numeric(9, 3))"
#define INSTANTS "(timestamptz '2000-01-01' + (random() - 0.3) * interval '7000000 days')"
#define WORDS "substr(E'a \"b\\\\{},\\t\\né😀''NULL\\x01', 1 + " PICK(18) ", " PICK(5) ")"
#define NUMBERS "round(" AROUND(1e9) "::numeric / 1000, " PICK(9) ")"

typedef struct {
    const char *name;
    const Type *type;
    const char *value;    /* SQL; i counts from 1 */
    const char *settings; /* under which the other form is printed */
    const char *other;    /* SQL of v; NULL for to_jsonb, as postgres-trigger writes it */
} Case;

static const Case cases[] = {
    {"doubles", DOUBLE, "(random() - 0.5) * 10::float8 ^ (" PICK(600) " - 300)", "",
     "to_char(v, '9.99999999999999999EEEE')"},
    {"short doubles", DOUBLE, "(" PICK(9999) " || 'e' || " PICK(50) " - 20)::float8", "",
     "v::numeric"},
    {"double powers of two", DOUBLE, "2::float8 ^ (i % 2098 - 1074)", "",
     "to_char(v, '9.99999999999999999EEEE')"},
    {"reals", REAL, "((random() - 0.5) * 10::float8 ^ (" PICK(70) " - 35))::real", "", "v::float8"},
    {"whole reals", REAL, "(random() * 10::float8 ^ " PICK(12) ")::bigint::real", "", "v::float8"},
    {"real powers of two", REAL, "(2::float8 ^ (i % 277 - 149))::real", "", "v::float8"},
    {"numerics", PLAIN(DECIMAL), NUMBERS, "", NULL},
    {"bounded numerics", NUMERIC(20, 9), NUMBERS "::numeric(20, 9)", "", "trim_scale(v)"},
    {"dates", PLAIN(DATE), INSTANTS "::date", "", NULL},
    {"timestamps", PLAIN(DATETIME), INSTANTS "::timestamp", "", NULL},
    {"instants in another zone", PLAIN(TIMESTAMP), INSTANTS, "SET timezone = 'America/St_Johns'",
     NULL},
    {"times with a zone", TIMETZ,
     INSTANTS "::timetz AT TIME ZONE ((" PICK(50) " - 25) * '17m'::interval)", "", NULL},
    {"intervals", PLAIN(INTERVAL), INTERVALS, "", "v"},
    {"sql_standard intervals", PLAIN(INTERVAL), INTERVALS, "SET intervalstyle = sql_standard", "v"},
    {"iso_8601 intervals", PLAIN(INTERVAL), INTERVALS, "SET intervalstyle = iso_8601", "v"},
    {"verbose intervals", PLAIN(INTERVAL), INTERVALS, "SET intervalstyle = postgres_verbose", "v"},
    {"addresses", PLAIN(INET), "'::1'::inet + " PICK(999999), "", "v::text"},
    {"text arrays", ARRAY(PLAIN(TEXT)), "ARRAY[[" WORDS ", NULL], [" WORDS ", " WORDS "]]", "",
     NULL},
    {"bytea arrays", ARRAY(PLAIN(BLOB)), "ARRAY[convert_to(" WORDS ", 'UTF8')]", "", NULL},
    {"timestamp arrays", ARRAY(PLAIN(TIMESTAMP)), "ARRAY[" INSTANTS ", 'infinity']",
     "SET timezone = 'Asia/Kolkata'", "v"},
    {"documents", JSONB,
     "jsonb_build_object(" WORDS ", " NUMBERS ", " WORDS ", jsonb_build_array(" WORDS
     ", null, true, '{}'::jsonb))",
     "", NULL},
};

/* Leaves the two forms of each value in output, with a NUL after each. */
static void ask_postgres(const Case *c, Buffer *output)
{
    const char *url = env_need("TEST_POSTGRES_URL");
    const char *path = env_text("%s/values.sql", env_temp_dir());
    uint64_t seed = env_number("TEST_SEED", 1);

    print_message("TEST_SEED=%" PRIu64 "\n", seed);
    env_write_file(
        path, slice_of(env_text(
                  "SET client_encoding = 'UTF8'; SET seed = 0.%" PRIu64 ";\n"
                  "CREATE TEMP TABLE t AS SELECT %s AS v FROM generate_series(1, 2100) i;\n"
                  "%s; CREATE TEMP TABLE u AS SELECT v, btrim(format('%%s', %s)) AS other FROM t;\n"
                  "SET timezone = 'UTC'; SET intervalstyle = postgres; SELECT * FROM u;\n",
                  seed, c->value, c->settings, c->other ? c->other : "to_jsonb(v)")));
    if (env_shell(output, "psql -XqAtz0 -v ON_ERROR_STOP=1 -f '%s' '%s'", path, url) != 0)
        stop_test("%s", buffer_text(output));
}

static void spells_as_postgres_prints(void **state)
{
    const Case *c = *state;
    Buffer output = {0};
    Arena arena = {0};
    size_t count = 0;
    Error err;
    Cell cell;

    ask_postgres(c, &output);
    for (Slice rest = buffer_slice(&output); rest.size; count++) {
        Slice printed = scan_until(&rest, '\0'), other = scan_until(&rest, '\0');
        if (c->other)
            require_ok(cell_from_text(other, c->type, DIALECT_POSTGRES, &arena, &cell, &err), err);
        else
            require_ok(
                cell_from_json(other.data, c->type, DIALECT_POSTGRES, true, &arena, &cell, &err),
                err);
        assert_string_equal(cell.data, printed.data);
        require_ok(cell_from_text(printed, c->type, DIALECT_POSTGRES, &arena, &cell, &err), err);
        assert_string_equal(cell.data, printed.data);
    }
    assert_int_equal(count, 2100);
    arena_free(&arena);
    buffer_free(&output);
}

int main(void)
{
    return RUN_TABLE(cases, spells_as_postgres_prints);
}
