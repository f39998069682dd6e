/* replay/schema/relax.h: a schema less the rules that rows on their way to a state may break.
 * Pure. */
#pragma once

#include "chain/schema.h"

/* Without NOT NULL, checks, exclusions, foreign keys and unique indexes, but for the primary
 * key. */
Table relax_table(const Table *table, Arena *arena);
/* schema with each table that is named ("schema.table") relaxed. */
const Schema *relax_schema(const Schema *schema, Names tables, Arena *arena);
/* Drops each foreign key whose parent, or the unique key that it needs there, is gone. */
void relax_orphan_keys(Table *tables, size_t count, Arena *arena);
