/* replay/query/history_range.h: the links that --since and --until span. Pure. */
#pragma once

#include "replay/log/limit.h"

typedef struct {
    size_t first;    /* the first incremental in range, or limit.end */
    size_t sure_end; /* links from here to limit.end matter only if a transaction is left open */
    Position since;  /* if not empty, transactions that commit before it are out of range */
    Limit limit;
} Range;

bool range_plan(const Chain *chain, const Until *since, const Until *until, Arena *arena,
                Range *out, Error *err);
