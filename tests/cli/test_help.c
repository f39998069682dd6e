#include "tests/cli/scene.h"

static const char *const commands[] = {"",       "follow",  "restore", "status", "inspect",
                                       "verify", "changes", "check",   "audit",  "promote",
                                       "list",   "export",  "diff",    "undo"};

static void help_fits_a_screen(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        const char *help = tailrace(0, "%s --help", commands[i]);
        size_t lines = 0;

        assert_contains(help, env_text("Usage: tailrace %s", commands[i]));
        assert_string_equal(help, tailrace(0, "help %s", commands[i]));
        for (const char *line = help; *line; line += strcspn(line, "\n"), line += *line != 0) {
            assert_in_range(strcspn(line, "\n"), 0, 80);
            lines++;
        }
        assert_in_range(lines, 5, 23);
    }
}

static void every_flag_is_in_the_manual_the_completions_and_the_docs(void **state)
{
    const char *man = tailrace(0, "help man | tr -d '\\\\'");
    const char *bash = tailrace(0, "help bash"), *zsh = tailrace(0, "help zsh");
    const char *docs = shell("cat docs/commands.md");
    size_t count = 0;

    (void)state;
    for (const char *at = tailrace(0, "help flags"); (at = strstr(at, " --")); at++, count++) {
        const char *flag =
            env_text("%.*s", (int)strspn(at + 1, "-abcdefghijklmnopqrstuvwxyz3"), at + 1);

        assert_contains(man, flag);
        assert_contains(bash, flag);
        assert_contains(zsh, flag);
        assert_contains(docs, flag);
    }
    assert_true(count > 40);
}

static const char *completed(const char *words, int index)
{
    return shell("bash -c '. <(\"$TEST_BUILD_DIR/tailrace\" help bash); COMP_WORDS=(tailrace %s);"
                 "COMP_CWORD=%d; _tailrace; echo \"${COMPREPLY[*]}\"'",
                 words, index);
}

static void bash_completes_commands_flags_and_choices(void **state)
{
    (void)state;
    assert_string_equal(completed("ch", 1), "changes check");
    assert_string_equal(completed("status s t --max", 4), "--max-lag --max-writer-age");
    assert_string_equal(completed("follow --s3-client l", 3), "libs3");
    assert_string_equal(completed("promote --on", 2), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_fits_a_screen),
        cmocka_unit_test(every_flag_is_in_the_manual_the_completions_and_the_docs),
        cmocka_unit_test(bash_completes_commands_flags_and_choices),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
