#include "tests/support/seeds.h"

#include "base/log.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define SERVER_SEEDS 4

typedef struct {
    const char *name;
    DatabaseKind kind;
    uint64_t count;
    SeededTest *test;
} Run;

static void run_one(void **state)
{
    const Run *run = *state;

    run->test(run->kind, env_number("TEST_SEED", 1), env_number("TEST_SEEDS", run->count));
}

int seeds_run(SeededTest *test, uint64_t sqlite_seeds)
{
    const Run runs[] = {
        {"sqlite", DATABASE_SQLITE, sqlite_seeds, test},
        {"postgres", DATABASE_POSTGRES, SERVER_SEEDS, test},
        {"postgres-owner", DATABASE_POSTGRES_OWNER, SERVER_SEEDS, test},
        {"mysql", DATABASE_MYSQL, SERVER_SEEDS, test},
    };
    struct CMUnitTest tests[ARRAY_LEN(runs)];

    log_configure(env_number("TEST_TRACE", 0) ? LOG_INFO : LOG_SILENT, false);
    cmocka_set_test_filter(getenv("TEST_FILTER"));
    TABLE_TESTS(tests, runs, run_one);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
