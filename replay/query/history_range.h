/* replay/query/history_range.h: the links that --since and --until span. Pure. */
#pragma once

#include "replay/log/until.h"

typedef struct {
    size_t first;    /* the first incremental in range, or stop.limit */
    size_t sure_end; /* links from here to stop.limit matter only if a transaction is left open */
    Position since;  /* if not empty, transactions that commit before it are out of range */
    Stop stop;
} Range;

bool range_plan(const Chain *chain, const Until *since, const Until *until, Arena *arena,
                Range *out, Error *err);
