#include "tools/cli/options/flags.h"

#include <ctype.h>

#include "base/mem.h"

/* Sets of commands, by what they do. */
enum {
    REPLAYS = CMD_FOLLOW | CMD_RESTORE,
    QUERIES = CMD_CHANGES | CMD_EXPORT | CMD_DIFF | CMD_UNDO,
    PACES = CMD_FOLLOW | CMD_CHANGES,
    FILTERS = REPLAYS | QUERIES | CMD_CHECK | CMD_AUDIT,
    READS = FILTERS | CMD_STATUS | CMD_INSPECT | CMD_VERIFY,
    OPENS_STORE = READS | CMD_LIST,
    CONNECTS = REPLAYS | CMD_STATUS | CMD_CHECK | CMD_AUDIT | CMD_PROMOTE,
    EVERY = OPENS_STORE | CMD_PROMOTE | CMD_HELP,
};

const char *const group_names[GROUP_COUNT] = {
    [GROUP_MAIN] = "Flags",         [GROUP_RECOVERY] = "Recovery", [GROUP_TARGET] = "Target",
    [GROUP_STORE] = "Store",        [GROUP_KEYS] = "Keys",         [GROUP_OUTPUT] = "Output",
    [GROUP_SLUICE] = "From sluice",
};

#define AT(member) offsetof(Options, member)

/* Each row: name, kind, member of Options, name of its value, commands that take it, group. */
const Flag flags[] = {
    {"once", FLAG_SWITCH, AT(once), NULL, CMD_FOLLOW, GROUP_MAIN, .help = "Catch up, then exit"},
    {"summary", FLAG_SWITCH, AT(summary), NULL, CMD_CHANGES, GROUP_MAIN,
     .help = "A line for each transaction and schema change"},
    {"follow", FLAG_SWITCH, AT(follow), NULL, CMD_CHANGES, GROUP_MAIN,
     .help = "Go on as links arrive"},
    {"interval", FLAG_PERIOD, AT(interval_ms), "DUR", PACES, GROUP_MAIN,
     .help = "Time between checks of the store (default 30s)", .aliases = {"poll-interval"}},
    {"min-interval", FLAG_PERIOD, AT(min_interval_ms), "DUR", PACES, GROUP_MAIN,
     .help = "Adapt to the writer, checking at most this often"},
    {"max-interval", FLAG_PERIOD, AT(max_interval_ms), "DUR", PACES, GROUP_MAIN,
     .help = "Adapt to the writer, checking at least this often"},
    {"since", FLAG_POINT, AT(since), "POINT", CMD_CHANGES | CMD_VERIFY, GROUP_MAIN,
     .help = "Start at this link id, position or time"},
    {"after", FLAG_POINT, AT(after), "POINT", CMD_CHANGES, GROUP_MAIN,
     .help = "Start just past it, to resume a feed"},
    {"until", FLAG_POINT, AT(until), "POINT", REPLAYS | CMD_CHANGES | CMD_EXPORT, GROUP_MAIN,
     .help = "Stop at this link id, position or time, inclusive"},
    {"apply-delay", FLAG_DURATION, AT(apply_delay_ms), "DUR", CMD_FOLLOW | CMD_STATUS, GROUP_MAIN,
     .help = "How far the target is kept behind the source"},
    {"table", FLAG_LIST, AT(filter.include), "GLOB", FILTERS, GROUP_MAIN,
     .help = "Take only these tables; repeats", .aliases = {"include-table"}},
    {"exclude-table", FLAG_LIST, AT(filter.exclude), "GLOB", FILTERS, GROUP_MAIN,
     .help = "Leave these tables out; repeats"},
    {"where", FLAG_REPEATED, AT(where), "COL=VALUE", QUERIES, GROUP_MAIN,
     .help = "Only rows with this value, before or after; repeats"},
    {"format", FLAG_CHOICE, AT(format), "csv|jsonl|sql|summary", CMD_EXPORT | CMD_DIFF, GROUP_MAIN,
     .help = "csv is export's default; summary, diff's"},
    {"output", FLAG_FILE, AT(output), "DIR", CMD_EXPORT, GROUP_MAIN,
     .help = "Write a file for each table there"},
    {"spreadsheet", FLAG_SWITCH, AT(spreadsheet), NULL, CMD_EXPORT, GROUP_MAIN,
     .help = "Keep a spreadsheet from running text as a formula"},
    {"restore", FLAG_SWITCH, AT(restore), NULL, CMD_VERIFY, GROUP_MAIN,
     .help = "Replay into scratch space, and compare with each full"},
    {"listen", FLAG_TEXT, AT(listen), "ADDR", CMD_FOLLOW, GROUP_MAIN,
     .help = "Serve metrics and status; a bare port is loopback"},
    {"memory", FLAG_SIZE, AT(memory_bytes), "SIZE", REPLAYS | CMD_VERIFY | QUERIES | CMD_AUDIT,
     GROUP_MAIN, .help = "Memory to work in (default 256MiB)"},
    {"target-timeout", FLAG_PERIOD, AT(target_timeout_ms), "DUR", CONNECTS, GROUP_TARGET,
     .help = "Give up a silent connection to the target (default 30s)"},
    {"jobs", FLAG_NUMBER, AT(jobs), "N", REPLAYS, GROUP_TARGET, .letter = 'j',
     .help = "Connections that a seed loads over (default: the cores)"},
    {"max-lag", FLAG_DURATION, AT(max_lag_ms), "DUR", CMD_STATUS, GROUP_MAIN,
     .help = "Exit 1 if the lag, beyond the delay, is longer"},
    {"max-writer-age", FLAG_DURATION, AT(max_writer_age_ms), "DUR", CMD_STATUS | CMD_LIST,
     GROUP_MAIN, .help = "Exit 1 if the writer's heartbeat is older"},
    {"all", FLAG_SWITCH, AT(all), NULL, CMD_INSPECT | CMD_CHECK, GROUP_MAIN,
     .help = "Take every link, not just the newest"},
    {"repair", FLAG_SWITCH, AT(repair), NULL, CMD_AUDIT, GROUP_MAIN,
     .help = "Write the rows that differ; stop the follower first"},
    {"sequence-margin", FLAG_NUMBER, AT(sequence_margin), "N", CMD_RESTORE | CMD_PROMOTE,
     GROUP_MAIN, .help = "Leave N values unused in each sequence"},

    {"reseed", FLAG_SWITCH, AT(reseed), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Rebuild the target from a full; needs --yes"},
    {"yes", FLAG_SWITCH, AT(yes), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Confirm that the target's tables may be replaced", .letter = 'y'},
    {"heal", FLAG_SWITCH, AT(heal), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Repair drift, cross a gap, and wait for a full to heal from"},
    {"prove", FLAG_CHOICE, AT(prove), "changed|all|none", REPLAYS, GROUP_RECOVERY,
     .help = "Which tables to compare with each rotated full"},
    {"accept-gap", FLAG_LIST, AT(accept_gaps), "ID", REPLAYS, GROUP_RECOVERY,
     .help = "Go on over the possible gap before this link; repeats"},
    {"accept-inferred", FLAG_SWITCH, AT(accept_inferred), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Go on past a doubt; its table is then unproven"},
    {"rename", FLAG_REPEATED, AT(answers.renames), "OLD=NEW", REPLAYS | CMD_CHECK, GROUP_RECOVERY,
     .help = "The source renamed this table or TABLE.COLUMN; repeats"},
    {"fill", FLAG_REPEATED, AT(answers.fills), "T.COL=VALUE", REPLAYS | CMD_CHECK, GROUP_RECOVERY,
     .help = "What a new column's old rows hold; repeats"},
    {"at-chain-id", FLAG_TEXT, AT(at_chain_id), "ID", REPLAYS, GROUP_RECOVERY,
     .help = "The link at which a target with no cursor stands"},
    {"stream-id", FLAG_TEXT, AT(stream_id), "ID", REPLAYS | CMD_CHECK, GROUP_RECOVERY,
     .help = "The row of sluice_cdc_state to adopt"},

    {"endpoint", FLAG_TEXT, AT(store_options.endpoint), "URL", OPENS_STORE, GROUP_STORE,
     .help = "The bucket's server, if not the cloud's own",
     .aliases = {"backup-endpoint", "endpoint-url"}},
    {"region", FLAG_TEXT, AT(store_options.region), "REGION", OPENS_STORE, GROUP_STORE,
     .help = "The bucket's region", .aliases = {"backup-region"}},
    {"path-style", FLAG_SWITCH, AT(store_options.path_style), NULL, OPENS_STORE, GROUP_STORE,
     .help = "Name the bucket in the path, not the host", .aliases = {"backup-path-style"}},
    {"anonymous", FLAG_SWITCH, AT(store_options.anonymous), NULL, OPENS_STORE, GROUP_STORE,
     .help = "Read a public bucket, with no credentials", .aliases = {"no-sign-request"}},
    {"requester-pays", FLAG_SWITCH, AT(store_options.requester_pays), NULL, READS, GROUP_STORE,
     .help = "Agree to pay for reading an S3 bucket that asks it", .rare = true},
    {"token-command", FLAG_TEXT, AT(store_options.token_command), "CMD", READS, GROUP_STORE,
     .help = "A program that prints a Google or Azure token", .rare = true},
    {"store-timeout", FLAG_PERIOD, AT(store_options.timeout_ms), "DUR", OPENS_STORE, GROUP_STORE,
     .help = "Give up on a request silent this long (default 20s)",
     .aliases = {"timeout", "request-timeout"}},
    {"s3-client", FLAG_CHOICE, AT(store_options.s3_client), "curl|libs3", OPENS_STORE, GROUP_STORE,
     .help = "libs3 is for servers that take only SigV2", .rare = true},
    {"unchecked-tls", FLAG_SWITCH, AT(store_options.unchecked_tls), NULL, OPENS_STORE, GROUP_STORE,
     .help = "Let libs3 use HTTPS, though it checks no certificate", .rare = true},

    {"passphrase-env", FLAG_TEXT, AT(keys.passphrase_env), "VAR", READS, GROUP_KEYS,
     .help = "The variable that holds the chain's passphrase",
     .aliases = {"encryption-passphrase-env"}},
    {"passphrase-file", FLAG_FILE, AT(keys.passphrase_file), "FILE", READS, GROUP_KEYS,
     .help = "The file that holds the chain's passphrase",
     .aliases = {"encryption-passphrase-file"}},
    {"unwrap-command", FLAG_TEXT, AT(keys.unwrap_command), "CMD", READS, GROUP_KEYS,
     .help = "A program that unwraps a key service's keys"},
    {"kms-endpoint", FLAG_TEXT, AT(keys.kms_endpoint), "URL", READS, GROUP_KEYS,
     .help = "Where AWS's or Google's KMS answers, if not as usual", .rare = true},
    {"gcp-kms-key-resource", FLAG_TEXT, AT(keys.google_key), "NAME", READS, GROUP_KEYS,
     .help = "The Cloud KMS key, if not the one the chain names", .rare = true},
    {"azure-key-vault-id", FLAG_TEXT, AT(keys.azure_vault), "URL", READS, GROUP_KEYS,
     .help = "The Azure vault, or key, that may be called"},
    {"azure-wrap-algorithm", FLAG_TEXT, AT(keys.azure_algorithm), "ALG", READS, GROUP_KEYS,
     .help = "The writer's, if not RSA-OAEP-256", .rare = true},
    {"verify-key", FLAG_FILE, AT(keys.verify_key_file), "FILE", READS, GROUP_KEYS,
     .help = "The public key that signatures must fit"},
    {"require-signature", FLAG_SWITCH, AT(keys.require_signature), NULL, READS, GROUP_KEYS,
     .help = "Refuse a chain whose signatures are not checked"},

    {"json", FLAG_SWITCH, AT(json), NULL, EVERY, GROUP_OUTPUT,
     .help = "Print the report, or the error, as JSON"},
    {"log-format", FLAG_CHOICE, AT(log_format), "text|json", EVERY, GROUP_OUTPUT,
     .help = "The form of the log on stderr"},
    {"quiet", FLAG_SWITCH, AT(quiet), NULL, EVERY, GROUP_OUTPUT,
     .help = "Log only warnings and errors", .letter = 'q'},
    {"verbose", FLAG_SWITCH, AT(verbose), NULL, EVERY, GROUP_OUTPUT,
     .help = "Log more, such as what each tick costs", .letter = 'v'},
    {"help", FLAG_SWITCH, AT(help), NULL, EVERY, GROUP_OUTPUT, .help = "Explain the command",
     .letter = 'h', .no_variable = true},
    {"version", FLAG_SWITCH, AT(version), NULL, EVERY, GROUP_OUTPUT, .help = "Print the version",
     .letter = 'V', .no_variable = true},

    {"store", FLAG_FILE, AT(store), "STORE", OPENS_STORE, GROUP_SLUICE, .help = "STORE, as a flag",
     .aliases = {"backup-dir", "backup-target", "from", "from-dir"}, .no_variable = true},
    {"target", FLAG_FILE, AT(target), "TARGET", CONNECTS, GROUP_SLUICE, .help = "TARGET, as a flag",
     .no_variable = true},
    {"reset-target-data", FLAG_SWITCH, AT(reset_target_data), NULL, REPLAYS, GROUP_SLUICE,
     .help = "As --reseed, but only if the target has no cursor"},
    {"target-driver", FLAG_TEXT, AT(target_driver), "NAME", CONNECTS, GROUP_SLUICE,
     .help = "Not needed: TARGET tells"},
    {"encrypt", FLAG_SWITCH, AT(encrypt), NULL, READS, GROUP_SLUICE,
     .help = "Not needed: the chain tells"},
    {0},
};

const char *flag_spelling(const Flag *flag, size_t index)
{
    if (index == 0)
        return flag->name;
    return index <= ARRAY_LEN(flag->aliases) ? flag->aliases[index - 1] : NULL;
}

const Flag *flag_find(Slice name)
{
    for (const Flag *flag = flags; flag->name; flag++)
        for (size_t i = 0; flag_spelling(flag, i); i++)
            if (slice_is(name, flag_spelling(flag, i)))
                return flag;
    return NULL;
}

const Flag *flag_find_letter(char letter)
{
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->letter == letter)
            return flag;
    return NULL;
}

void flag_synopsis(const Flag *flag, Buffer *out)
{
    if (flag->letter)
        buffer_printf(out, "-%c, ", flag->letter);
    buffer_printf(out, "--%s", flag->name);
    if (flag->value)
        buffer_printf(out, " %s", flag->value);
}

void flag_variable(const char *name, Buffer *out)
{
    buffer_puts(out, "TAILRACE_");
    for (const char *c = name; *c; c++)
        buffer_putc(out, (char)(*c == '-' ? '_' : toupper((unsigned char)*c)));
}
