/* tools/synth/model/respell.h: turns a value that SQLite or MySQL holds back into PostgreSQL's
 * text, by the table of types in docs/targets.md. */
#pragma once

#include <jansson.h>

#include "tools/synth/model/client.h"

/* type is the column's in a manifest, or NULL if that is not known. A value that is not in the
 * documented form comes back in a spelling that no source has. */
const char *respell(ClientKind kind, const json_t *type, const char *value, Arena *arena);
