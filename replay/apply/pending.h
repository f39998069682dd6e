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

#include "replay/apply/advance.h"
#include "replay/rows/batch.h"

/* The target's transaction, as it will be once the writer is done.
 *
 *   IDLE    -> WRITING  pending_begin, or changes are written
 *   IDLE, WRITING -> SPILLED  part of the open source transaction is written
 *   SPILLED -> WRITING  that transaction ends, or is forgotten
 *   WRITING -> IDLE     whole links are committed
 *   any     -> FAILED   a call has failed with the writer's error; only pending_free is left */
typedef enum {
    PENDING_IDLE,    /* there is none */
    PENDING_WRITING, /* it holds only whole source transactions */
    PENDING_SPILLED, /* it also holds part of the open one, after a savepoint */
    PENDING_FAILED,
} PendingState;

/* Where commits are costly, later rows may be written while whole links still wait for theirs.
 * Those links are then lost with the rows if these fail.
 *
 *   ALLOWED <-> HAPPENED  at each write that finds links waiting; BARRED never changes */
typedef enum { OVERRUN_BARRED, OVERRUN_ALLOWED, OVERRUN_HAPPENED } Overrun;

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
    Standby *standby;
    size_t batch_bytes; /* how large a batch may grow */
    Batch batch;
    WaitingLinks links;
    size_t whole_end;
    ReplayStep whole_step, open_step; /* the counts past links.end, and past whole_end */
    int64_t since_ms;                 /* the last commit */

    PendingState state;
    Overrun overrun;
    uint64_t rollbacks; /* to the savepoint, so far */

    Task writer;
    Flush flush;
    bool writes_large_row; /* the flush under way is far over batch_bytes */
} Pending;

/* link_by_link rules out an overrun. */
void pending_init(Pending *pending, Standby *standby, const ApplyOptions *options,
                  bool link_by_link);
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
