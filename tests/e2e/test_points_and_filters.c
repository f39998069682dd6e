/* --until inside a schema change, and filters that change, on real chains. */
#include "base/mem.h"
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define BEFORE_DDL "cases/until-before-ddl/store"

static void assert_rejects(const char *standby, const char *values)
{
    assert_non_null(
        database_refusal(standby_database(standby),
                         env_text("INSERT INTO users (id, email, plan, age) VALUES (%s)", values)));
}

static void assert_old_rules(const char *standby)
{
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM users"), "2");
    assert_rejects(standby, "3, 'b@x', 'pro', 1");
    assert_rejects(standby, "3, 'c@x', 'pro', -1");
    assert_rejects(standby, "3, 'c@x', NULL, 1");
    standby_sql(standby, "INSERT INTO users (id, email) VALUES (3, 'c@x')");
    assert_string_equal(standby_sql(standby, "SELECT plan FROM users WHERE id = 3"), "free");
}

static void restore_before_ddl(const Scenario *s, const char *standby)
{
    (void)s;
    for (int i = 0; i < 2; i++)
        tailrace(0, "restore '%s' %s --until 0/19266B8", env_chain(BEFORE_DDL), standby);
    assert_old_rules(standby);
}

static void promote_before_ddl(const Scenario *s, const char *standby)
{
    (void)s;
    tailrace(0, "follow '%s' %s --once --until 0/19266B8", env_chain(BEFORE_DDL), standby);
    tailrace(0, "promote %s", standby);
    assert_old_rules(standby);
}

static void rules_that_rows_break_are_named(const Scenario *s, const char *standby)
{
    (void)s;
    tailrace(0, "follow '%s' %s --once --until 0/19266B8", env_chain(BEFORE_DDL), standby);
    /* As a row from after the DDL would be. */
    standby_sql(standby, "INSERT INTO users (id, email, age) VALUES (7, 'g@x', 1)");
    assert_contains(tailrace(0, "promote %s", standby), "lacks NOT NULL on plan");
    assert_rejects(standby, "3, 'b@x', 'pro', 1");
    assert_rejects(standby, "3, 'c@x', 'pro', -1");
}

static void replay_goes_on_after_such_a_restore(const Scenario *s, const char *standby)
{
    (void)s;
    tailrace(0, "restore '%s' %s --until 0/19266B8", env_chain(BEFORE_DDL), standby);
    tailrace(0, "follow '%s' %s --once", env_chain(BEFORE_DDL), standby);
    sample_assert_final("cases/until-before-ddl", standby);
}

static void reseed_drops_no_table(const Scenario *s, const char *standby)
{
    const char *store = env_chain("shop/store");

    (void)s;
    tailrace(0, "follow --once '%s' %s", store, standby);
    const char *tables = standby_table_names(standby);
    assert_contains(
        tailrace(0, "follow --once '%s' %s --reseed --yes --table orders", store, standby),
        "customers is no longer followed");
    assert_string_equal(standby_table_names(standby), tables);
    sample_assert_final("shop", standby);
}

static void exclusions_add_up_in_a_reseed(const Scenario *s, const char *standby)
{
    const char *store = env_chain("shop/store");

    (void)s;
    tailrace(0, "follow --once '%s' %s --exclude-table order_lines", store, standby);
    tailrace(0, "follow --once '%s' %s --reseed --yes --exclude-table orders", store, standby);
    assert_null(strstr(standby_table_names(standby), "order_lines"));
    assert_string_equal(tailrace_json(0, ".tables", "status '%s' %s", store, standby), "2");

    tailrace(0, "follow --once '%s' %s --reseed --yes --table '*'", store, standby);
    sample_assert_final("shop", standby);
}

static void rows_passed_over_are_not_forgotten(const Scenario *s, const char *standby)
{
    const char *store = env_chain("migrations/store");

    (void)s;
    tailrace(0, "follow --once '%s' %s --table people --until 4c1a20dd", store, standby);
    standby_sql(standby, "CREATE TABLE pets (id integer PRIMARY KEY, owner integer, name text)");
    tailrace(0, "check '%s' %s --table people,pets", store, standby);
    assert_contains(tailrace(0, "follow --once '%s' %s --table people,pets", store, standby),
                    "added table public.pets, with 1 row");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM pets"), "2");
}

static void severed_transaction_is_a_gap(const Scenario *s, const char *standby)
{
    const char *output =
        tailrace(3, "follow --once '%s' %s", env_chain("cases/my-severed/store"), standby);
    const char *hint = strstr(output, "--accept-gap ");

    (void)s;
    assert_contains(output, "possible gap");
    assert_non_null(hint);
    tailrace(0, "follow --once '%s' %s %.29s", env_chain("cases/my-severed/store"), standby, hint);
}

static const Scenario scenarios[] = {
    {"restore --until before DDL has the old rules", ON_ALL, .run = restore_before_ddl},
    {"promote before DDL has the old rules", ON_ALL, .run = promote_before_ddl},
    {"rules that the rows break are named", ON_ALL, .run = rules_that_rows_break_are_named},
    {"replay goes on after such a restore", ON_ALL, .run = replay_goes_on_after_such_a_restore},
    {"a reseed with a filter drops no table", ON_ALL, .run = reseed_drops_no_table},
    {"exclusions add up in a reseed", ON_ALL, .run = exclusions_add_up_in_a_reseed},
    {"rows that a filter passed over are not forgotten", ON_ALL,
     .run = rows_passed_over_are_not_forgotten},
    {"a severed transaction is a possible gap", ON_SQLITE, .run = severed_transaction_is_a_gap},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
