/* replay/rows/spool.h: records that are set aside, in numbered parts, to be read back a part at a
 * time. What outgrows memory goes to a temporary file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Spool Spool;

Spool *spool_new(size_t part_count, size_t memory_bytes);
void spool_free(Spool *spool); /* accepts NULL */

bool spool_add(Spool *spool, size_t part, Slice record, Error *err);

/* record is borrowed for the call, which may add to other parts. */
typedef bool (*SpoolVisitor)(void *context, Slice record, Error *err);
/* Visits the records of a part, in no particular order, and leaves it empty. */
bool spool_take(Spool *spool, size_t part, SpoolVisitor visit, void *context, Error *err);
