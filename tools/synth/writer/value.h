/* tools/synth/writer/value.h: from PostgreSQL's text output to the JSON in a chunk. */
#pragma once

#include "tools/synth/synth.h"

typedef struct {
    SynthEngine engine;
    bool in_change;
} Spelling;

/* text is NULL for SQL's NULL. With no type, it is an integer if it looks like one. */
void write_value(Spelling spelling, const SynthType *type, const char *text, Buffer *out);
