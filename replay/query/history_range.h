/* replay/query/history_range.h: the links that --since, --after and --until span. */
#pragma once

#include "replay/query/point.h"

/* An Until of UNTIL_END leaves that side open. */
typedef struct {
    Until since, until;
    bool after; /* the range starts just past since, and not at it */
} Bounds;

typedef struct {
    size_t first;    /* the first incremental to read, or limit.end */
    size_t shown;    /* transactions that commit in the links before this one are out of range */
    size_t sure_end; /* links from here to limit.end matter only if a transaction is left open */
    Position since;  /* if not empty, transactions that commit before it are out of range */
    bool after;      /* and so is one that commits at it */
    Limit limit;
    size_t gap; /* the first link with a gap before it that lies in range; else SIZE_MAX */
} Range;

/* Sets query->chain, read back no further than bounds call for. ERROR_GAP if the range reaches into
 * links that were pruned. */
bool range_load(Query *query, const Bounds *bounds, Arena *arena, Range *out, Error *err);
/* The range from the link after links[done] on, in the chain that query has. */
bool range_resume(const Query *query, size_t done, const Until *until, Arena *arena, Range *out,
                  Error *err);
