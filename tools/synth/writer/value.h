/* tools/synth/writer/value.h: from PostgreSQL's text output to the JSON in a chunk. */
#pragma once

#include "tools/synth/synth.h"

/* A value's spelling depends on its source, and on whether it is in a change or in a full. */
typedef struct {
    SynthEngine engine;
    bool in_change;
} Spelling;

/* text is NULL for SQL's NULL. With no type, it is an integer if it looks like one. */
void write_value(Spelling spelling, const SynthType *type, const char *text, Buffer *out);
