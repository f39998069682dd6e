/* base/command.h: runs a user's command line in sh, for a short answer that may be a secret. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    const char *line;
    Slice input;                  /* its whole standard input */
    const char *const *variables; /* "NAME=value" up to a NULL, added to ours; may be NULL */
    bool quiet;                   /* discards its standard error */
    const char *hint;             /* the next step, should it fail */
} ShellCommand;

/* Appends its standard output, which is never moved once read, so that the caller can wipe it.
 * A status other than 0, a minute's wait or 64 KiB of output is ERROR_TRANSIENT. */
bool command_run(const ShellCommand *command, Buffer *output, Error *err);
