/* tools/cli/commands/changes/undo.h: the restore command that `changes` suggests. */
#pragma once

#include "replay/query/history.h"
#include "tools/cli/options/options.h"

/* The change to undo. A zeroed Undo is ready for undo_note. */
typedef struct {
    size_t link;
    Buffer schema, table;
    Buffer until; /* the commit before it; empty if that is older than every full */
} Undo;

/* Replaces the change that was noted before. */
void undo_note(Undo *undo, const Chain *chain, const Happening *happening, const char *schema,
               const char *table);
/* A command to paste into a shell, with this run's store and key flags, or why there is none. A
 * STORE that may hold a secret stays the word STORE. */
void undo_describe(const Undo *undo, const Chain *chain, const Options *options, Buffer *out);
void undo_free(Undo *undo);
