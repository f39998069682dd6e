/* Targets that a released tailrace wrote still open whole, go on, audit equal and promote. The
 * dumps in tests/released/ are made by tests/released/record. */
#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define RELEASE "tests/released/0.1.0"

static const char *store_of(const Scenario *s)
{
    return env_chain(env_text("%s/store", s->subject));
}

static void load_dump(const char *state, const char *standby)
{
    static const char *const files[] = {[DATABASE_SQLITE] = "sqlite",
                                        [DATABASE_POSTGRES] = "postgres",
                                        [DATABASE_POSTGRES_OWNER] = "postgres-owner",
                                        [DATABASE_MYSQL] = "mysql"};
    Database *database = standby_database(standby);
    Buffer dump = {0};

    env_read_file(env_text(RELEASE "/%s/%s.sql", state, files[database->kind]), &dump);
    buffer_truncate(&dump, dump.size - 1);
    standby_sql(standby, buffer_text(&dump));
    buffer_free(&dump);
    /* A dump leaves settings behind in its session. */
    database_hang_up(database);
}

/* Loads the scenario's dump. status must then say of it what the release did, and may say more. */
static void open_whole(const Scenario *s, const char *flags, const char *standby)
{
    const char *now = env_text("%s/status.json", env_temp_dir());

    load_dump(s->name, standby);
    const char *cursor = standby_sql(standby, "SELECT * FROM tailrace_cursor");
    env_shell(NULL, "'%s/tailrace' status --json '%s' %s %s >%s", env_need("TEST_BUILD_DIR"),
              store_of(s), standby, flags, now);
    assert_string_equal(shell("jq --compact-output --slurpfile now %s '"
                              "(del(.warnings) | to_entries[] | select(.value != $now[0][.key])"
                              " | {(.key): [.value, $now[0][.key]]}),"
                              " (.warnings - $now[0].warnings)[]' " RELEASE "/%s/status.json",
                              now, s->name),
                        "");
    assert_string_equal(standby_sql(standby, "SELECT * FROM tailrace_cursor"), cursor);
}

static void follow_audit_promote(const Scenario *s, const char *flags, const char *standby)
{
    const char *store = store_of(s);

    assert_null(strstr(tailrace(0, "follow --once '%s' %s %s", store, standby, flags), "seeded"));
    assert_string_equal(tailrace_json(0, ".state", "status '%s' %s %s", store, standby, flags),
                        "caught_up");
    tailrace(0, "audit '%s' %s %s", store, standby, flags);
    tailrace(0, "promote %s", standby);
}

static void goes_on(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    follow_audit_promote(s, "", standby);
    sample_assert_final(s->subject, standby);
}

static void is_ready_for_writes(const Scenario *s, const char *standby)
{
    Database *database = standby_database(standby);

    open_whole(s, "", standby);
    tailrace(0, "audit '%s' %s", store_of(s), standby);
    follow_audit_promote(s, "", standby);
    sample_assert_final(s->subject, standby);
    if (database->kind == DATABASE_SQLITE)
        standby_sql(standby, "PRAGMA foreign_keys = ON");
    standby_sql(standby, "INSERT INTO customers (email) VALUES ('promoted@example.com')");
    assert_non_null(database_refusal(database, "UPDATE orders SET customer_id = -1"));
}

static void keeps_its_filter(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    follow_audit_promote(s, "", standby);
    assert_null(strstr(standby_table_names(standby), "users"));
    assert_string_equal(database_difference(standby_database(standby), env_chain(s->subject), NULL),
                        "public.users is missing\n");
}

static void keeps_its_accepted_gap(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    follow_audit_promote(s, "", standby);
    /* The source had three: the writer lost one. */
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM notes"), "2");
}

static void goes_on_once_repaired(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    assert_contains(tailrace(4, "follow --once '%s' %s", store_of(s), standby), "users");
    standby_sql(standby, "INSERT INTO users VALUES ('b@example.com', 'B')");
    follow_audit_promote(s, "", standby);
    sample_assert_final(s->subject, standby);
}

static void stays_promoted(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    assert_contains(tailrace(4, "follow --once '%s' %s", store_of(s), standby), "promoted");
    sample_assert_final(s->subject, standby);
}

static void still_needs_its_key(const Scenario *s, const char *standby)
{
    const char *key = env_text("--verify-key '%s'", env_chain("signed-ed25519/verify.pem"));

    open_whole(s, key, standby);
    assert_contains(tailrace(3, "follow --once '%s' %s", store_of(s), standby), "signatures");
    follow_audit_promote(s, key, standby);
    assert_null(strstr(database_difference(standby_database(standby), env_chain(s->subject), NULL),
                       "products"));
}

/* The release left wrong rows, by a guess or unawares. The next full puts them right. */
static void is_healed(const Scenario *s, const char *standby)
{
    open_whole(s, "", standby);
    assert_non_null(
        database_difference(standby_database(standby), env_chain(s->subject), s->detail));
    follow_audit_promote(s, "", standby);
    sample_assert_final(s->subject, standby);
}

enum { ON_EACH = ON_ALL & ~ON_POSTGRES_OWNER };

/* Each is named after its folder of dumps. */
static const Scenario scenarios[] = {
    {"seeded", ON_EACH, goes_on, .subject = "keyless"},
    {"mid-chain", ON_ALL, is_ready_for_writes, .subject = "shop"},
    {"inside-link", ON_EACH, goes_on, .subject = "keyless"},
    {"loosened", ON_EACH, goes_on, .subject = "cases/until-before-ddl"},
    {"hand-made", ON_EACH, goes_on, .subject = "migrations"},
    {"filtered", ON_EACH, keeps_its_filter, .subject = "keyless"},
    {"gap-accepted", ON_EACH, keeps_its_accepted_gap, .subject = "lossy"},
    {"drifted", ON_EACH, goes_on_once_repaired, .subject = "keyless"},
    {"promoted", ON_EACH, stays_promoted, .subject = "keyless"},
    {"verified", ON_EACH, still_needs_its_key, .subject = "signed-ed25519"},
    {"inferred", ON_EACH, is_healed, "lives/rename-column", "5d5515d6"},
    {"wrong", ON_EACH, is_healed, "lives/table-rotation", "9805b770"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
