/* chain/crypto/fingerprint.h: sluice's hash of a schema. A signature covers the tables of a schema
 * change only through it. */
#pragma once

#include "base/buffer.h"

/* Each takes JSON as it stands in a manifest, which must be valid, and gives hex. */
void fingerprint_schema(Slice schema, char out[65]);
void fingerprint_table(Slice table, char out[65]);
