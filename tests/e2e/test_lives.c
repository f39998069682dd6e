/* Real chains of everyday migrations. A standby that was seeded from the first full is never wrong
 * without saying so, and is equal again after the next rotation, with no help. */
#include "base/text.h"
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* What a standby may be between a migration and the next rotation. */
typedef enum {
    ALWAYS_EQUAL,
    SAYS_SO, /* equal, or blocked, or with each wrong table listed as unproven */
    UNSEEN,  /* no link shows the change, so table t may be wrong */
} Meanwhile;

typedef struct {
    const char *name;
    Meanwhile meanwhile;
    const char *flags;
} Life;

static const Life lives[] = {
    {"add-not-null", SAYS_SO, ""},
    {"application", ALWAYS_EQUAL, ""},
    {"column-swap", SAYS_SO, ""},
    {"default-dropped", SAYS_SO, ""},
    {"enum-rename", ALWAYS_EQUAL, ""},
    {"my-drop-partition", UNSEEN, ""},
    {"my-ghost", SAYS_SO, ""},
    {"my-swap", SAYS_SO, ""},
    {"readd-last", UNSEEN, "--heal"},
    {"rename-column", ALWAYS_EQUAL, ""},
    {"rename-table", ALWAYS_EQUAL, ""},
    {"retype", SAYS_SO, ""},
    {"scratch-table", SAYS_SO, ""},
    {"staging-swap", SAYS_SO, ""},
    {"swap-in-one-window", SAYS_SO, ""},
    {"table-rotation", SAYS_SO, ""},
    {"volatile-default", SAYS_SO, ""},
    {"wagtail", SAYS_SO, ""},
    {"serial-swap", SAYS_SO, ""},
    {"serial-rotation", SAYS_SO, ""},
    {"encrypted-retype", SAYS_SO, "--passphrase-env LIVES_PASSPHRASE"},
};

typedef struct {
    const Life *life;
    const char *chain, *store, *standby;
} Trial;

static Trial seed_from_first_full(const Scenario *s, const char *standby)
{
    Trial t = {lives, env_text("lives/%s", s->subject), .standby = standby};

    while (!text_equal(t.life->name, s->subject))
        t.life++;
    t.store = sample_copy(env_text("%s/store", t.chain));
    sample_list_links(t.store, 1);
    tailrace(0, "follow --once %s %s %s", t.store, standby, t.life->flags);
    return t;
}

static const char *status_of(const Trial *t, const char *filter)
{
    return shell("'%s/tailrace' status --json %s %s | jq --raw-output --compact-output '%s'",
                 env_need("TEST_BUILD_DIR"), t->store, t->standby, filter);
}

static const char *bare_name(const char *table)
{
    return table + (text_starts_with(table, "public.") ? strlen("public.") : 0);
}

/* Each table that differs from the source's at that link must be listed as unproven. */
static void assert_says_so(const Trial *t, const char *link)
{
    const char *difference =
        database_difference(standby_database(t->standby), env_chain(t->chain), link);

    if (!difference)
        return;
    const char *excused = t->life->meanwhile == UNSEEN ? " t " : "";
    if (t->life->meanwhile == SAYS_SO)
        excused = env_text(
            " %s ", status_of(t, "[.unproven[].table | ltrimstr(\"public.\")] | join(\" \")"));
    for (const char *line = difference; *line; line = strchr(line, '\n') + 1) {
        const char *table = bare_name(env_text("%.*s", (int)strcspn(line, " "), line));

        if (!strstr(excused, env_text(" %s ", table)))
            stop_test("at %s, with only [%s] unproven:\n%s", link, excused, difference);
    }
}

static void assert_equal_and_proven(const Trial *t, size_t state)
{
    const char *expected = env_chain(env_text("%s/expected.json", t->chain));

    sample_assert_state(t->chain, state, t->standby);
    assert_string_equal(status_of(t, "[.state, .unproven]"), "[\"caught_up\",[]]");
    assert_string_equal(
        shell("jq --raw-output --arg has '%s' '($has | split(\",\") | map(select(test(\"^(tailrace|"
              "sqlite)_\") | not))) - (.[%zu].tables | keys | map(ltrimstr(\"public.\"))) | .[]' "
              "'%s'",
              standby_table_names(t->standby), state, expected),
        "");
}

/* The place in expected.json of the state at that link, or SIZE_MAX. */
static size_t state_at(const Trial *t, const char *link)
{
    for (size_t i = sample_state_count(t->chain); i-- > 0;)
        if (text_equal(sample_state_link(t->chain, i), link))
            return i;
    return SIZE_MAX;
}

/* Only MySQL, where DDL commits by itself, may heal by loading every table anew. */
static bool was_loaded_again(const char *log, const char *standby)
{
    return strstr(log, "seeded") &&
           !(standby_kind(standby) == ON_MARIADB && strstr(log, "healing"));
}

static void link_by_link(const Scenario *s, const char *standby)
{
    Trial t = seed_from_first_full(s, standby);
    size_t rotations = 0;

    sample_list_links(t.store, SIZE_MAX);
    const char *ids = tailrace_json(0, "[.links[].id] | join(\" \")", "inspect --all %s", t.store);
    for (size_t links = 2; (ids = strchr(ids + 1, ' ')); links++) {
        const char *link = env_text("%.*s", (int)strcspn(ids + 1, " "), ids + 1);
        size_t state = state_at(&t, link);
        const char *note = state == SIZE_MAX ? "" : sample_state_note(t.chain, state);
        bool is_past_rotation = text_equal(note, "after a rotation") || text_equal(note, "the end");
        Buffer log = {0};

        sample_list_links(t.store, links);
        int status = env_shell(&log, "'%s/tailrace' follow --once %s %s %s",
                               env_need("TEST_BUILD_DIR"), t.store, standby, t.life->flags);
        bool may_block = t.life->meanwhile != ALWAYS_EQUAL && !is_past_rotation;
        if ((status != 0 && (status != 4 || !may_block)) ||
            was_loaded_again(buffer_text(&log), standby))
            stop_test("exit %d at %s:\n%s", status, link, buffer_text(&log));
        buffer_free(&log);

        assert_string_equal(standby_sql(standby, "SELECT sum(coins) FROM purses"), "1000");
        const char *applied = standby_sql(standby, "SELECT link_id FROM tailrace_cursor");
        if (status == 4)
            assert_string_equal(status_of(&t, ".state"), "blocked");
        if (is_past_rotation)
            assert_equal_and_proven(&t, state);
        else if (state_at(&t, applied) != SIZE_MAX)
            assert_says_so(&t, applied);
        rotations += is_past_rotation;
    }
    assert_true(rotations >= 2);
}

/* Against the source's own pg_dump. Columns are sorted by name, since one that is healed in place
 * may come last. A chain does not hold the names that PostgreSQL 18 gives to each NOT NULL. */
static void assert_schema_is_the_sources(const Trial *t)
{
    static const char catalog[] =
        "SELECT format('%s.%s %s %s', table_name, column_name, udt_name, is_nullable),"
        " character_maximum_length::text FROM information_schema.columns"
        " WHERE table_schema = 'public' AND table_name !~ '^tailrace_'"
        " UNION ALL SELECT indexdef, '' FROM pg_indexes"
        " WHERE schemaname = 'public' AND indexname !~ '^tailrace_'"
        " UNION ALL SELECT conrelid::regclass || ' ' || contype::text || ' ' || conname,"
        " convalidated::text FROM pg_constraint WHERE connamespace = 'public'::regnamespace"
        " AND contype <> 'n' AND conrelid::regclass::text !~ '^tailrace_' ORDER BY 1";
    const char *source = standby_new(ON_POSTGRES), *directory = env_temp_dir();

    shell("psql -Xq %s -f '%s'", source, env_chain(env_text("%s/final/schema.sql", t->chain)));
    env_write_file(env_text("%s/source", directory), slice_of(standby_sql(source, catalog)));
    env_write_file(env_text("%s/standby", directory), slice_of(standby_sql(t->standby, catalog)));
    shell("cd %s && test -s source && diff source standby", directory);
}

static void in_one_catch_up(const Scenario *s, const char *standby)
{
    Trial t = seed_from_first_full(s, standby);

    sample_list_links(t.store, SIZE_MAX);
    assert_false(was_loaded_again(
        tailrace(0, "follow --once %s %s %s", t.store, standby, t.life->flags), standby));
    assert_equal_and_proven(&t, sample_state_count(t.chain) - 1);
    tailrace(0, "promote %s", standby);
    /* The indexes and checks of application need functions, which no chain holds. */
    if (standby_kind(standby) == ON_POSTGRES && !text_starts_with(s->subject, "my-") &&
        !text_equal(s->subject, "application"))
        assert_schema_is_the_sources(&t);
}

/* No full ever comes, and the link does not describe the renamed table. */
static void rotation_by_timer_is_not_silent(const Scenario *s, const char *standby)
{
    Trial t = {.store = env_chain(env_text("%s/store", s->subject)), .standby = standby};
    int status = env_shell(NULL, "'%s/tailrace' follow --once %s %s", env_need("TEST_BUILD_DIR"),
                           t.store, standby);

    if (status == 0) {
        assert_contains(status_of(&t, ".unproven[].table"), "logs");
        return;
    }
    assert_int_equal(status, 4);
    assert_string_equal(status_of(&t, ".state"), "blocked");
    sample_assert_state(s->subject, 0, standby);
}

int main(void)
{
    Scenario scenarios[2 * ARRAY_LEN(lives) + 1] = {{"rotation-by-timer", ON_ALL,
                                                     rotation_by_timer_is_not_silent,
                                                     .subject = "cases/rotation-by-timer"}};

    /* By default the kinds of target take turns. TEST_THOROUGH=1 gives each of them every chain. */
    static const unsigned turns[] = {ON_POSTGRES_OWNER, ON_MARIADB, ON_SQLITE, ON_POSTGRES};
    setenv("LIVES_PASSPHRASE", "correct horse battery staple", 1);
    unsigned all = env_number("TEST_THOROUGH", 0) ? ON_ALL : 0;
    for (size_t i = 0; i < ARRAY_LEN(lives); i++) {
        const char *name = lives[i].name;

        scenarios[2 * i + 1] =
            (Scenario){env_text("%s, link by link", name), all | turns[(i + 1) % ARRAY_LEN(turns)],
                       link_by_link, .subject = name};
        scenarios[2 * i + 2] =
            (Scenario){env_text("%s, in one catch-up", name),
                       all | turns[(i + 2) % ARRAY_LEN(turns)], in_one_catch_up, .subject = name};
    }
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
