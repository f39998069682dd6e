/* replay/history_range.h: the links that --since and --until span, and a pass over their records.
 */
#pragma once

#include "chain/chunk/feed.h"
#include "replay/until.h"

typedef struct {
    size_t first;    /* the first incremental in range, or stop.limit */
    size_t sure_end; /* links from here to stop.limit matter only if a transaction is left open */
    Position since;  /* if not empty, transactions that commit before it are out of range */
    Stop stop;
} Range;

bool range_plan(const Chain *chain, const Until *since, const Until *until, Arena *arena,
                Range *out, Error *err);

/* Where a record lies. */
typedef struct {
    size_t link, chunk;
    uint64_t record; /* within the chunk */
} Place;

typedef struct {
    const Chain *chain;
    size_t end;
    Place next;
    uint64_t in_link; /* records of next.link that have been given or passed */
    const ChunkRef **chunks;
    Feed *feed;
    bool is_open;
} Pass;

/* Reads the incrementals from `from` to just before the link `end`. */
void pass_start(Pass *pass, const ReplayParts *parts, const Chain *chain, Place from, size_t end,
                size_t budget_bytes);
/* The next record of the source's log, or NULL at the end. pass->next.link is its link. */
bool pass_read(Pass *pass, const Record **out, Error *err);
void pass_free(Pass *pass);
