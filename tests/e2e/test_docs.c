/* Runs the commands of the README and the runbook, section by section, in the situation that each
 * describes. A command must succeed, unless its line ends in "# exits N". */
#include "base/text.h"
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define README "README.md"
#define RUNBOOK "docs/runbook.md"

/* The store already holds what sluice would write, so at most its catalog has to list it.
 * tools/live-check runs the real one. */
#define PRELUDE                                                                                  \
    "export TAILRACE_ONCE=true PATH=\"$TEST_BUILD_DIR:$PATH\"\n"                                 \
    "sluice() { [ ! -d \"$STORE\" ] || cp \"$STORE/../whole.json\" \"$STORE/lineage.json\"; }\n" \
    "ln -s \"$TEST_BUILD_DIR\" build\n"                                                          \
    "set -ex\n"

/* Appends the lines of the sh blocks under a heading. Returns how many headings have such lines. */
static size_t read_commands(const char *page, const char *heading, Buffer *out)
{
    Buffer text = {0};
    bool inside = false, wanted = false, counted = false;
    size_t sections = 0;

    env_read_file(page, &text);
    for (char *rest = text.data; rest;) {
        const char *line = strsep(&rest, "\n"), *status = strstr(line, "# exits ");

        if (text_starts_with(line, "```")) {
            inside = text_equal(line, "```sh");
            sections += inside && !counted;
            counted |= inside;
        } else if (text_starts_with(line, "## ")) {
            wanted = text_equal(line + strlen("## "), heading);
            counted = false;
        } else if (inside && wanted && status) {
            buffer_printf(out, "status=0; %.*s || status=$?; [ $status = %s ]\n",
                          (int)(status - line), line, status + strlen("# exits "));
        } else if (inside && wanted) {
            buffer_printf(out, "%s\n", line);
        }
    }
    buffer_free(&text);
    return sections;
}

/* Runs them in an empty directory, and returns their output. */
static const char *run_section(const Scenario *s, const char *store, const char *standby)
{
    const char *directory = env_temp_dir();
    Buffer script = {0};

    buffer_puts(&script, PRELUDE);
    read_commands(s->subject, s->name, &script);
    require(script.size > strlen(PRELUDE));
    env_write_file(env_text("%s/script", directory), buffer_slice(&script));
    buffer_free(&script);
    return shell("cd %s && sed -i 's,s3://backups/shop,\"$STORE\",g;"
                 " s,postgres://standby@localhost/shop,\"$TARGET\",g' script &&"
                 " STORE='%s' TARGET='%s' sh script",
                 directory, store, standby);
}

/* A copy of a chain, whose first links the standby has applied. */
static const char *followed_through(const char *store, size_t links, const char *standby)
{
    const char *copy = sample_copy(store);

    sample_list_links(copy, links);
    tailrace(0, "follow --once %s %s", copy, standby);
    sample_list_links(copy, SIZE_MAX);
    return copy;
}

/* These two are too large to run from here: the demo has its own test, and tools/test runs this. */
static void try_it(const Scenario *s, const char *standby)
{
    Buffer commands = {0};

    (void)standby;
    read_commands(s->subject, s->name, &commands);
    for (char *rest = commands.data; rest && *rest;) {
        char *line = strsep(&rest, "\n");
        const char *script = strsep(&line, " ");
        assert_contains(shell("%s --help", script), script);
    }
    buffer_free(&commands);
}

static const char *shop_in_a_bucket(void)
{
    const char *bucket = test_bucket_new();

    test_bucket_upload(bucket, "shop/", env_chain("shop/store"));
    test_bucket_use_reader(bucket);
    return test_bucket_url(bucket, "shop");
}

static void follow_a_real_chain(const Scenario *s, const char *standby)
{
    assert_contains(run_section(s, shop_in_a_bucket(), standby), "seeded 4 tables, 445 rows");
    sample_assert_final("shop", standby);
}

static void look_after_it(const Scenario *s, const char *standby)
{
    const char *store = shop_in_a_bucket();

    tailrace(0, "follow --once '%s' %s", store, standby);
    assert_contains(run_section(s, store, standby), "promoted");
}

static void accident(const Scenario *s, const char *standby)
{
    const char *output = run_section(s, followed_through("shop/store", 2, standby), standby);

    assert_contains(output, "0/197B8A0  orders: ");
    assert_contains(output, "INSERT INTO \"public\".\"orders\"");
    assert_contains(output, "INSERT INTO \"public\".\"order_lines\"");
}

static void delayed(const Scenario *s, const char *standby)
{
    run_section(s, followed_through("shop/store", 2, standby), standby);
    sample_assert_state("shop", 2, standby);
}

static void behind(const Scenario *s, const char *standby)
{
    assert_contains(run_section(s, followed_through("shop/store", 2, standby), standby),
                    "behind: 4 links");
}

static void gap(const Scenario *s, const char *standby)
{
    followed_through("rotation/store", 3, standby);
    run_section(s, env_chain("rotation/store-pruned"), standby);
    sample_assert_final("rotation", standby);
}

static void damage(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("shop/store");

    shell("echo more >>$(ls %s/chunks/_changes/*/* | tail -n 1)", store);
    assert_contains(run_section(s, store, standby), "restorable through 080509cd");
}

static void drift(const Scenario *s, const char *standby)
{
    const char *store = followed_through("shop/store", 3, standby);

    standby_sql(standby, "DELETE FROM order_lines WHERE order_id = 10");
    run_section(s, store, standby);
    sample_assert_final("shop", standby);
}

/* A copy of a chain that ends with its migration, and a standby that is just before that. */
static const char *before_a_migration(const char *chain, const char *standby)
{
    const char *store = followed_through(env_text("%s/store", chain), 2, standby);

    sample_list_through(store, sample_state_link(chain, 2));
    return store;
}

static void migration(const Scenario *s, const char *standby)
{
    assert_contains(run_section(s, before_a_migration(s->detail, standby), standby), "healing");
    sample_assert_final(s->detail, standby);
}

static void no_full(const Scenario *s, const char *standby)
{
    run_section(s, before_a_migration(s->detail, standby), standby);
    sample_assert_state(s->detail, 2, standby);
}

/* detail is a store at which replay stops until the operator decides. */
static void way_on(const Scenario *s, const char *standby)
{
    const char *store = env_chain(s->detail);

    run_section(s, store, standby);
    assert_string_equal(tailrace_json(0, ".state", "status '%s' %s", store, standby), "caught_up");
}

static void fail_over(const Scenario *s, const char *standby)
{
    assert_contains(run_section(s, followed_through("shop/store", 2, standby), standby),
                    "ready for writes");
    sample_assert_final("shop", standby);
}

static void every_section_is_run(const Scenario *s, const char *standby);

enum { ON_BOTH = ON_SQLITE | ON_POSTGRES_OWNER };

static const Scenario scenarios[] = {
    {"Try it", ON_SQLITE, try_it, .subject = README},
    {"Follow a real chain", ON_POSTGRES_OWNER, follow_a_real_chain, .subject = README},
    {"Look after it", ON_POSTGRES_OWNER, look_after_it, .subject = README},
    {"Undo an accident", ON_SQLITE, accident, .subject = RUNBOOK},
    {"Stop a delayed standby before an accident", ON_BOTH, delayed, .subject = RUNBOOK},
    {"The standby is behind", ON_BOTH, behind, .subject = RUNBOOK},
    {"A gap", ON_BOTH, gap, .subject = RUNBOOK},
    {"A possible gap", ON_BOTH, way_on, RUNBOOK, "lossy/store"},
    {"A damaged chain", ON_SQLITE, damage, .subject = RUNBOOK},
    {"Drift", ON_BOTH, drift, .subject = RUNBOOK},
    {"An unknown table", ON_BOTH, way_on, RUNBOOK, "migrations/store"},
    {"A migration", ON_BOTH, migration, RUNBOOK, "lives/volatile-default"},
    {"No full will come", ON_BOTH, no_full, RUNBOOK, "lives/add-not-null"},
    {"Fail over", ON_BOTH, fail_over, .subject = RUNBOOK},
    {"every section with commands has a row above", ON_SQLITE, .run = every_section_is_run},
};

static void every_section_is_run(const Scenario *s, const char *standby)
{
    Buffer none = {0};

    (void)s, (void)standby;
    assert_int_equal(read_commands(README, "", &none) + read_commands(RUNBOOK, "", &none),
                     ARRAY_LEN(scenarios) - 1);
}

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
