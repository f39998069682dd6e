/* Real chains that stop at a schema change. verify and check foresee the stop, and each way on that
 * the hint offers works as it is written. */
#include "base/text.h"
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const char *chain;
    size_t state;      /* of expected.json: the first that replay cannot reach unaided */
    const char *table; /* that is in doubt */
    const char *flag;  /* with which the hint leads to the source's rows; or NULL */
    const char *value; /* for the VALUE in that */
} Stop;

static const Stop stops[] = {
    {"lives/add-not-null", 2, "t", "--fill", "basic"},
    {"lives/column-swap", 3, "t", "--rename"},
    {"lives/my-ghost", 3, "t", "--rename"},
    {"lives/my-swap", 3, "t", "--rename"},
    {"lives/retype", 2, "t"},
    {"lives/scratch-table", 2, "work", "--exclude-table"},
    {"lives/swap-in-one-window", 2, "t", "--rename"},
    {"lives/table-rotation", 2, "t", "--rename"},
    {"lives/volatile-default", 2, "t"},
};

static const Stop *stop_of(const Scenario *scenario)
{
    for (size_t i = 0; i < ARRAY_LEN(stops); i++)
        if (text_equal(stops[i].chain, scenario->subject))
            return &stops[i];
    stop_test("no chain %s", scenario->subject);
}

static const char *cut_store(const Stop *stop)
{
    const char *store = sample_copy(env_text("%s/store", stop->chain));

    sample_list_through(store, sample_state_link(stop->chain, stop->state));
    return store;
}

static const char *hint_at_stop(const char *store, const char *standby)
{
    const char *hint = tailrace_json(4, ".error.hint", "follow %s %s --once", store, standby);

    assert_null(strstr(hint, "new full"));
    return hint;
}

static void the_stop_is_foreseen(const Scenario *scenario, const char *standby)
{
    const Stop *stop = stop_of(scenario);
    const char *store = cut_store(stop);
    const char *foreseen = tailrace_json(4, ".stops[0].hint", "verify %s", store);
    const char *last = tailrace_json(4, ".restorable[-1].to", "verify %s", store);

    assert_contains(tailrace(4, "check %s %s", store, standby), "--retain-rotate-at");
    assert_string_equal(hint_at_stop(store, standby), foreseen);
    assert_string_equal(standby_sql(standby, "SELECT link_id FROM tailrace_cursor"), last);
    tailrace(4, "check %s %s", store, standby);

    sample_list_links(store, SIZE_MAX);
    assert_string_equal(
        tailrace_json(0, "[.ok, (.stops | length), (.restorable | length)]", "verify %s", store),
        "[true,1,2]");
    assert_contains(tailrace(0, "check %s %s", store, standby), "heal");
}

static void its_answer_gives_the_source_s_rows(const Scenario *scenario, const char *standby)
{
    const Stop *stop = stop_of(scenario);
    const char *store = cut_store(stop);
    const char *flag = strstr(hint_at_stop(store, standby), stop->flag);

    require(flag);
    size_t size = strlen(stop->flag) + 1;
    size += strcspn(flag + size, " ,");
    size -= flag[size - 1] == '.';
    size -= stop->value ? strlen("VALUE") : 0;
    const char *said = tailrace(0, "follow %s %s --once %.*s%s", store, standby, (int)size, flag,
                                stop->value ? stop->value : "");
    assert_null(strstr(said, "matches nothing"));
    sample_assert_state(stop->chain, stop->state, standby);
    /* The target keeps the answer, so a rebuild comes to the same rows. */
    tailrace(0, "audit %s %s", store, standby);
}

static void accepting_lists_the_table(const Scenario *scenario, const char *standby)
{
    const Stop *stop = stop_of(scenario);
    const char *store = cut_store(stop);

    assert_contains(hint_at_stop(store, standby), "--accept-inferred, which");
    tailrace(0, "follow %s %s --once --accept-inferred", store, standby);
    assert_contains(tailrace_json(0, "[.unproven[].table | sub(\"public.\"; \"\")]", "status %s %s",
                                  store, standby),
                    env_text("\"%s\"", stop->table));
}

static void a_rotation_heals_it(const Scenario *scenario, const char *standby)
{
    const Stop *stop = stop_of(scenario);
    const char *store = cut_store(stop);

    assert_contains(hint_at_stop(store, standby), "--retain-rotate-at-chain-length 1");
    sample_list_links(store, SIZE_MAX);
    tailrace(0, "follow %s %s --once", store, standby);
    sample_assert_final(stop->chain, standby);
}

static void an_idle_answer_is_reported(const Scenario *scenario, const char *standby)
{
    const char *said = tailrace(0, "restore %s %s --rename a=b --fill a.b=1",
                                env_chain(scenario->subject), standby);

    assert_contains(said, "--rename a=b matches nothing");
    assert_contains(said, "--fill a.b=1 matches nothing");
    assert_contains(tailrace(2, "restore %s %s --rename a", env_chain(scenario->subject), standby),
                    "OLD=NEW");
}

int main(void)
{
    Scenario scenarios[4 * ARRAY_LEN(stops) + 1] = {
        {"an answer that matches nothing", ON_SQLITE, an_idle_answer_is_reported, "shop/store"}};
    size_t count = 1;

    for (const Stop *stop = stops; stop < stops + ARRAY_LEN(stops); stop++) {
        const char *chain = stop->chain;

        scenarios[count++] =
            (Scenario){env_text("%s is foreseen", chain), ON_SQLITE, the_stop_is_foreseen, chain};
        scenarios[count++] =
            (Scenario){env_text("%s is accepted", chain), stop->flag ? ON_SQLITE : ON_ALL,
                       accepting_lists_the_table, chain};
        scenarios[count++] =
            (Scenario){env_text("%s is healed", chain), ON_SQLITE, a_rotation_heals_it, chain};
        if (stop->flag)
            scenarios[count++] = (Scenario){env_text("%s is answered", chain), ON_ALL,
                                            its_answer_gives_the_source_s_rows, chain};
    }
    return scenarios_run(scenarios, count);
}
