/* replay/schema/unenforced.h: constraints that the source's own rows break. A chain does not say
 * that a check or a NOT NULL is NOT VALID or NOT ENFORCED, so that shows only when a row breaks it.
 * Replay then goes on without it, and lists it as left out. Pure. */
#pragma once

#include "chain/schema.h"

/* The names under which the cursor keeps them. */
const char *unenforced_check(const Table *table, const Check *check, Arena *arena);
const char *unenforced_not_null(const Table *table, const Column *column, Arena *arena);

/* The constraint of table that a database's complaint is about, or NULL if it names none. A NOT
 * NULL counts only if with_not_null. */
const char *unenforced_named_in(const Table *table, const char *complaint, bool with_not_null,
                                Arena *arena);
/* unenforced without the constraints of that "schema.table". */
Names unenforced_without_table(Names unenforced, const char *table, Arena *arena);
/* schema without those constraints. */
const Schema *unenforced_remove(const Schema *schema, Names unenforced, Arena *arena);
