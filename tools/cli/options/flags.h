/* tools/cli/options/flags.h: every command and flag. The parser, the help, the man page and the
 * shell completions all read these two tables. */
#pragma once

#include "tools/cli/options/options.h"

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
} CommandBit;

typedef enum { OPERAND_NONE, OPERAND_OPTIONAL, OPERAND_REQUIRED } Need;

struct Command {
    const char *name;
    CommandBit bit;
    Need store, target;
    const char *subject; /* the name of a last, optional operand, or NULL */
    const char *summary;
    const char *details; /* a paragraph of the man page */
    const char *example; /* what follows "tailrace NAME " */
    bool (*run)(Run *run, Error *err);
};

typedef enum {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_FILE,     /* likewise; the shell completes file names */
    FLAG_CHOICE,   /* likewise; Flag.value lists the choices, as "text|json" */
    FLAG_LIST,     /* Names; the flag repeats, and commas part its value */
    FLAG_REPEATED, /* Names; the flag repeats */
    FLAG_DURATION, /* int64_t milliseconds */
    FLAG_PERIOD,   /* likewise, but more than 0 */
    FLAG_SIZE,     /* int64_t bytes */
    FLAG_NUMBER,   /* int64_t, 0 or more */
    FLAG_POINT,    /* Until */
} FlagKind;

typedef enum {
    GROUP_MAIN,
    GROUP_RECOVERY,
    GROUP_STORE,
    GROUP_KEYS,
    GROUP_OUTPUT,
    GROUP_SLUICE,
    GROUP_COUNT,
} FlagGroup;

typedef struct {
    const char *name; /* without the dashes */
    FlagKind kind;
    size_t offset;     /* in Options */
    const char *value; /* how the help names it; NULL for a switch */
    unsigned commands; /* CommandBits */
    FlagGroup group;
    const char *help;
    char letter;
    const char *aliases[4];
    bool no_variable; /* no TAILRACE_ variable sets it */
} Flag;

/* Both end with a row whose name is NULL. */
extern const Command commands[];
extern const Flag flags[];
extern const char *const group_names[GROUP_COUNT];

/* NULL if there is none. */
const Command *command_find(const char *name);
/* By its name or an alias. */
const Flag *flag_find(Slice name);
const Flag *flag_find_letter(char letter);
/* "follow STORE TARGET" */
void command_synopsis(const Command *command, Buffer *out);
/* "-q, --quiet", "--interval DUR" */
void flag_synopsis(const Flag *flag, Buffer *out);
/* "TAILRACE_MIN_INTERVAL" */
void flag_variable(const char *name, Buffer *out);
