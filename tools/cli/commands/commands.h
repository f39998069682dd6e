/* tools/cli/commands/commands.h: the table of commands. The parser, the help, the man page and the
 * shell completions all read it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Run Run;

typedef enum {
    CMD_FOLLOW = 1 << 0,
    CMD_RESTORE = 1 << 1,
    CMD_STATUS = 1 << 2,
    CMD_INSPECT = 1 << 3,
    CMD_VERIFY = 1 << 4,
    CMD_CHANGES = 1 << 5,
    CMD_CHECK = 1 << 6,
    CMD_AUDIT = 1 << 7,
    CMD_PROMOTE = 1 << 8,
    CMD_HELP = 1 << 9,
    CMD_LIST = 1 << 10,
    CMD_EXPORT = 1 << 11,
    CMD_DIFF = 1 << 12,
    CMD_UNDO = 1 << 13,
} CommandBit;

typedef enum { OPERAND_NONE, OPERAND_OPTIONAL, OPERAND_REQUIRED } OperandNeed;

typedef struct {
    const char *name;
    CommandBit bit;
    OperandNeed store, target;
    const char *subject, *second_subject; /* the names of the last operands, or NULL */
    bool needs_subject;                   /* else the first is optional, as the second always is */
    const char *summary;
    const char *details; /* a paragraph of the man page */
    const char *example; /* what follows "tailrace NAME " */
    bool (*run)(Run *run, Error *err);
} Command;

/* Ends with a row whose name is NULL. */
extern const Command commands[];

/* NULL if there is none. */
const Command *command_find(const char *name);
/* "follow STORE TARGET" */
void command_synopsis(const Command *command, Buffer *out);

/* Each command prints its report, or fails and leaves printing to main. */
bool follow_run(Run *run, Error *err);
bool restore_run(Run *run, Error *err);
bool status_run(Run *run, Error *err);
bool inspect_run(Run *run, Error *err);
bool verify_run(Run *run, Error *err);
bool changes_run(Run *run, Error *err);
bool check_run(Run *run, Error *err);
bool audit_run(Run *run, Error *err);
bool promote_run(Run *run, Error *err);
bool list_run(Run *run, Error *err);
bool export_run(Run *run, Error *err);
bool diff_run(Run *run, Error *err);
bool undo_run(Run *run, Error *err);
bool help_run(Run *run, Error *err);
