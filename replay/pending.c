#include "replay/pending.h"

/* Readers of the standby see progress at least this often, link lengths allowing. */
enum { COMMIT_EVERY_MS = 1000 };

void pending_init(Pending *pending, Job *job)
{
    *pending = (Pending){
        job, {job->parts.target, job->options->in_source_order}, .since_ms = job_monotonic_ms(job)};
}

void pending_free(Pending *pending)
{
    if (pending->in_transaction)
        pending->batch.target->ops->rollback(pending->batch.target);
    batch_clear(&pending->batch);
}

bool pending_begin(Pending *pending, Error *err)
{
    Target *target = pending->batch.target;

    if (!pending->in_transaction && !target->ops->begin(target, TX_WRITE, err))
        return false;
    pending->in_transaction = true;
    return true;
}

void pending_add(Pending *pending, Mapped *mapped, Change change)
{
    ReplayStep *step = &pending->open_step;

    batch_add(&pending->batch, mapped, change);
    step->inserts += change.op == ROWS_INSERT;
    step->updates += change.op == ROWS_UPDATE;
    step->deletes += change.op == ROWS_DELETE;
    step->truncates += change.op == ROWS_CLEAR;
}

static void move_counts(ReplayStep *from, ReplayStep *to)
{
    to->transactions += from->transactions;
    to->inserts += from->inserts;
    to->updates += from->updates;
    to->deletes += from->deletes;
    to->truncates += from->truncates;
    *from = (ReplayStep){0};
}

bool pending_commit_links(Pending *pending, Error *err)
{
    if (!pending->has_links)
        return true;
    pending->has_links = false;
    if (!pending_begin(pending, err) || !batch_write(&pending->batch, pending->links_end, err))
        return false;
    pending->links_step.took_ms = job_monotonic_ms(pending->job) - pending->since_ms;
    if (!job_commit(pending->job, &pending->links_cursor, &pending->links_step, err))
        return false;
    pending->in_transaction = false;
    pending->links_step = (ReplayStep){0};
    pending->since_ms = job_monotonic_ms(pending->job);
    return true;
}

bool pending_sync(Pending *pending, Error *err)
{
    Batch *batch = &pending->batch;

    if (!pending_commit_links(pending, err) || !pending_begin(pending, err))
        return false;
    if (batch->count > pending->whole_end && !pending->spilled) {
        if (!batch_write(batch, pending->whole_end, err) ||
            !batch->target->ops->savepoint(batch->target, err))
            return false;
        pending->spilled = true;
    }
    return batch_write(batch, batch->count, err);
}

void pending_clear(Pending *pending)
{
    batch_clear(&pending->batch);
    pending->whole_end = 0;
}

bool pending_make_room(Pending *pending, Error *err)
{
    size_t limit = job_batch_bytes(pending->job);

    /* A little grace lets most transactions end first, which spares the savepoint. */
    if (pending->batch.count > pending->whole_end)
        limit += limit / 4;
    if (batch_size_bytes(&pending->batch) <= limit)
        return true;
    if (!pending_sync(pending, err))
        return false;
    pending_clear(pending);
    return true;
}

void pending_end_transaction(Pending *pending)
{
    pending->open_step.transactions = 1;
    move_counts(&pending->open_step, &pending->whole_step);
    pending->whole_end = pending->batch.count;
    pending->spilled = false;
}

bool pending_forget_open(Pending *pending, Error *err)
{
    Target *target = pending->batch.target;
    bool spilled = pending->spilled;

    batch_truncate(&pending->batch, pending->whole_end);
    pending->open_step = (ReplayStep){0};
    pending->spilled = false;
    return !spilled || target->ops->rollback_to_savepoint(target, err);
}

bool pending_end_links(Pending *pending, const Cursor *cursor, size_t links, bool at_once,
                       Error *err)
{
    bool written = pending->in_transaction;

    move_counts(&pending->whole_step, &pending->links_step);
    pending->links_step.links += links;
    pending->links_cursor = *cursor;
    pending->links_end = pending->whole_end;
    pending->has_links = true;
    if (!at_once && !written &&
        batch_size_bytes(&pending->batch) <= job_batch_bytes(pending->job) / 2 &&
        job_monotonic_ms(pending->job) - pending->since_ms < COMMIT_EVERY_MS)
        return true;
    if (!pending_commit_links(pending, err))
        return false;
    pending_clear(pending);
    return true;
}
