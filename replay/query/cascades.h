/* replay/query/cascades.h: which tables a change in a MySQL source may have changed as well. Its
 * log leaves out what its foreign keys do. Pure. */
#pragma once

#include "chain/chunk/record.h"
#include "chain/schema.h"

/* Whether key, which is one of child's, changes child's rows unrecorded. */
bool cascades_unrecorded(const Table *child, const ForeignKey *key);
/* Whether record, a change to the parent of such a key, may have set it off. */
bool cascades_set_off(const ForeignKey *key, const Record *record);
/* The tables that record may cascade into, directly or not. The list lives in arena. */
Names cascades_reach(const Schema *schema, const Record *record, Arena *arena);
