#include "tools/cli/options/flags.h"

#include <ctype.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/cli/run.h"

const Command commands[] = {
    {"follow", CMD_FOLLOW, OPERAND_REQUIRED, OPERAND_REQUIRED, NULL,
     "Seed a standby and keep it up to date",
     "An empty target is seeded from the newest full; any other resumes from its cursor. Outages "
     "of the store or the database are retried without end. A second follower on one target waits, "
     "and takes over when the first ends.",
     "s3://backups/shop postgres://standby/shop", follow_run},
    {"restore", CMD_RESTORE, OPERAND_REQUIRED, OPERAND_REQUIRED, NULL,
     "Build a database, up to a point if you like",
     "Replays to the tail or to --until, then puts back foreign keys and sets the sequences, so "
     "that the target is ready for writes.",
     "/backups/shop before.db --until 0/1E24158", restore_run},
    {"status", CMD_STATUS, OPERAND_REQUIRED, OPERAND_REQUIRED, NULL,
     "Show the lag, and whether the writer is alive",
     "Lag is the time since the oldest unapplied link closed, so a quiet source shows 0. It exits "
     "0 in any state, unless a threshold is passed.",
     "/backups/shop standby.db --max-lag 10m", status_run},
    {"inspect", CMD_INSPECT, OPERAND_REQUIRED, OPERAND_NONE, "ID",
     "List the chain, or show one link",
     "Lists the last 20 links with their gaps and schema changes. With ID, shows that link's "
     "tables and chunks. It needs no key.",
     "s3://backups/shop --all", inspect_run},
    {"verify", CMD_VERIFY, OPERAND_REQUIRED, OPERAND_NONE, NULL,
     "Read every object, and say what is restorable",
     "Checks parentage, signatures, checksums and decoding, and lists every problem. With no key, "
     "only the hashes of an encrypted chain are checked.",
     "s3://backups/shop", verify_run},
    {"changes", CMD_CHANGES, OPERAND_REQUIRED, OPERAND_NONE, NULL,
     "Find a change, and the commit just before it",
     "Lists committed changes, each once, and ends with the restore command for the commit before "
     "the last. A delete often holds only the key, so --where on another column misses it.",
     "/backups/shop --table customers --where id=77", changes_run},
    {"check", CMD_CHECK, OPERAND_REQUIRED, OPERAND_OPTIONAL, NULL,
     "Try the store, keys and target; change nothing",
     "Reads the chain and one chunk, tries the keys, and asks the target whether it grants the "
     "rights and can hold the column types. The first failure sets the exit code.",
     "s3://backups/shop postgres://standby/shop", check_run},
    {"audit", CMD_AUDIT, OPERAND_REQUIRED, OPERAND_REQUIRED, NULL,
     "Compare every value with the chain",
     "Rebuilds the tables at the target's cursor in an encrypted temporary file, and compares. It "
     "needs no source, and the follower may keep running. A difference exits 4.",
     "/backups/shop standby.db --table orders", audit_run},
    {"promote", CMD_PROMOTE, OPERAND_NONE, OPERAND_REQUIRED, NULL,
     "Stop following, and ready the target for writes",
     "Stops this target's follower, puts back foreign keys, moves each sequence past its data, "
     "and fences the target against any later follow. It needs neither store nor source, and is "
     "safe to repeat. To drain the store first, run follow --once.",
     "postgres://standby/shop", promote_run},
    {"help", CMD_HELP, OPERAND_NONE, OPERAND_NONE, "TOPIC", "Explain a command, or all flags",
     "TOPIC is a command, or flags. The topics man, bash and zsh print this page and the shell "
     "completions.",
     "flags", help_run},
    {0},
};

enum {
    REPLAYS = CMD_FOLLOW | CMD_RESTORE,
    FILTERS = REPLAYS | CMD_CHANGES | CMD_CHECK | CMD_AUDIT,
    READS = FILTERS | CMD_STATUS | CMD_INSPECT | CMD_VERIFY,
    CONNECTS = REPLAYS | CMD_STATUS | CMD_CHECK | CMD_AUDIT | CMD_PROMOTE,
    EVERY = READS | CMD_PROMOTE | CMD_HELP,
};

const char *const group_names[GROUP_COUNT] = {
    [GROUP_MAIN] = "Flags", [GROUP_RECOVERY] = "Recovery", [GROUP_STORE] = "Store",
    [GROUP_KEYS] = "Keys",  [GROUP_OUTPUT] = "Output",     [GROUP_SLUICE] = "From sluice",
};

#define AT(member) offsetof(Options, member)

const Flag flags[] = {
    {"once", FLAG_SWITCH, AT(once), NULL, CMD_FOLLOW, GROUP_MAIN, .help = "Catch up, then exit"},
    {"interval", FLAG_PERIOD, AT(interval_ms), "DUR", CMD_FOLLOW, GROUP_MAIN,
     .help = "Time between checks of the store (default 30s)", .aliases = {"poll-interval"}},
    {"min-interval", FLAG_PERIOD, AT(min_interval_ms), "DUR", CMD_FOLLOW, GROUP_MAIN,
     .help = "Adapt to the writer, checking at most this often"},
    {"max-interval", FLAG_PERIOD, AT(max_interval_ms), "DUR", CMD_FOLLOW, GROUP_MAIN,
     .help = "Adapt to the writer, checking at least this often"},
    {"since", FLAG_POINT, AT(since), "POINT", CMD_CHANGES, GROUP_MAIN,
     .help = "Start at this link id, position or time"},
    {"until", FLAG_POINT, AT(until), "POINT", REPLAYS | CMD_CHANGES, GROUP_MAIN,
     .help = "Stop at this link id, position or time, inclusive"},
    {"apply-delay", FLAG_DURATION, AT(apply_delay_ms), "DUR", CMD_FOLLOW | CMD_STATUS, GROUP_MAIN,
     .help = "How far the target is kept behind the source"},
    {"table", FLAG_LIST, AT(filter.include), "GLOB", FILTERS, GROUP_MAIN,
     .help = "Take only these tables; repeats", .aliases = {"include-table"}},
    {"exclude-table", FLAG_LIST, AT(filter.exclude), "GLOB", FILTERS, GROUP_MAIN,
     .help = "Leave these tables out; repeats"},
    {"where", FLAG_REPEATED, AT(where), "COL=VALUE", CMD_CHANGES, GROUP_MAIN,
     .help = "Only rows with this value, before or after; repeats"},
    {"listen", FLAG_TEXT, AT(listen), "ADDR", CMD_FOLLOW, GROUP_MAIN,
     .help = "Serve metrics and status; a bare port is loopback"},
    {"memory", FLAG_SIZE, AT(memory_bytes), "SIZE", REPLAYS | CMD_VERIFY | CMD_CHANGES | CMD_AUDIT,
     GROUP_MAIN, .help = "Memory to work in (default 256MiB)"},
    {"max-lag", FLAG_DURATION, AT(max_lag_ms), "DUR", CMD_STATUS, GROUP_MAIN,
     .help = "Exit 1 if the lag, beyond the delay, is longer"},
    {"max-writer-age", FLAG_DURATION, AT(max_writer_age_ms), "DUR", CMD_STATUS, GROUP_MAIN,
     .help = "Exit 1 if the writer's heartbeat is older"},
    {"all", FLAG_SWITCH, AT(all), NULL, CMD_INSPECT, GROUP_MAIN,
     .help = "List every link, not the last 20"},
    {"sequence-margin", FLAG_NUMBER, AT(sequence_margin), "N", CMD_RESTORE | CMD_PROMOTE,
     GROUP_MAIN, .help = "Leave N values unused in each sequence"},

    {"reseed", FLAG_SWITCH, AT(reseed), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Rebuild the target from a full; needs --yes"},
    {"yes", FLAG_SWITCH, AT(yes), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Confirm that the target's tables may be replaced", .letter = 'y'},
    {"accept-gap", FLAG_LIST, AT(accept_gaps), "ID", REPLAYS, GROUP_RECOVERY,
     .help = "Go on over the possible gap before this link; repeats"},
    {"accept-inferred", FLAG_SWITCH, AT(accept_inferred), NULL, REPLAYS, GROUP_RECOVERY,
     .help = "Go on where a new column's old values are unknown"},
    {"at-chain-id", FLAG_TEXT, AT(at_chain_id), "ID", REPLAYS, GROUP_RECOVERY,
     .help = "The link at which a target with no cursor stands"},
    {"stream-id", FLAG_TEXT, AT(stream_id), "ID", REPLAYS | CMD_CHECK, GROUP_RECOVERY,
     .help = "The row of sluice_cdc_state to adopt"},

    {"endpoint", FLAG_TEXT, AT(store_options.endpoint), "URL", READS, GROUP_STORE,
     .help = "An S3 server other than AWS", .aliases = {"backup-endpoint"}},
    {"region", FLAG_TEXT, AT(store_options.region), "REGION", READS, GROUP_STORE,
     .help = "The bucket's region", .aliases = {"backup-region"}},
    {"path-style", FLAG_SWITCH, AT(store_options.path_style), NULL, READS, GROUP_STORE,
     .help = "Name the bucket in the path, not the host", .aliases = {"backup-path-style"}},
    {"anonymous", FLAG_SWITCH, AT(store_options.anonymous), NULL, READS, GROUP_STORE,
     .help = "Read a public bucket, with no credentials", .aliases = {"no-sign-request"}},
    {"store-timeout", FLAG_PERIOD, AT(store_options.timeout_ms), "DUR", READS, GROUP_STORE,
     .help = "Give up on a request that is silent this long",
     .aliases = {"timeout", "request-timeout"}},
    {"s3-client", FLAG_CHOICE, AT(store_options.s3_client), "curl|libs3", READS, GROUP_STORE,
     .help = "libs3 is for servers that take only SigV2"},
    {"unchecked-tls", FLAG_SWITCH, AT(store_options.unchecked_tls), NULL, READS, GROUP_STORE,
     .help = "Let libs3 use HTTPS, though it checks no certificate"},

    {"passphrase-env", FLAG_TEXT, AT(keys.passphrase_env), "VAR", READS, GROUP_KEYS,
     .help = "The variable that holds the chain's passphrase",
     .aliases = {"encryption-passphrase-env"}},
    {"passphrase-file", FLAG_FILE, AT(keys.passphrase_file), "FILE", READS, GROUP_KEYS,
     .help = "The file that holds it", .aliases = {"encryption-passphrase-file"}},
    {"unwrap-command", FLAG_TEXT, AT(keys.unwrap_command), "CMD", READS, GROUP_KEYS,
     .help = "A program that unwraps a key service's keys"},
    {"kms-endpoint", FLAG_TEXT, AT(keys.kms_endpoint), "URL", READS, GROUP_KEYS,
     .help = "Where AWS KMS answers, if not in the key's region"},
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

    {"store", FLAG_FILE, AT(store), "STORE", READS, GROUP_SLUICE, .help = "STORE, as a flag",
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

const Command *command_find(const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

const Flag *flag_find(Slice name)
{
    for (const Flag *flag = flags; flag->name; flag++) {
        if (slice_is(name, flag->name))
            return flag;
        for (size_t i = 0; i < ARRAY_LEN(flag->aliases) && flag->aliases[i]; i++)
            if (slice_is(name, flag->aliases[i]))
                return flag;
    }
    return NULL;
}

const Flag *flag_find_letter(char letter)
{
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->letter == letter)
            return flag;
    return NULL;
}

static void add_operand(Need need, const char *name, Buffer *out)
{
    if (need != OPERAND_NONE)
        buffer_printf(out, need == OPERAND_REQUIRED ? " %s" : " [%s]", name);
}

void command_synopsis(const Command *command, Buffer *out)
{
    buffer_puts(out, command->name);
    add_operand(command->store, "STORE", out);
    add_operand(command->target, "TARGET", out);
    if (command->subject)
        add_operand(OPERAND_OPTIONAL, command->subject, out);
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
