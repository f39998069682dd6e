/* tools/cli/options/suggest.h: finds what a mistyped word was meant to be. */
#pragma once

#include "tools/cli/options/flags.h"

/* NULL if nothing is near. */
const Command *suggest_command(const char *typed);
/* Among the flags of these CommandBits. */
const Flag *suggest_flag(Slice typed, unsigned command_bits);
/* For another tool's flag whose setting we take some other way: how. NULL for any other word. */
const char *suggest_setting(Slice typed);
