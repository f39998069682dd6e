/* chain/schema/read.h: the parts of a schema, from their JSON. Faults are kept in fields. */
#pragma once

#include "chain/fields.h"

/* More than any source allows. */
#define TABLE_LIMIT_COLUMNS 4096

void schema_read_type(Fields *fields, const json_t *json, Type *out);
void schema_read_table(Fields *fields, const json_t *json, Dialect dialect, Table *out);
