/* chain/schema/shared.h: the schemas of a chain's links. Each manifest has the whole schema, and a
 * change seldom touches more than a few tables. So equal schemas are kept once, and different ones
 * share the tables that they have in common. */
#pragma once

#include "chain/pool.h"
#include "chain/schema.h"

/* tables and views are those members of a manifest's schema, as JSON. The result's value is the
 * Schema. NULL if it cannot be read. */
Pooled *shared_schema_hold(Pool *pool, Slice tables, Slice views, Dialect dialect, Error *err);
void shared_schema_release(Pooled *item); /* accepts NULL */
