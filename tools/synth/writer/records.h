/* tools/synth/writer/records.h: rows and changes whose images are JSON already. */
#pragma once

#include "tools/synth/writer/state.h"

/* Starts a record's line in w->line, and a transaction if it needs one. The caller appends the
 * images, each with a comma before it, and passes the result to record_end. */
bool record_begin(Synth *w, const char *kind, const SynthTable *table);
void record_end(Synth *w, bool began);
/* Adds w->line to the next full. */
void record_stage(Synth *w, const SynthTable *table);
