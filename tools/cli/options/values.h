/* tools/cli/options/values.h: reads a flag's value as people type it. */
#pragma once

#include "tools/cli/options/flags.h"

/* Stores text in the flag's member of options. text is NULL for a bare switch. The error says
 * what is wrong with the value, and leaves naming the flag to the caller. */
bool value_store(const Flag *flag, const char *text, Options *options, Error *err);
