/* replay/apply/pending.h: the source transactions that are read and not yet committed to the
 * target. It keeps memory within budget, and can always commit the whole links among them and
 * forget a transaction that is left open. The batch holds, in this order:
 *
 *   whole links | whole transactions of the link being read | the open transaction
 *               ^ links.end                                 ^ whole_end
 *
 * One batch is written while the next is read. So use the target only after
 * pending_begin, pending_sync or pending_commit_links, which wait for that. */
#pragma once

#include "replay/rows/batch.h"

/* Whole links that wait for a commit. */
typedef struct {
    bool any;
    size_t end; /* of their changes in the batch */
    Cursor cursor;
    ReplayStep step;
} WaitingLinks;

/* What the writer does with a batch: commits the links, if any, then writes the rest if asked. */
typedef struct {
    Batch batch;
    bool in_transaction; /* the target's, at first */
    WaitingLinks links;
    bool writes_rest;
    size_t savepoint_at; /* within the rest; SIZE_MAX for none */
    bool committed;      /* set by the writer */
} Flush;

typedef struct {
    Job *job;
    Batch batch;
    WaitingLinks links;
    size_t whole_end;
    ReplayStep whole_step, open_step; /* the counts past links.end, and past whole_end */
    int64_t since_ms;                 /* the last commit */

    bool in_transaction; /* the target's, once the writer is done */
    bool spilled;        /* the open transaction is partly written, after a savepoint */
    uint64_t rollbacks;  /* to that savepoint, so far */
    /* Where commits are costly, later rows may be written while whole links still wait. Those links
     * are then lost with the rows if these fail. */
    bool may_overrun, overran;

    Task writer;
    Flush flush;
    bool failure_told; /* a call has already failed with the writer's error */
} Pending;

/* link_by_link rules out an overrun. */
void pending_init(Pending *pending, Job *job, bool link_by_link);
/* Rolls back whatever is not committed. */
void pending_free(Pending *pending);

/* Begins the target's transaction unless it has begun. */
bool pending_begin(Pending *pending, Error *err);
/* Adds a change, whose cells are in batch.cells, to the open source transaction. */
void pending_add(Pending *pending, Mapped *mapped, Change change);
/* Writes everything, so that the target's reads show it. */
bool pending_sync(Pending *pending, Error *err);
/* Hands the changes to the writer if they have outgrown the budget. */
bool pending_make_room(Pending *pending, Error *err);
/* Forgets the changes, which must all be written. */
void pending_clear(Pending *pending);

void pending_end_transaction(Pending *pending);
/* Puts the changes so far beyond pending_forget_open, and counts no transaction. */
void pending_keep_open(Pending *pending);
bool pending_forget_open(Pending *pending, Error *err);

/* Notes that the transactions so far complete that many more links, and lead to cursor. */
void pending_end_links(Pending *pending, const Cursor *cursor, size_t links);
/* Commits the links that wait: at once, or if they are large or have waited long. */
bool pending_commit_links(Pending *pending, Error *err);
bool pending_commit_if_due(Pending *pending, Error *err);

/* For after the failure in err. Commits the whole links before it, so that they need not be fetched
 * again. If the writer has failed too, it was at earlier rows, and its error replaces err. */
void pending_settle(Pending *pending, Error *err);
