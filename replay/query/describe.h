/* replay/query/describe.h: a chain's tables and schema changes, as people read them. */
#pragma once

#include "base/jsonout.h"
#include "chain/chain.h"

/* As --table takes it: with no schema if that is "public", or a MySQL database. */
void describe_table_name(Dialect source, const char *schema, const char *name, Buffer *out);
/* A new array of texts such as "+customers.tier", "-orders" and "~products.price". */
json_t *describe_schema_changes(const Link *link);
