/* replay/query/history.h: reads the changes of a stretch of a chain as the source made them: each
 * once, and only those of transactions that committed. It fetches no chunk of a link outside it. */
#pragma once

#include "chain/chunk/record.h"
#include "replay/replay.h"

/* A change that was kept, once its transaction has committed. */
typedef struct {
    Slice note;
    size_t link;
    Position position; /* its commit's */
    Position previous; /* the last commit before it at which a restore can stop; may be empty */
    /* Where only a link's id names that point, the link; else NULL. */
    const Link *previous_link;
} Happening;

typedef struct {
    Until since, until; /* both inclusive */
    size_t budget_bytes;
    void *context;
    /* Appends to note whatever tell will need of a change, or nothing to leave it out. */
    void (*keep)(void *context, size_t link, const Record *record, Buffer *note);
    /* False ends the reading early. */
    bool (*tell)(void *context, const Happening *happening);
    void (*progress)(void *context, uint64_t records, uint64_t total); /* may be NULL */
} HistoryReader;

/* What was not told as the source had it. The flags are about changes that were kept. */
typedef struct {
    size_t first, end; /* the links in range */
    bool unfinished;   /* the range ends inside their transaction */
    bool reordered;    /* smart compaction has merged some */
    /* Their transaction opens the first link, at its parent's end. That makes it a repeat, unless
     * the parent ends inside it, which only the parent's chunks could tell. */
    bool taken_for_repeat;
} HistoryCaveats;

/* chain was read from its start. Only the store and the keyring of parts are used. */
bool history_read(const ReplayParts *parts, const Chain *chain, const HistoryReader *reader,
                  HistoryCaveats *out, Error *err);
