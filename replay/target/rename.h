/* replay/target/rename.h: a new name for a table, a column or an enum's label, and what it does to
 * a schema. Pure. */
#pragma once

#include "chain/schema.h"

typedef enum { RENAME_TABLE, RENAME_COLUMN, RENAME_LABEL } RenameKind;

typedef struct {
    RenameKind kind;
    const char *schema, *table; /* for RENAME_TABLE, table is the same as from */
    const char *column;         /* the label's column; else empty */
    const char *from, *to;
} Rename;

typedef struct {
    const Rename *items;
    size_t count;
} Renames;

/* Copies rename and its strings in at the end. */
Renames renames_with(Renames renames, Rename rename, Arena *arena);
Renames renames_copy(Renames renames, Arena *arena);

/* schema after the renames, made in order. Keys, indexes, defaults and expressions follow, as they
 * do in a database; views and the schema's text do not. A label of one of PostgreSQL's named types
 * changes in every column of that type. A rename of something that schema lacks does nothing. */
const Schema *renames_apply(const Schema *schema, Renames renames, Arena *arena);
/* Whether rename, a RENAME_LABEL in schema, changes the labels of that column of table. */
bool rename_reaches(const Schema *schema, const Rename *rename, const Table *table,
                    const Column *column);
/* expr, which is SQL of that dialect, with a column or a label under its new name. */
const char *rename_in_expression(const char *expr, const Rename *rename, Dialect dialect,
                                 Arena *arena);
