#include "tools/cli/commands/help/manual.h"

#include "base/mem.h"
#include "tools/cli/options/flags.h"
#include "tools/cli/output/output.h"

const char manual_store_forms[] = "a directory, s3://, gs://, azblob:// or http(s)://; only read";
const char manual_target_forms[] = "postgres://..., mysql://..., sqlite:PATH or a path ending .db";
const char manual_variables[] =
    "TAILRACE_<FLAG> sets a flag that is not given, as TAILRACE_MIN_INTERVAL does --min-interval. "
    "TAILRACE_STORE and TAILRACE_TARGET fill missing arguments, which keeps passwords out of ps.";

typedef struct {
    const char *term, *text;
} Entry;

static const Entry operands[] = {
    {"STORE", manual_store_forms},
    {"TARGET", manual_target_forms},
    {"DUR", "a duration such as 500ms, 90s or 1h30m"},
    {"ID", "a link's id, or a prefix that no other link has"},
    {"POINT", "an ID, a position as tailrace prints it (0/1E24158), an RFC 3339 time, or \"2h "
              "ago\". Changes carry no time, so a time takes the links that had closed by then."},
    {"GLOB",
     "a shell pattern, tried on a table's name and on schema.name; commas separate several"},
    {"SIZE", "a size such as 64MiB or 1G"},
};

static const Entry exit_codes[] = {
    {"0", "Success."},
    {"1", "An outage, a passed threshold, an interrupted command, or another failure."},
    {"2", "A flag, an argument or a file name is wrong."},
    {"3", "The chain is damaged, has a gap, or is not trusted."},
    {"4", "The target is refused, or has diverged from the chain."},
};

static const Entry signals[] = {
    {"SIGTERM, SIGINT", "Stop at a source commit. follow exits 0, and other commands 1."},
    {"SIGUSR1", "Makes follow check the store now."},
};

static const Entry variables[] = {
    {"AWS_*", "S3 credentials, profile, region, endpoint and AWS_CA_BUNDLE, as for the AWS CLI."},
    {"AZURE_*", "The storage account and its credentials, as for sluice."},
    {"GOOGLE_APPLICATION_CREDENTIALS", "A key file for gs:// and Cloud KMS."},
    {"PG*", "Whatever a postgres:// TARGET leaves open, as for psql."},
    {"NO_COLOR", "Turns colour off."},
    {"NOTIFY_SOCKET, WATCHDOG_USEC", "Set by systemd, for Type=notify and WatchdogSec."},
};

static void print_text(const char *font, const char *text)
{
    Buffer roff = {0};

    for (const char *c = text; *c; c++) {
        if (*c == '-' || *c == '\\')
            buffer_putc(&roff, '\\');
        buffer_putc(&roff, *c);
    }
    output_line("\\f%s%s\\fR", font, buffer_text(&roff));
    buffer_free(&roff);
}

static void print_entry(const char *term, const char *text)
{
    output_line(".TP");
    print_text("B", term);
    print_text("R", text);
}

static void print_entries(const Entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        print_entry(entries[i].term, entries[i].text);
}

static void print_command(const Command *command)
{
    Buffer term = {0}, text = {0};

    command_synopsis(command, &term);
    buffer_printf(&text, "%s. %s", command->summary, command->details);
    print_entry(term.data, text.data);
    buffer_truncate(&text, 0);
    buffer_printf(&text, "tailrace %s %s", command->name, command->example);
    output_line(".IP");
    output_line(".nf");
    print_text("I", text.data);
    output_line(".fi");
    buffer_free(&term);
    buffer_free(&text);
}

static void print_flag(const Flag *flag)
{
    Buffer term = {0}, text = {0};
    const char *separator = " For ";

    flag_synopsis(flag, &term);
    buffer_printf(&text, "%s.", flag->help);
    if (flag->group <= GROUP_RECOVERY) {
        for (const Command *command = commands; command->name; command++) {
            if (flag->commands & command->bit) {
                buffer_printf(&text, "%s%s", separator, command->name);
                separator = ", ";
            }
        }
        buffer_putc(&text, '.');
    }
    for (size_t i = 1; flag_spelling(flag, i); i++)
        buffer_printf(&text, "%s--%s", i == 1 ? " Also " : ", ", flag_spelling(flag, i));
    buffer_puts(&text, flag->aliases[0] ? "." : "");
    print_entry(term.data, text.data);
    buffer_free(&term);
    buffer_free(&text);
}

void manual_print_page(void)
{
    output_line(".TH TAILRACE 1 \"\" \"tailrace %s\" \"User Commands\"", TAILRACE_VERSION);
    output_line(".nh");
    output_line(".ad l");
    output_line(".SH NAME");
    output_line("tailrace \\- follow sluice's backup chains into a standby database");
    output_line(".SH SYNOPSIS");
    output_line(
        "\\fBtailrace\\fR \\fICOMMAND\\fR [\\fISTORE\\fR] [\\fITARGET\\fR] [\\fIFLAGS\\fR]");
    output_line(".SH DESCRIPTION");
    print_text("R",
               "tailrace reads a chain of backups from a directory or a bucket, and replays "
               "it into PostgreSQL, MySQL, MariaDB or SQLite. Readers of the target see only "
               "states that the source had at a commit. Reports go to stdout, logs to stderr.");
    print_entries(operands, ARRAY_LEN(operands));
    output_line(".SH COMMANDS");
    for (const Command *command = commands; command->name; command++)
        print_command(command);
    output_line(".SH OPTIONS");
    for (FlagGroup group = GROUP_MAIN; group < GROUP_COUNT; group++) {
        if (group != GROUP_MAIN)
            output_line(".SS %s", group_names[group]);
        for (const Flag *flag = flags; flag->name; flag++)
            if (flag->group == group)
                print_flag(flag);
    }
    output_line(".SH ENVIRONMENT");
    print_text("R", manual_variables);
    print_entries(variables, ARRAY_LEN(variables));
    output_line(".SH SIGNALS");
    print_entries(signals, ARRAY_LEN(signals));
    output_line(".SH EXIT STATUS");
    print_entries(exit_codes, ARRAY_LEN(exit_codes));
}
