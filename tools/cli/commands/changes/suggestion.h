/* tools/cli/commands/changes/suggestion.h: the commands that `changes` suggests. */
#pragma once

#include "replay/query/history.h"
#include "tools/cli/options/options.h"

/* The change to go back before. A zeroed Suggestion has none. */
typedef struct {
    size_t link;
    Buffer schema, table;
    Buffer until; /* the commit before it; empty if that is older than every full */
} Suggestion;

/* Replaces the change that was noted before. */
void suggestion_note(Suggestion *suggestion, const Chain *chain, size_t link, RestorePoint before,
                     const char *schema, const char *table);

/* A command to paste into a shell, with this run's store and key flags, or why there is none. A
 * STORE that may hold a secret stays the word STORE. */
void suggestion_describe(const Suggestion *suggestion, const Chain *chain, const Options *options,
                         Buffer *out);
/* The same for undoing the transaction at position. */
void suggestion_describe_undo(const char *position, const Options *options, Buffer *out);
void suggestion_free(Suggestion *suggestion);
