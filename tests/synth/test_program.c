/* tailrace-synth, and the scripts that are built on it. */
#include "tests/support/databases.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define SMALL "--rows 120 --changes 200 --links 3 --tables 3"

/* Fails the test, with the output, unless the command exits so. Returns the output. */
static const char *run(int status, const char *command)
{
    Buffer output = {0};
    int got = env_shell(&output, "PATH='%s':$PATH; %s", env_need("TEST_BUILD_DIR"), command);
    const char *text = env_text("%s", buffer_text(&output));

    buffer_free(&output);
    if (got != status)
        stop_test("%s: exit %d\n%s", command, got, text);
    return text;
}

static const char *write_chain(const char *flags)
{
    const char *dir = env_temp_dir();

    run(0, env_text("tailrace-synth write %s %s", dir, flags));
    return dir;
}

typedef struct {
    const char *name;
    const char *flags;
} Case;

static const Case workloads[] = {
    {"bank", "--workload bank " SMALL},
    {"hot", "--workload hot " SMALL},
    {"distinct", "--workload distinct " SMALL},
    {"uuid", "--workload uuid --codec gzip " SMALL},
    {"wide", "--workload wide --codec none " SMALL},
    {"keyless", "--workload keyless " SMALL},
    {"huge-transaction", "--workload huge-transaction --chunk-lines 7 " SMALL},
    {"random", "--workload random --seed 2"},
};

/* PostgreSQL, run on the workload's SQL, judges the model; the model then judges a follower. */
static void chain_and_sql_give_the_expected_tables(void **state)
{
    const Case *c = *state;
    Database *source = database_new(DATABASE_POSTGRES);
    const char *dir = write_chain(env_text("--sql %s", c->flags));

    run(0, env_text("cd %s && PGOPTIONS='-c synchronous_commit=off' psql -Xq -v ON_ERROR_STOP=1 "
                    "'%s' -f schema.sql -f seed.sql -f changes.sql",
                    dir, source->url));
    database_assert_expected(source, dir, NULL);
    run(0,
        env_text("cd %s && tailrace follow store t.db --once && tailrace-synth check . t.db", dir));
    database_drop(source);
}

static void check_and_watch_find_a_wrong_row(void **state)
{
    Database *target = database_new(DATABASE_SQLITE);
    const char *dir = write_chain(SMALL);

    (void)state;
    run(0, env_text("tailrace follow %s/store %s --once", dir, target->url));
    database_sql(target, "UPDATE accounts SET balance = balance + 1 WHERE id = 7");
    assert_contains(run(4, env_text("tailrace-synth check %s %s", dir, target->url)),
                    "public.accounts differs");
    assert_contains(run(4, env_text("timeout 60 tailrace-synth watch %s " SMALL, target->url)),
                    "a state that the source never had");
}

static void bad_input_is_named(void **state)
{
    const char *dir = write_chain(SMALL);

    (void)state;
    assert_contains(run(2, env_text("tailrace-synth write %s", dir)), "exists already");
    assert_contains(run(2, env_text("tailrace-synth write %s --rows x", dir)), "takes a number");
    assert_contains(run(2, env_text("tailrace-synth write %s --seed 99999999999999999999", dir)),
                    "takes a number");
    assert_contains(run(2, env_text("tailrace-synth write %s --workload x", dir)), "no workload");
    assert_contains(run(2, env_text("tailrace-synth check %s/x t.db", dir)), "expected.json");
}

static void the_demo_ends_equal(void **state)
{
    (void)state;
    const char *output = run(0, "tools/demo 2");

    assert_contains(output, "tick: ");
    assert_contains(output, "5000 transfers; balances sum to 10000000");
    assert_contains(output, "healing from full");
    assert_contains(output, "10000 accounts have the tier basic");
    assert_contains(output, "equal to the source");
}

static void scripts_give_help_and_refuse_what_they_do_not_know(void **state)
{
    static const char *const scripts[] = {"bench",         "demo",      "fleet-test", "fuzz",
                                          "install-check", "kill-test", "lint",       "live-check",
                                          "package",       "test"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(scripts); i++) {
        const char *help = run(0, env_text("tools/%s --help", scripts[i]));
        assert_contains(help, env_text("tools/%s", scripts[i]));
        assert_null(strstr(help, "shellcheck source"));
    }
    assert_contains(run(1, "tools/package --nonsense"), "unknown argument");
    assert_contains(run(1, "tools/install-check --nonsense"), "unknown argument");
    assert_contains(run(1, "tools/fuzz --seconds 0"), "takes a number");
}

typedef struct {
    const char *name;
    const char *variable; /* that names its server, or NULL */
} KillTarget;

static const KillTarget kill_targets[] = {
    {"sqlite", NULL},
    {"postgres", "TEST_POSTGRES_URL"},
    {"mariadb", "TEST_MYSQL_URL"},
};

static void kills_leave_no_wrong_row(void **state)
{
    const KillTarget *c = *state;

    if (c->variable)
        env_need(c->variable);
    assert_contains(run(0, env_text("tools/kill-test --kills 5 %s", c->name)), "no wrong row");
}

int main(void)
{
    struct CMUnitTest tests[4 + ARRAY_LEN(workloads) + ARRAY_LEN(kill_targets)] = {
        cmocka_unit_test(check_and_watch_find_a_wrong_row),
        cmocka_unit_test(bad_input_is_named),
        cmocka_unit_test(scripts_give_help_and_refuse_what_they_do_not_know),
        cmocka_unit_test(the_demo_ends_equal),
    };

    TABLE_TESTS(tests + 4, workloads, chain_and_sql_give_the_expected_tables);
    TABLE_TESTS(tests + 4 + ARRAY_LEN(workloads), kill_targets, kills_leave_no_wrong_row);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
