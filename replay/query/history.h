/* replay/query/history.h: reads the changes of a stretch of a chain as the source made them: each
 * once, and only those of transactions that committed. It fetches no chunk of a link outside it.
 * Not thread-safe. */
#pragma once

#include "chain/chunk/record.h"
#include "replay/query/history_range.h"

typedef struct History History;

/* A commit at which a restore can stop. */
typedef struct {
    Position position; /* may be empty */
    const Link *link;  /* where only a link's id names the point; else NULL */
    bool before_ddl;   /* then, as in Until */
} RestorePoint;

/* A change that was kept, once its transaction has committed. */
typedef struct {
    Slice note;
    size_t link;
    Position position; /* its commit's */
    bool is_last;      /* of those that were kept of its transaction */
    bool was_merged;   /* smart compaction has rewritten its link */
    RestorePoint previous;
} Happening;

typedef struct {
    Bounds bounds;
    /* A feed stops at a gap, and where it could miss a change. Any other reader is told all that
     * there is, and the gap fails the reading at its end. */
    bool is_feed;
    void *context;
    /* Appends to note whatever tell will need of a change, or nothing to leave it out. */
    void (*keep)(void *context, size_t link, const Record *record, Buffer *note);
    /* These two end the reading early with false. before_drops is a point at which each table that
     * the link drops still exists, and has its last rows. */
    bool (*tell)(void *context, const Happening *happening);
    bool (*end_link)(void *context, size_t link, RestorePoint before_drops);
} HistoryReader;

/* What was not told as the source had it. The flags are about changes that were kept. */
typedef struct {
    size_t first, end; /* the links in range */
    bool unfinished;   /* the range ends inside their transaction */
    bool reordered;    /* smart compaction has merged some */
    /* Their transaction opens the first link, at its parent's end. That makes it a repeat, unless
     * the parent ends inside it, which only the parent's chunks could tell. */
    bool taken_for_repeat;
    bool is_complete; /* no link that is yet to come can fall in the range */
} HistoryCaveats;

/* Borrows both. */
History *history_new(Query *query, const HistoryReader *reader);
void history_free(History *history); /* accepts NULL */

/* Loads query->chain as of the last poll, and reads the range. It may be called again, also after a
 * failure that may pass, and then goes on from the last change that it told. ERROR_GAP if the range
 * reaches into pruned links or over a gap; out is filled in even then. */
bool history_read(History *history, HistoryCaveats *out, Error *err);
