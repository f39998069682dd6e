/* tools/synth/model/dump.h: a table's rows as COPY prints them, with the columns in byte order of
 * their names. */
#pragma once

#include "base/digest.h"
#include "tools/synth/synth.h"

/* A zeroed Dump is empty. */
typedef struct {
    Arena arena;
    char **lines;
    size_t count;
} Dump;

/* One value as COPY prints it. */
void dump_value(const char *value, Buffer *out);
void dump_add(Dump *dump, const SynthTable *table, SynthValues row);
/* Sorts the lines and appends them to out. */
void dump_write(Dump *dump, Buffer *out);
/* The hash of those bytes, as expected.json has it. */
DigestText dump_hash(Dump *dump);
void dump_free(Dump *dump);
