/* replay/rows/identity.h: how a change finds its row. The manifest does not record the source's
 * replica identity, so it is told from the columns that a before-image has. Pure. */
#pragma once

#include "replay/rows/row.h"

typedef struct {
    ColumnList stored;  /* all but the generated columns */
    ColumnList primary; /* empty if there is no primary key that a change can name */
    const ColumnList *uniques;
    size_t unique_count;
    bool generated_key; /* some key has a generated column */
} Identity;

Identity identity_of(const Table *table, Arena *arena);
/* The primary key or unique key that before names, or NULL. */
const ColumnList *identity_key(const Identity *identity, const Cell *before);
