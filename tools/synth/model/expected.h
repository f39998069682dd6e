/* tools/synth/model/expected.h: expected.json, the source's tables after some of a chain's links:
 * [{"backup_id", "note", "tables": {"public.t": {"rows", "sha256"}}}]. */
#pragma once

#include <jansson.h>

#include "tools/synth/model/source.h"

/* Adds a table's entry to the object tables, and frees dump. */
void expected_add(json_t *tables, const char *schema, const char *name, Dump *dump);
/* The object "tables" for the source as it is now. The caller owns it. */
json_t *expected_tables(const Source *source);
/* Appends a line for each wanted table that differs, and is true if none does. found may have more:
 * a real chain's file does not list them all. */
bool expected_compare(json_t *wanted, json_t *found, Buffer *out);
