/* replay/pending.h: the source transactions that are read and not yet committed to the target.
 * It keeps memory within budget, and can always commit the whole links among them and forget a
 * transaction that is left open. */
#pragma once

#include "replay/batch.h"
#include "replay/job.h"

typedef struct {
    Job *job;
    Batch batch;
    bool in_transaction; /* the target's */
    size_t whole_end;    /* the batch's changes before it are of whole source transactions */
    bool spilled;        /* the open one is partly written, after a savepoint */
    bool has_links;      /* whole links wait, ending at links_end, and nothing later is written */
    size_t links_end;
    Cursor links_cursor;
    ReplayStep links_step, whole_step, open_step;
    int64_t since_ms;
} Pending;

void pending_init(Pending *pending, Job *job);
/* Rolls back whatever is not committed. */
void pending_free(Pending *pending);

/* Begins the target's transaction unless it has begun. */
bool pending_begin(Pending *pending, Error *err);
/* Adds a change, whose cells are in batch.cells, to the open source transaction. */
void pending_add(Pending *pending, Mapped *mapped, Change change);
/* Writes everything, so that the target's reads show it. */
bool pending_sync(Pending *pending, Error *err);
/* Writes and forgets the changes if they have outgrown the budget. */
bool pending_make_room(Pending *pending, Error *err);
/* Forgets the changes, which must all be written. */
void pending_clear(Pending *pending);

void pending_end_transaction(Pending *pending);
bool pending_forget_open(Pending *pending, Error *err);

/* Notes that the transactions so far are whole links that lead to cursor, and commits them if they
 * are many, have waited long, or at_once is set. */
bool pending_end_links(Pending *pending, const Cursor *cursor, size_t links, bool at_once,
                       Error *err);
/* Commits the whole links that wait, if any. */
bool pending_commit_links(Pending *pending, Error *err);
