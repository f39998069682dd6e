/* replay/target/mysql/computed.h: generated columns that MySQL would get wrong. They are ordinary
 * ones there, and computed here. */
#pragma once

#include "replay/target/mysql/batch.h"

/* The set with the generated columns that MySQL cannot compute added to it. */
bool mydb_add_computed(MydbBatch *batch, const RowSet *set, Arena *arena, RowSet *out, Error *err);
