/* replay/names.h: the lists of names that a cursor keeps. Results live in arena. */
#pragma once

#include "chain/schema.h"

/* "schema.table", or "table" where there is no schema. */
const char *names_qualify(const char *schema, const char *table, Arena *arena);
const char *names_of_table(const Table *table, Arena *arena);
const char *names_of_column(const Table *table, Slice column, Arena *arena);
/* Copies name in, unless it is there. */
Names names_with(Names names, const char *name, Arena *arena);
Names names_with_all(Names names, Names more, Arena *arena);
/* Copies all of more in at the end, repeats too. */
Names names_append(Names names, Names more, Arena *arena);
Names names_without(Names names, const char *name, Arena *arena);
/* Copies the strings too. */
Names names_copy(Names names, Arena *arena);
