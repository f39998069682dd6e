/* tools/synth/writer/schema.h: tables as a manifest describes them. */
#pragma once

#include "tools/synth/synth.h"

/* By name. Never changed once made, so links share it. */
typedef struct {
    const SynthTable **tables;
    size_t count;
} TableSet;

const SynthTable *table_set_find(TableSet set, const char *schema, const char *name);
/* The set with table in place of the one so named, or without that one if table is NULL. */
TableSet table_set_with(TableSet set, const char *schema, const char *name, const SynthTable *table,
                        Arena *arena);

/* Each appends members of a manifest, with a comma before each. */
void write_schema(SynthEngine engine, TableSet set, Buffer *out);
void write_schema_hash(SynthEngine engine, TableSet set, Buffer *out);
void write_schema_delta(SynthEngine engine, TableSet before, TableSet after, Buffer *out);
/* The "schema" member of an entry that names a table, with a comma after it, if it has one. */
void write_table_schema(SynthEngine engine, const SynthTable *table, Buffer *out);
