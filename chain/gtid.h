/* chain/gtid.h: sets of transactions, as MySQL, MariaDB and Vitess name them. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef struct GtidRun GtidRun;

/* A zeroed GtidSet is empty and ready. It borrows the text that is added to it. */
typedef struct {
    GtidRun *runs;
    size_t count;
} GtidSet;

/* Adds "<uuid>:1-5:7,<uuid>:tag:1" or MariaDB's "0-1-17,1-2-3", which may still hold JSON's escape
 * for a line break. keyspace and shard are empty but for Vitess. False if text is malformed. */
bool gtid_add(GtidSet *set, Slice text, Slice keyspace, Slice shard);
/* Sorts both sets. */
bool gtid_contains(GtidSet *whole, GtidSet *part);
void gtid_free(GtidSet *set);
