#include "tests/e2e/standby.h"

#include <strings.h>

#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const Scenario *scenario;
    StandbyKind kind;
} Run;

static Database **databases;
static size_t database_count;

static DatabaseKind database_kind(StandbyKind kind)
{
    return (DatabaseKind)(ffs((int)kind) - 1);
}

const char *standby_new(StandbyKind kind)
{
    Database *database = database_new(database_kind(kind));

    ARRAY_PUSH(databases, database_count, database);
    return database->url;
}

Database *standby_database(const char *standby)
{
    for (size_t i = 0; i < database_count; i++)
        if (text_equal(databases[i]->url, standby))
            return databases[i];
    stop_test("%s is not from standby_new", standby);
}

StandbyKind standby_kind(const char *standby)
{
    return (StandbyKind)(1 << standby_database(standby)->kind);
}

const char *standby_sql(const char *standby, const char *sql)
{
    return database_sql(standby_database(standby), "%s", sql);
}

const char *standby_table_names(const char *standby)
{
    switch (standby_kind(standby)) {
    case ON_SQLITE:
        return standby_sql(standby, "SELECT coalesce(group_concat(name), '') FROM (SELECT name"
                                    " FROM sqlite_master WHERE type = 'table' ORDER BY name)");
    case ON_MARIADB:
        return standby_sql(standby,
                           "SELECT coalesce(group_concat(table_name ORDER BY table_name), '')"
                           " FROM information_schema.tables WHERE table_schema = database()");
    default:
        return standby_sql(standby,
                           "SELECT coalesce(string_agg(tablename, ',' ORDER BY tablename), '')"
                           " FROM pg_tables WHERE schemaname !~ '^(pg_|information_schema)'");
    }
}

static void run_on_standby(void **state)
{
    const Run *run = *state;

    run->scenario->run(run->scenario, standby_new(run->kind));
}

static int drop_standbys(void **state)
{
    (void)state;
    while (database_count)
        database_drop(databases[--database_count]);
    free(databases);
    databases = NULL;
    return 0;
}

int scenarios_run(const Scenario *scenarios, size_t count)
{
    struct CMUnitTest *tests = mem_alloc(count * DATABASE_KIND_COUNT, sizeof *tests);
    Run *runs = mem_alloc(count * DATABASE_KIND_COUNT, sizeof *runs);
    size_t total = 0;

    for (const Scenario *scenario = scenarios; scenario < scenarios + count; scenario++) {
        for (StandbyKind kind = 1; kind < ON_ALL; kind <<= 1) {
            if (!(scenario->kinds & kind))
                continue;
            runs[total] = (Run){scenario, kind};
            tests[total] = (struct CMUnitTest){
                .name = env_text("%s: %s", database_kind_name(database_kind(kind)), scenario->name),
                .test_func = run_on_standby,
                .teardown_func = drop_standbys,
                .initial_state = &runs[total]};
            total++;
        }
    }
    cmocka_set_test_filter(getenv("TEST_FILTER"));
    int failures = _cmocka_run_group_tests("scenarios", tests, total, NULL, NULL);
    free(tests);
    free(runs);
    return failures != 0;
}
