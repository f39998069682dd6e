#include <unistd.h>

#include "tests/cli/scene.h"

/* Each runs in a directory of its own, where $S is a store and $T a target. */
typedef struct {
    const char *name;
    const char *variables, *arguments;
    int status;
    const char *says;
} Case;

static const Case cases[] = {
    {"no command", "", "", 2, "try: tailrace --help"},
    {"a mistyped command", "", "folow $S $T", 2, "try: tailrace follow"},
    {"another tool's word", "", "ls $S", 2, "try: tailrace inspect"},
    {"a mistyped flag", "", "follow $S $T --intreval 5s", 2, "try: --interval"},
    {"part of a flag", "", "follow $S $T --delay 5s", 2, "try: --apply-delay"},
    {"a flag with one dash", "", "follow $S $T -once", 2, "try: --once"},
    {"another command's flag", "", "verify $S --once", 2, "verify does not take --once"},
    {"a missing target", "", "follow $S", 2, "follow needs a TARGET"},
    {"swapped operands", "", "follow $T $S", 2, "STORE comes first"},
    {"a surplus operand", "", "verify $S orders", 2, "unexpected argument \"orders\""},
    {"a flag with no value", "", "follow $S $T --until --once", 2, "--until: it needs a value"},
    {"a duration with no unit", "", "follow $S $T --interval 30", 2, "try: 30s or 30m"},
    {"a zero interval", "", "follow $S $T --interval 0s", 2, "more than 0"},
    {"a negative delay", "", "follow $S $T --apply-delay -1h", 2, "not a duration"},
    {"a floor above the ceiling", "", "follow $S $T --min-interval 1m --max-interval 1s", 2,
     "longer than --max-interval"},
    {"a size with no unit", "", "restore $S $T --memory 256", 2, "256 bytes is less than"},
    {"a negative margin", "", "promote $T --sequence-margin -1", 2, "not a whole number"},
    {"an unknown choice", "", "verify $S --log-format xml", 2, "try: text|json"},
    {"a reseed with no yes", "", "follow $S $T --reseed", 2, "add --yes"},
    {"a time with no zone", "", "restore $S $T --until '2026-01-01 00:02'", 2,
     "try: 2026-01-01T00:02:00Z for UTC"},
    {"a day", "", "restore $S $T --until 2026-01-01", 2, "a whole day"},
    {"a time with no day", "", "restore $S $T --until 11:25:28", 2, "has no date"},
    {"a day that does not exist", "", "restore $S $T --until 2026-02-30T00:00:00Z", 2,
     "not a time"},
    {"days, or an id", "", "restore $S $T --until 2d", 2, "for days, write \"2d ago\""},
    {"a gap that is no id", "", "restore $S $T --accept-gap latest", 2, "--accept-gap: a link id"},
    {"a word for a point", "", "restore $S $T --until yesterday", 2, "not a link id, a position"},
    {"an id that is not there", "", "inspect $S 0123456789", 2, "no link \"0123456789\""},
    {"a bad condition", "", "changes $S --where 'id>=3'", 2, "is not COL=VALUE"},
    {"a bad variable", "TAILRACE_INTERVAL=soon", "follow $S $T", 2, "TAILRACE_INTERVAL: \"soon\""},

    {"the version", "", "--version", 0, "tailrace " TAILRACE_VERSION},
    {"flags before the command", "", "--log-format json follow --once $S $T", 0,
     "\"level\":\"info\""},
    {"values as typed", "", "follow $S/ sqlite:$T --once --interval=1h30m --memory '1.5 GB'", 0,
     "0/1000300"},
    {"a time with a space and an offset", "", "restore $S $T --until '2026-01-01 02:02 +0200'", 0,
     "(0/1000100)"},
    {"a time as PostgreSQL prints it", "", "restore $S $T --until '2026-01-01 00:02:00.5+00'", 0,
     "(0/1000100)"},
    {"a position", "", "restore $S $T --until 0/1000200", 0, "(0/1000200)"},
    {"a position beyond the chain", "", "restore $S $T --until 0/2000000", 0,
     "warning: the chain ends before 0/2000000"},
    {"a time in the future", "", "restore $S $T --until 2200-01-01T00:00Z", 0,
     "warning: 2200-01-01T00:00:00Z is still to come"},
    {"tables separated by a comma", "", "restore $S $T --table 'log, cust*'", 0, "seeded 2 tables"},
    {"sluice's flags", "",
     "follow --backup-dir $S --target $T --target-driver sqlite --poll-interval 5s --once "
     "--include-table log --stream-id s --reset-target-data -y",
     0, "seeded 1 table,"},
    {"operands from variables", "TAILRACE_STORE=$S TAILRACE_TARGET=$T TAILRACE_ONCE=true", "follow",
     0, "caught up at"},
    {"only the store from a variable", "TAILRACE_STORE=$S", "restore $T", 0, "restored"},
    {"only the target from a variable", "TAILRACE_TARGET=$T", "restore $S", 0, "restored"},
    {"a flag wins over its variable", "TAILRACE_TABLE=customers", "restore $S $T --table log", 0,
     "1 table, 2 rows"},
    {"a switch turned off", "TAILRACE_JSON=1", "verify $S --json=false", 0, "ok: 3 links"},
    {"variables of other commands",
     "TAILRACE_INTERVAL=soon TAILRACE_VERSION=1 TAILRACE_JSON=", "verify $S", 0, "ok: 3 links"},
};

static Scene shop;

static void run_case(void **state)
{
    const Case *c = *state;
    const char *directory = env_temp_dir();
    Buffer output = {0};

    int status = env_shell(&output, "cd %s; S=%s T=a.db; %s \"$TEST_BUILD_DIR/tailrace\" %s",
                           directory, shop.store, c->variables, c->arguments);
    assert_contains(buffer_text(&output), c->says);
    assert_int_equal(status, c->status);
    if (status != 0) {
        assert_in_range(output.size, 1, 240);
        assert_int_equal(access(env_text("%s/a.db", directory), F_OK), -1);
    }
    buffer_free(&output);
}

static void an_error_is_json_when_asked(void **state)
{
    (void)state;
    assert_string_equal(tailrace_json(2, ".error | [.code, .message, .hint]", "verify --al"),
                        "[\"usage\",\"unknown flag --al\",\"tailrace verify --help\"]");
    assert_contains(tailrace(2, "verfy --log-format json"), "\"hint\":\"tailrace verify\"");
}

static void a_password_is_never_repeated(void **state)
{
    static const char *const misuses[] = {
        "",     "verify s",  "follow s a.db",     "follow s",
        "help", "inspect s", "changes s --until", "follow s a.db --table t"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(misuses); i++)
        assert_null(
            strstr(tailrace(2, "%s postgre://u:hunter2@127.0.0.1/d", misuses[i]), "hunter2"));
    assert_null(strstr(tailrace(2, "verify s --encryption-passphrase=hunter2"), "hunter2"));
}

static void paths_may_hold_spaces(void **state)
{
    const char *directory = env_temp_dir();

    (void)state;
    shell("cp -r %s '%s/my store'", shop.store, directory);
    tailrace(0, "restore '%s/my store/' '%s/my standby.db'", directory, directory);
    assert_string_equal(shell("sqlite3 '%s/my standby.db' 'SELECT count(*) FROM log'", directory),
                        "3");
}

static void digits_are_a_position_of_a_trigger_source(void **state)
{
    Scene scene = scene_new("table t(id int pk); full; seek 4000000; insert t id=1; link;"
                            "insert t id=2; link",
                            &(SynthOptions){.engine = SYNTH_SQLITE_TRIGGER});
    const char *end = tailrace_json(0, ".links[1].end_position", "inspect %s", scene.store);

    (void)state;
    assert_string_equal(tailrace_json(0, ".after.id", "changes %s --until %s", scene.store, end),
                        "1");
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(an_error_is_json_when_asked),
        cmocka_unit_test(a_password_is_never_repeated),
        cmocka_unit_test(paths_may_hold_spaces),
        cmocka_unit_test(digits_are_a_position_of_a_trigger_source),
    };

    shop = scene_new(scene_shop, NULL);
    int failed = RUN_TABLE(cases, run_case) + cmocka_run_group_tests(others, NULL, NULL);
    scene_free(&shop);
    return failed;
}
