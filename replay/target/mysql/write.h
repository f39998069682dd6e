/* replay/target/mysql/write.h: sets of rows as statements, each for as many rows as it can take. */
#pragma once

#include "replay/target/mysql/batch.h"

/* Adds the statements of a set, number index of its call, for the table stored under name. */
bool mydb_add_set(MydbBatch *batch, const RowSet *set, size_t index, const char *name, Error *err);
