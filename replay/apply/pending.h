/* replay/apply/pending.h: the source transactions that are read and not yet committed to the
 * target. It keeps memory within budget, and can always commit the whole links among them and
 * forget a transaction that is left open. */
#pragma once

#include "base/task.h"
#include "replay/job.h"
#include "replay/rows/batch.h"

/* What the target is asked to do with the changes so far, in this order. */
typedef struct {
    Batch batch;
    bool is_open; /* the target's transaction, at first */
    bool commits; /* the changes before links_end, with cursor */
    size_t links_end;
    Cursor cursor;
    ReplayStep step;
    bool writes_rest;
    size_t savepoint_at; /* within the rest; SIZE_MAX for none */
    bool committed;
} Flush;

typedef struct {
    Job *job;
    Batch batch;
    bool in_transaction; /* the target's, once it has done what it was asked */
    size_t whole_end;    /* the batch's changes before it are of whole source transactions */
    bool spilled;        /* the open one is partly written, after a savepoint */
    bool has_links;      /* whole links wait, ending at links_end, and nothing later is written */
    size_t links_end;
    bool may_overrun; /* whole links need not be committed before later rows are written */
    bool overran;     /* some were not, so a failure takes them back too */
    Cursor links_cursor;
    ReplayStep links_step, whole_step, open_step;
    int64_t since_ms;
    /* One batch is written while the next is read. The target is the writer's until it is idle. */
    Task writer;
    Flush flush;
} Pending;

/* careful rules out an overrun. */
void pending_init(Pending *pending, Job *job, bool careful);
/* Rolls back whatever is not committed. */
void pending_free(Pending *pending);

/* Waits for the writer, and fails if it did, now or before. */
bool pending_wait(Pending *pending, Error *err);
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
