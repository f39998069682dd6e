#include "base/mem.h"
#include "base/text.h"
#include "tools/cli/commands/help/manual.h"
#include "tools/cli/options/suggest.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

enum { HELP_COLUMN = 26, GROUP_COLUMN = 10 };

static void print_overview(void)
{
    output_line("tailrace follows sluice's backup chains into a standby database.");
    output_line("Usage: tailrace COMMAND [FLAGS]");
    for (const Command *command = commands; command->name; command++) {
        Buffer synopsis = {0};

        buffer_puts(&synopsis, "  ");
        command_synopsis(command, &synopsis);
        output_folded(synopsis.data, HELP_COLUMN, command->summary);
        buffer_free(&synopsis);
    }
    output_blank_line();
    output_folded("STORE", GROUP_COLUMN, manual_store_forms);
    output_folded("TARGET", GROUP_COLUMN, manual_target_forms);
    output_folded("Exit", GROUP_COLUMN,
                  "0 ok, 1 failure, 2 usage, 3 chain damaged or untrusted, 4 target refused or "
                  "diverged");
    output_folded("More", GROUP_COLUMN,
                  "tailrace COMMAND --help, tailrace help flags, man tailrace");
}

static void print_flag(const Flag *flag)
{
    Buffer synopsis = {0};

    buffer_puts(&synopsis, "  ");
    flag_synopsis(flag, &synopsis);
    output_folded(synopsis.data, HELP_COLUMN, flag->help);
    buffer_free(&synopsis);
}

/* Only the names, so that a command's help fits a screen. */
static void print_group_briefly(FlagGroup group, const Command *command)
{
    Buffer names = {0};

    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->group == group && (flag->commands & command->bit) && !flag->rare)
            buffer_printf(&names, "%s--%s", names.size ? " " : "", flag->name);
    if (names.size)
        output_folded(group_names[group], GROUP_COLUMN, names.data);
    buffer_free(&names);
}

static void print_command(const Command *command)
{
    Buffer synopsis = {0};

    command_synopsis(command, &synopsis);
    output_line("Usage: tailrace %s [FLAGS]", synopsis.data);
    output_line("%s.", command->summary);
    output_blank_line();
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->group == GROUP_MAIN && (flag->commands & command->bit))
            print_flag(flag);
    for (FlagGroup group = GROUP_RECOVERY; group <= GROUP_OUTPUT; group++)
        print_group_briefly(group, command);
    output_line("%-*stailrace %s %s", GROUP_COLUMN, "Example", command->name, command->example);
    output_line("%-*stailrace help flags, man tailrace", GROUP_COLUMN, "More");
    buffer_free(&synopsis);
}

static void print_all_flags(void)
{
    for (FlagGroup group = GROUP_MAIN; group < GROUP_COUNT; group++) {
        output_line("%s", group_names[group]);
        for (const Flag *flag = flags; flag->name; flag++)
            if (flag->group == group)
                print_flag(flag);
        output_blank_line();
    }
    output_folded("", 0, manual_variables);
}

bool help_run(Run *run, Error *err)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } topics[] = {{"flags", print_all_flags},
                  {"man", manual_print_page},
                  {"bash", manual_print_bash},
                  {"zsh", manual_print_zsh}};
    const char *topic = run->options.subject;
    const Command *command = topic ? command_find(topic) : run->options.command;

    for (size_t i = 0; topic && i < ARRAY_LEN(topics); i++) {
        if (text_equal(topic, topics[i].name)) {
            topics[i].print();
            return true;
        }
    }
    if (topic && !command) {
        command = suggest_command(topic);
        error_set(err, ERROR_USAGE, NULL, "there is no help on that");
        error_hint(err, "tailrace help %s", command ? command->name : "flags");
        return false;
    }
    if (command && command->bit != CMD_HELP)
        print_command(command);
    else
        print_overview();
    return true;
}
