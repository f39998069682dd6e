/* Each small real chain has the outcome that its README states, on each target that holds it. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static const char *store_of(const char *chain)
{
    return env_chain(env_text("%s/store", chain));
}

/* Lets the chain grow to each of its first count states, with a new process for each. */
static void follow_states(const char *chain, size_t count, const char *standby)
{
    const char *store = sample_copy(env_text("%s/store", chain));

    for (size_t i = 0; i < count; i++) {
        sample_list_through(store, sample_state_link(chain, i));
        tailrace(0, "follow --once %s %s", store, standby);
        sample_assert_state(chain, i, standby);
    }
}

static void second_run_changes_nothing(const char *chain, const char *flags, const char *standby)
{
    const char *cursor = standby_sql(standby, "SELECT * FROM tailrace_cursor");

    tailrace(0, "follow --once '%s' %s %s", store_of(chain), standby, flags);
    assert_string_equal(standby_sql(standby, "SELECT * FROM tailrace_cursor"), cursor);
    sample_assert_final(chain, standby);
}

static void equal_at_each_link(const Scenario *s, const char *standby)
{
    follow_states(s->subject, sample_state_count(s->subject), standby);
    second_run_changes_nothing(s->subject, "", standby);
}

static void equal_with(const char *chain, const char *flags, const char *standby)
{
    tailrace(0, "follow --once '%s' %s %s", store_of(chain), standby, flags);
    sample_assert_final(chain, standby);
    second_run_changes_nothing(chain, flags, standby);
}

static void equal(const Scenario *s, const char *standby)
{
    equal_with(s->subject, "", standby);
}

static void equal_under_passphrase(const Scenario *s, const char *standby)
{
    require(setenv("WRONG_PASSPHRASE", "incorrect horse", 1) == 0);
    assert_contains(tailrace(3, "follow --once '%s' %s --passphrase-env WRONG_PASSPHRASE",
                             store_of(s->subject), standby),
                    "passphrase");
    equal_with(s->subject, sample_passphrase_flag(), standby);
}

static void equal_under_public_key(const Scenario *s, const char *standby)
{
    const char *key = env_chain(env_text("%s/verify.pem", s->subject));

    equal_with(s->subject, env_text("--verify-key '%s' --require-signature", key), standby);
    assert_contains(tailrace(3, "follow --once '%s' %s", store_of(s->subject), standby),
                    "only taken checked signatures");
}

static void lossy_stops_at_the_gap(const Scenario *s, const char *standby)
{
    const char *store = store_of(s->subject), *after = sample_state_link(s->subject, 2);

    assert_contains(tailrace(3, "follow --once '%s' %s", store, standby),
                    env_text("--accept-gap %s", after));
    sample_assert_state(s->subject, 1, standby);
    tailrace(0, "follow --once '%s' %s --accept-gap %s", store, standby, after);
    /* The source had three: the writer lost one. */
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM notes"), "2");
}

static void migrations_wait_for_pets(const Scenario *s, const char *standby)
{
    size_t known = sample_state_count(s->subject) - 2;

    follow_states(s->subject, known, standby);
    assert_contains(tailrace(4, "follow --once '%s' %s", store_of(s->subject), standby), "pets");
    sample_assert_state(s->subject, known - 1, standby);
    assert_null(strstr(standby_table_names(standby), "doomed"));
    standby_sql(standby, "CREATE TABLE pets (id integer PRIMARY KEY, owner integer, name text)");
    equal_with(s->subject, "", standby);
}

static void volatile_default_stops(const Scenario *s, const char *standby)
{
    size_t known = sample_state_count(s->subject) - 1;

    follow_states(s->subject, known, standby);
    assert_contains(tailrace(4, "follow --once '%s' %s", store_of(s->subject), standby), "seen");
    sample_assert_state(s->subject, known - 1, standby);
}

static const Scenario scenarios[] = {
    {"shop is equal at each link", ON_ALL, equal_at_each_link, .subject = "shop"},
    {"tricky is equal at each link", ON_ALL, equal_at_each_link, .subject = "tricky"},
    {"keyless is equal at each link", ON_ALL, equal_at_each_link, .subject = "keyless"},
    {"types is equal at each link", ON_ALL & ~ON_MARIADB, equal_at_each_link, .subject = "types"},
    {"shop is equal in one run", ON_ALL, equal, .subject = "shop"},
    {"tricky is equal in one run", ON_ALL, equal, .subject = "tricky"},
    {"keyless is equal in one run", ON_ALL, equal, .subject = "keyless"},
    {"shop-gzip is equal", ON_ALL, equal, .subject = "shop-gzip"},
    {"shop-plain is equal", ON_ALL, equal, .subject = "shop-plain"},
    {"chinook is equal", ON_ALL, equal, .subject = "chinook"},
    {"bank is equal", ON_ALL, equal, .subject = "bank"},
    {"pagila is equal", ON_ALL, equal, .subject = "pagila"},
    {"encrypted-per-chain is equal", ON_ALL, equal_under_passphrase,
     .subject = "encrypted-per-chain"},
    {"encrypted-per-chunk is equal", ON_ALL, equal_under_passphrase,
     .subject = "encrypted-per-chunk"},
    {"signed-hmac is equal", ON_ALL, equal_under_passphrase, .subject = "signed-hmac"},
    {"signed-ed25519 is equal", ON_ALL, equal_under_public_key, .subject = "signed-ed25519"},
    {"lossy stops at the gap", ON_ALL, lossy_stops_at_the_gap, .subject = "lossy"},
    {"migrations waits for pets", ON_ALL, migrations_wait_for_pets, .subject = "migrations"},
    {"migrations-stream stops at seen", ON_ALL, volatile_default_stops,
     .subject = "migrations-stream"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
