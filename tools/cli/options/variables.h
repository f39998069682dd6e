/* tools/cli/options/variables.h: the TAILRACE_* variables. */
#pragma once

#include "tools/cli/options/options.h"

/* NULL if it is unset or empty, which is what NAME= means in an environment file. Such a file can
 * also leave a carriage return, spaces or quotes around the value, and those are taken off. */
const char *variable_read(const char *name, Arena *arena);
/* Warns of each one that sets nothing, such as TAILRACE_DELAY, and says what may have been meant.
 * It never shows a value. */
void variables_warn_of_unknown(const Options *options);
