/* replay/query/describe.h: a chain's tables and schema changes, as people read them. */
#pragma once

#include "base/jsonout.h"
#include "chain/tally.h"

/* As --table takes it: with no schema if that is "public", or a MySQL database. */
void describe_table_name(Dialect source, const char *schema, const char *name, Buffer *out);
/* A value for --table that takes just that table. */
void describe_table_glob(const Table *table, Buffer *out);
/* "customers: 10 deletes; orders: 2 inserts, 1 update" */
void describe_tallies(Dialect source, const Tallies *tallies, Buffer *out);
/* A new object with schema, name and rows; unless is_full, also a count for each kind of change. */
json_t *describe_tally_json(const Tally *tally, bool is_full);
/* "table notes dropped", "table people altered: +people.note" */
void describe_delta(Dialect source, const Delta *delta, Buffer *out);
/* A new array of texts such as "+customers.tier", "-orders" and "~products.price". */
json_t *describe_schema_changes(const Link *link);
