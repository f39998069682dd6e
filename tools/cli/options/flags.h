/* tools/cli/options/flags.h: the table of flags. The parser, the help, the man page and the shell
 * completions all read it. */
#pragma once

#include "tools/cli/options/options.h"

typedef enum {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_FILE,     /* likewise; the shell completes file names */
    FLAG_CHOICE,   /* likewise; Flag.value lists the choices, as "text|json" */
    FLAG_LIST,     /* Names; the flag repeats, and commas separate its items */
    FLAG_REPEATED, /* Names; the flag repeats */
    FLAG_DURATION, /* int64_t milliseconds */
    FLAG_PERIOD,   /* likewise, but more than 0 */
    FLAG_SIZE,     /* int64_t bytes */
    FLAG_NUMBER,   /* int64_t, 0 or more */
    FLAG_POINT,    /* Point */
} FlagKind;

typedef enum {
    GROUP_MAIN,
    GROUP_RECOVERY,
    GROUP_TARGET,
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
    bool rare;        /* left out of a command's --help, which must fit a screen */
} Flag;

/* Ends with a row whose name is NULL. */
extern const Flag flags[];
extern const char *const group_names[GROUP_COUNT];

/* Its name for index 0, then each alias, then NULL. */
const char *flag_spelling(const Flag *flag, size_t index);
/* By its name or an alias. NULL if there is none. */
const Flag *flag_find(Slice name);
const Flag *flag_find_letter(char letter);
/* "-q, --quiet", "--interval DUR" */
void flag_synopsis(const Flag *flag, Buffer *out);
/* "TAILRACE_MIN_INTERVAL" */
void flag_variable(const char *name, Buffer *out);
