#include "tools/cli/commands/help/manual.h"

#include "tools/cli/options/flags.h"
#include "tools/cli/output/output.h"

static void add_choices(const Flag *flag, Buffer *out)
{
    for (const char *c = flag->value; *c; c++)
        buffer_putc(out, (char)(*c == '|' ? ' ' : *c));
}

static void add_command_names(Buffer *out)
{
    for (const Command *command = commands; command->name; command++)
        buffer_printf(out, "%s ", command->name);
}

static void print_bash_value(const Flag *flag)
{
    Buffer choices = {0};

    if (flag->kind == FLAG_CHOICE) {
        add_choices(flag, &choices);
        output_line("    --%s) words='%s' ;;", flag->name, choices.data);
    } else {
        output_line("    --%s) %sreturn ;;", flag->name,
                    flag->kind == FLAG_FILE ? "" : "compopt +o default 2>/dev/null; ");
    }
    buffer_free(&choices);
}

static void print_bash_command(const Command *command)
{
    Buffer words = {0};

    if (command->bit == CMD_HELP) {
        add_command_names(&words);
        output_line("        help:*) words='%sflags' ;;", words.data);
    } else {
        for (const Flag *flag = flags; flag->name; flag++)
            if (flag->commands & command->bit)
                buffer_printf(&words, " --%s", flag->name);
        output_line("        %s:-*) words='%s' ;;", command->name, buffer_text(&words));
    }
    buffer_free(&words);
}

void manual_print_bash(void)
{
    Buffer names = {0};

    add_command_names(&names);
    output_line("# bash completion for tailrace");
    output_line("_tailrace() {");
    output_line("    local word=${COMP_WORDS[COMP_CWORD]} words=''");
    output_line("    COMPREPLY=()");
    output_line("    case ${COMP_WORDS[COMP_CWORD-1]} in");
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->value)
            print_bash_value(flag);
    output_line("    *)");
    output_line("        case ${COMP_WORDS[1]}:$word in");
    for (const Command *command = commands; command->name; command++)
        print_bash_command(command);
    output_line("        esac ;;");
    output_line("    esac");
    output_line("    ((COMP_CWORD == 1)) && words='%s--help --version'", buffer_text(&names));
    output_line("    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")");
    output_line("}");
    output_line("complete -o default -F _tailrace tailrace");
    buffer_free(&names);
}

/* For use inside single quotes, and inside a description's brackets. */
static void add_zsh_text(const char *text, Buffer *out)
{
    for (const char *c = text; *c; c++) {
        if (strchr(":[]", *c))
            buffer_putc(out, '\\');
        if (*c == '\'')
            buffer_puts(out, "'\\'");
        buffer_putc(out, *c);
    }
}

static void print_zsh_flag(const Flag *flag)
{
    bool repeats = flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED;
    Buffer spec = {0};

    buffer_printf(&spec, "%s--%s%s[", repeats ? "*" : "", flag->name, flag->value ? "=" : "");
    add_zsh_text(flag->help, &spec);
    buffer_putc(&spec, ']');
    if (flag->kind == FLAG_CHOICE) {
        buffer_puts(&spec, ":choice:(");
        add_choices(flag, &spec);
        buffer_putc(&spec, ')');
    } else if (flag->value) {
        buffer_printf(&spec, ":%s:%s", flag->value, flag->kind == FLAG_FILE ? "_files" : " ");
    }
    output_line("        '%s' \\", spec.data);
    buffer_free(&spec);
}

static void print_zsh_command(const Command *command)
{
    Buffer names = {0};

    output_line("%s)", command->name);
    output_line("    _arguments \\");
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->commands & command->bit)
            print_zsh_flag(flag);
    add_command_names(&names);
    if (command->bit == CMD_HELP)
        output_line("        '1:topic:(%sflags)' ;;", buffer_text(&names));
    else
        output_line("        '*:store or target:_files' ;;");
    buffer_free(&names);
}

void manual_print_zsh(void)
{
    output_line("#compdef tailrace");
    output_line("local -a subcommands=(");
    for (const Command *command = commands; command->name; command++) {
        Buffer summary = {0};

        add_zsh_text(command->summary, &summary);
        output_line("    '%s:%s'", command->name, buffer_text(&summary));
        buffer_free(&summary);
    }
    output_line(")");
    output_line("if ((CURRENT == 2)); then");
    output_line("    _describe command subcommands");
    output_line("    return");
    output_line("fi");
    output_line("shift words");
    output_line("((CURRENT--))");
    output_line("case $words[1] in");
    for (const Command *command = commands; command->name; command++)
        print_zsh_command(command);
    output_line("esac");
}
