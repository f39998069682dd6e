/* tools/cli/commands/changes/undo.h: the restore command that `changes` suggests. */
#pragma once

#include "tools/cli/options/options.h"

/* Ready to paste into a shell, with this run's store and key flags. A STORE that may hold a secret
 * stays the word STORE. */
void undo_command(const Options *options, const char *table, const char *until, Buffer *out);
