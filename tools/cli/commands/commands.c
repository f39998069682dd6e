#include "tools/cli/commands/commands.h"

#include "base/text.h"

const Command commands[] = {
    {.name = "follow",
     .bit = CMD_FOLLOW,
     .store = OPERAND_REQUIRED,
     .target = OPERAND_REQUIRED,
     .summary = "Seed a standby and keep it up to date",
     .details = "An empty target is seeded from the newest full; any other resumes from its "
                "cursor. Outages "
                "of the store or the database are retried without end. A second follower on one "
                "target waits, "
                "and takes over when the first ends.",
     .example = "s3://backups/shop postgres://standby/shop",
     .run = follow_run},
    {.name = "restore",
     .bit = CMD_RESTORE,
     .store = OPERAND_REQUIRED,
     .target = OPERAND_REQUIRED,
     .summary = "Build a database, up to a point if you like",
     .details = "Replays to the tail or to --until, then puts back foreign keys and sets the "
                "sequences, so "
                "that the target is ready for writes.",
     .example = "/backups/shop before.db --until 0/1E24158",
     .run = restore_run},
    {.name = "status",
     .bit = CMD_STATUS,
     .store = OPERAND_REQUIRED,
     .target = OPERAND_REQUIRED,
     .summary = "Show the lag, and whether the writer is alive",
     .details = "Lag is the time since the oldest unapplied link closed, so a quiet source shows "
                "0. It exits "
                "0 in any state, unless a threshold is passed.",
     .example = "/backups/shop standby.db --max-lag 10m",
     .run = status_run},
    {.name = "list",
     .bit = CMD_LIST,
     .store = OPERAND_REQUIRED,
     .summary = "Show every chain under a prefix, and its writer",
     .details =
         "Finds the chains at or under STORE, at five requests each, and needs no key and no "
         "standby. A chain that cannot be read exits 3, and a passed threshold 1.",
     .example = "s3://backups --max-writer-age 10m",
     .run = list_run},
    {.name = "inspect",
     .bit = CMD_INSPECT,
     .store = OPERAND_REQUIRED,
     .subject = "ID",
     .summary = "List the chain, or show one link",
     .details =
         "Lists the last 20 links with their gaps and schema changes. With ID, shows that link's "
         "tables and chunks. It needs no key.",
     .example = "s3://backups/shop --all",
     .run = inspect_run},
    {.name = "verify",
     .bit = CMD_VERIFY,
     .store = OPERAND_REQUIRED,
     .summary = "Read every object, and say what is restorable",
     .details = "Checks parentage, signatures, checksums and decoding, and lists every problem. "
                "With no key, "
                "only the hashes of an encrypted chain are checked.",
     .example = "s3://backups/shop",
     .run = verify_run},
    {.name = "changes",
     .bit = CMD_CHANGES,
     .store = OPERAND_REQUIRED,
     .summary = "Find a change, and the commit just before it",
     .details =
         "Lists committed changes, each once, and ends with the restore command for the commit "
         "before "
         "the last. A delete often holds only the key, so --where on another column misses it.",
     .example = "/backups/shop --table customers --where id=77",
     .run = changes_run},
    {.name = "undo",
     .bit = CMD_UNDO,
     .store = OPERAND_REQUIRED,
     .subject = "POSITION",
     .needs_subject = true,
     .summary = "Print the SQL that reverses one transaction",
     .details = "POSITION is the transaction's, as changes prints it. The old values come from "
                "replaying the chain. A value that has changed since is left alone. Read the SQL, "
                "then run it at the source: tailrace connects to no database.",
     .example = "/backups/shop 0/1962818 >undo.sql",
     .run = undo_run},
    {.name = "diff",
     .bit = CMD_DIFF,
     .store = OPERAND_REQUIRED,
     .subject = "FROM",
     .second_subject = "TO",
     .needs_subject = true,
     .summary = "Compare two points, as counts, JSON lines or SQL",
     .details =
         "FROM and TO are POINTs. TO is the tail by default, and may be the earlier one. The "
         "SQL is one transaction that takes the rows from FROM to TO, with foreign keys and "
         "unique keys in force.",
     .example = "/backups/shop \"1h ago\" --table orders --format jsonl",
     .run = diff_run},
    {.name = "export",
     .bit = CMD_EXPORT,
     .store = OPERAND_REQUIRED,
     .summary = "Write tables at any point as CSV, JSON lines or SQL",
     .details = "One table goes to stdout, and with --output each goes to a file. The CSV is what "
                "PostgreSQL's COPY reads back exactly.",
     .example = "/backups/shop --table orders --until \"1h ago\"",
     .run = export_run},
    {.name = "check",
     .bit = CMD_CHECK,
     .store = OPERAND_REQUIRED,
     .target = OPERAND_OPTIONAL,
     .summary = "Try the store, keys and target; change nothing",
     .details =
         "Reads the chain and one chunk, tries the keys, and asks the target whether it grants the "
         "rights and can hold the column types. The first failure sets the exit code.",
     .example = "s3://backups/shop postgres://standby/shop",
     .run = check_run},
    {.name = "audit",
     .bit = CMD_AUDIT,
     .store = OPERAND_REQUIRED,
     .target = OPERAND_REQUIRED,
     .summary = "Compare every value with the chain",
     .details = "Rebuilds the tables at the target's cursor in an encrypted temporary file, and "
                "compares. It "
                "needs no source, and the follower may keep running. A difference exits 4.",
     .example = "/backups/shop standby.db --table orders",
     .run = audit_run},
    {.name = "promote",
     .bit = CMD_PROMOTE,
     .target = OPERAND_REQUIRED,
     .summary = "Stop following, and ready the target for writes",
     .details =
         "Stops this target's follower, puts back foreign keys, moves each sequence past its data, "
         "and fences the target against any later follow. It needs neither store nor source, and "
         "is "
         "safe to repeat. To drain the store first, run follow --once.",
     .example = "postgres://standby/shop",
     .run = promote_run},
    {.name = "help",
     .bit = CMD_HELP,
     .subject = "TOPIC",
     .summary = "Explain a command, or all flags",
     .details =
         "TOPIC is a command, or flags. The topics man, bash and zsh print this page and the shell "
         "completions.",
     .example = "flags",
     .run = help_run},
    {0},
};

const Command *command_find(const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

static void add_operand(OperandNeed need, const char *name, Buffer *out)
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
        add_operand(command->needs_subject ? OPERAND_REQUIRED : OPERAND_OPTIONAL, command->subject,
                    out);
    if (command->second_subject)
        add_operand(OPERAND_OPTIONAL, command->second_subject, out);
}
