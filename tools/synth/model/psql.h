/* tools/synth/model/psql.h: what a model source does, as a script for psql. Each appends to out. */
#pragma once

#include "tools/synth/synth.h"

/* Creates a table if before is NULL, drops it if after is, and else alters it. */
void psql_table(const SynthTable *before, const SynthTable *after, Buffer *out);
/* Makes PostgreSQL log whole rows, as a keyless table needs. */
void psql_identity(const SynthTable *table, Buffer *out);
void psql_copy(const SynthTable *table, SynthValues const *rows, size_t count, Buffer *out);
/* As synth_change. */
void psql_change(const SynthTable *table, SynthValues before, SynthValues after, Buffer *out);
void psql_truncate(const SynthTable *table, Buffer *out);
