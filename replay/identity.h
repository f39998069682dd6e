/* replay/identity.h: how a change finds its row. The manifest does not record the source's
 * replica identity, so it is told from the columns that a before-image has. Pure. */
#pragma once

#include "replay/target/rows.h"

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

/* Whether row has every one of columns; a key also needs them not to be NULL. */
bool row_has(const Cell *row, ColumnList columns);
bool row_has_key(const Cell *row, ColumnList key);
bool rows_agree(const Cell *a, const Cell *b, ColumnList columns);
/* Whether after gives one of columns a value other than before's. */
bool row_changes(const Cell *before, const Cell *after, ColumnList columns);
/* A copy of row, cells and all. */
Cell *row_copy(const Table *table, const Cell *row, Arena *arena);
/* A RowVisitor that sets the bool at context. */
bool row_note_found(void *context, const Cell *row, Error *err);
/* "id=5, tag='a'", for those of columns that row has. */
void row_describe(const Table *table, const Cell *row, ColumnList columns, Buffer *out);
