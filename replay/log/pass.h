/* replay/log/pass.h: reads the records of a stretch of incrementals, without applying them. */
#pragma once

#include "chain/chunk/feed.h"
#include "replay/replay.h"

/* Where a record lies in a chain. */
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

/* Reads from `from` to just before the link `end`. Borrows parts and chain. */
void pass_start(Pass *pass, const ReplayParts *parts, const Chain *chain, Place from, size_t end,
                size_t budget_bytes);
/* The next record of the source's log, or NULL at the end; pass->next.link is its link. Records
 * that fill an added column are checked and left out. */
bool pass_read(Pass *pass, const Record **out, Error *err);
void pass_free(Pass *pass);
