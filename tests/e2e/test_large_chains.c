/* The real chains that take seconds each. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static void equal(const Scenario *s, const char *standby)
{
    tailrace(0, "follow --once %s %s", sample_copy(env_text("%s/store", s->subject)), standby);
    sample_assert_final(s->subject, standby);
}

static void fragment_is_never_committed(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("interrupted/store-stopped");

    tailrace(0, "follow --once %s %s", store, standby);
    assert_string_equal(standby_sql(standby, "SELECT n FROM events ORDER BY n"), "-1\n0");
    sample_replace(store, "interrupted/store");
    tailrace(0, "follow --once %s %s", store, standby);
    sample_assert_final(s->subject, standby);
}

static const Scenario scenarios[] = {
    {"pgbench is equal", ON_ALL, equal, .subject = "pgbench"},
    {"week is equal", ON_ALL, equal, .subject = "week"},
    {"interrupted is equal", ON_ALL, equal, .subject = "interrupted"},
    {"interrupted shows no fragment", ON_ALL, fragment_is_never_committed,
     .subject = "interrupted"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
