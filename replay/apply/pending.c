#include "replay/apply/pending.h"

#include <assert.h>

/* Readers of the standby see progress at least this often, link lengths allowing. */
enum { COMMIT_EVERY_MS = 1000, COSTLY_COMMIT_EVERY_MS = 4000 };
enum { WORTH_A_THREAD_BYTES = 128 * 1024 };

typedef enum { FLUSH_LINKS, FLUSH_EVERYTHING } FlushScope;

void pending_init(Pending *pending, Standby *standby, const ApplyOptions *options,
                  bool link_by_link)
{
    bool may_overrun = standby->target->costly_commits && !link_by_link &&
                       position_is_empty(options->limit.position);

    *pending = (Pending){.standby = standby,
                         .batch_bytes = options->batch_bytes,
                         .batch = {.target = standby->target,
                                   .in_source_order = options->in_source_order,
                                   .counts = standby->cursor.proof.counts},
                         .since_ms = standby_monotonic_ms(standby),
                         .overrun = may_overrun ? OVERRUN_ALLOWED : OVERRUN_BARRED};
}

/* Fails if the writer did, now or before. */
static bool wait_for_writer(Pending *pending, Error *err)
{
    Flush *flush = &pending->flush;
    bool ok = task_wait(&pending->writer, err);

    if (flush->committed) {
        ReplayStep *step = &flush->links.step;

        step->took_ms = standby_monotonic_ms(pending->standby) - pending->since_ms;
        pending->since_ms += step->took_ms;
        standby_committed(pending->standby, &flush->links.cursor, step);
    }
    flush->committed = pending->writes_large_row = false;
    if (!ok)
        pending->state = PENDING_FAILED;
    return ok;
}

void pending_free(Pending *pending)
{
    Error ignored;

    if (!wait_for_writer(pending, &ignored) || pending->state != PENDING_IDLE)
        pending->batch.target->ops->rollback(pending->batch.target);
    row_counts_rollback(pending->batch.counts);
    batch_clear(&pending->batch);
}

bool pending_begin(Pending *pending, Error *err)
{
    Target *target = pending->batch.target;

    if (!wait_for_writer(pending, err))
        return false;
    if (pending->state != PENDING_IDLE)
        return true;
    if (!target->ops->begin(target, TX_WRITE, err))
        return false;
    pending->state = PENDING_WRITING;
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

static bool has_waited(const Pending *pending)
{
    return standby_monotonic_ms(pending->standby) - pending->since_ms >=
           (pending->overrun == OVERRUN_BARRED ? COMMIT_EVERY_MS : COSTLY_COMMIT_EVERY_MS);
}

static bool run_flush(void *context, Error *err)
{
    Flush *flush = context;
    Batch *batch = &flush->batch;
    Target *target = batch->target;

    if (!flush->in_transaction && !target->ops->begin(target, TX_WRITE, err))
        return false;
    if (flush->links.any) {
        if (!batch_write(batch, flush->links.end, err) ||
            !cursor_write(target, &flush->links.cursor, err) || !target->ops->commit(target, err))
            return false;
        flush->committed = true;
        row_counts_commit(batch->counts);
        if (flush->writes_rest && !target->ops->begin(target, TX_WRITE, err))
            return false;
    }
    if (flush->savepoint_at != SIZE_MAX) {
        if (!batch_write(batch, flush->savepoint_at, err) || !target->ops->savepoint(target, err))
            return false;
        row_counts_savepoint(batch->counts);
    }
    return !flush->writes_rest || batch_write(batch, batch->count, err);
}

static bool run_and_clear(void *context, Error *err)
{
    bool ok = run_flush(context, err);

    batch_clear(&((Flush *)context)->batch);
    return ok;
}

/* Readies the next flush, and from here on takes it as done. */
static bool plan_flush(Pending *pending, FlushScope scope, Error *err)
{
    bool writes_rest = scope == FLUSH_EVERYTHING;
    bool spills = writes_rest && pending->batch.count > pending->whole_end &&
                  pending->state != PENDING_SPILLED;
    WaitingLinks *links = &pending->links;

    if (!wait_for_writer(pending, err))
        return false;
    /* A commit must not take part of the open transaction with it. */
    assert(!links->any || pending->state != PENDING_SPILLED);
    if (links->any && pending->overrun != OVERRUN_BARRED) {
        links->any = !writes_rest || has_waited(pending);
        pending->overrun = links->any ? OVERRUN_ALLOWED : OVERRUN_HAPPENED;
    }
    pending->flush = (Flush){.batch = pending->batch,
                             .in_transaction = pending->state != PENDING_IDLE,
                             .links = *links,
                             .writes_rest = writes_rest,
                             .savepoint_at = spills ? pending->whole_end : SIZE_MAX};
    /* After an overrun the links keep their counts, to commit with those that follow. */
    if (links->any) {
        standby_stamp(pending->standby, &pending->flush.links.cursor);
        *links = (WaitingLinks){0};
    }
    if (spills)
        pending->state = PENDING_SPILLED;
    else if (pending->state != PENDING_SPILLED)
        pending->state = writes_rest ? PENDING_WRITING : PENDING_IDLE;
    return true;
}

/* Keeps the batch, whose cells may be in use. */
static bool flush_now(Pending *pending, FlushScope scope, Error *err)
{
    if (!plan_flush(pending, scope, err))
        return false;
    task_start(&pending->writer, false, run_flush, &pending->flush);
    pending->batch.written = pending->flush.batch.written;
    return wait_for_writer(pending, err);
}

/* Hands the batch over, and starts a new one. */
static bool flush_behind(Pending *pending, FlushScope scope, Error *err)
{
    if (!plan_flush(pending, scope, err))
        return false;
    pending->batch = (Batch){.target = pending->batch.target,
                             .in_source_order = pending->batch.in_source_order,
                             .counts = pending->batch.counts};
    pending->whole_end = 0;
    pending->writes_large_row = batch_size_bytes(&pending->flush.batch) > 2 * pending->batch_bytes;
    task_start(&pending->writer, batch_size_bytes(&pending->flush.batch) > WORTH_A_THREAD_BYTES,
               run_and_clear, &pending->flush);
    return true;
}

bool pending_sync(Pending *pending, Error *err)
{
    return flush_now(pending, FLUSH_EVERYTHING, err);
}

void pending_clear(Pending *pending)
{
    assert(pending->batch.written == pending->batch.count);
    batch_clear(&pending->batch);
    pending->whole_end = 0;
}

bool pending_make_room(Pending *pending, Error *err)
{
    size_t limit = pending->batch_bytes;

    /* A row too large for any batch is written before the next is decoded, not beside it. */
    if (pending->writes_large_row && !wait_for_writer(pending, err))
        return false;
    /* A little grace lets most transactions end first, which spares the savepoint. */
    if (pending->batch.count > pending->whole_end)
        limit += limit / 4;
    return batch_size_bytes(&pending->batch) <= limit ||
           flush_behind(pending, FLUSH_EVERYTHING, err);
}

void pending_keep_open(Pending *pending)
{
    move_counts(&pending->open_step, &pending->whole_step);
    pending->whole_end = pending->batch.count;
    if (pending->state == PENDING_SPILLED)
        pending->state = PENDING_WRITING;
}

void pending_end_transaction(Pending *pending)
{
    pending->open_step.transactions = 1;
    pending_keep_open(pending);
}

bool pending_forget_open(Pending *pending, Error *err)
{
    Target *target = pending->batch.target;

    batch_truncate(&pending->batch, pending->whole_end);
    pending->open_step = (ReplayStep){0};
    if (pending->state != PENDING_SPILLED)
        return true;
    pending->state = PENDING_WRITING;
    pending->rollbacks++;
    if (!wait_for_writer(pending, err))
        return false;
    row_counts_rollback_to_savepoint(pending->batch.counts);
    return target->ops->rollback_to_savepoint(target, err);
}

void pending_end_links(Pending *pending, const Cursor *cursor, size_t links)
{
    assert(pending->state != PENDING_SPILLED);
    move_counts(&pending->whole_step, &pending->links.step);
    pending->links.step.links += links;
    pending->links.cursor = *cursor;
    pending->links.end = pending->whole_end;
    pending->links.any = true;
}

bool pending_commit_links(Pending *pending, Error *err)
{
    if (!pending->links.any)
        return wait_for_writer(pending, err);
    if (!flush_now(pending, FLUSH_LINKS, err))
        return false;
    if (pending->batch.written == pending->batch.count)
        pending_clear(pending);
    return true;
}

bool pending_commit_if_due(Pending *pending, Error *err)
{
    bool large = pending->state != PENDING_IDLE ||
                 batch_size_bytes(&pending->batch) > pending->batch_bytes / 2;
    bool due = has_waited(pending) || (large && pending->overrun == OVERRUN_BARRED);

    return !due || flush_behind(pending, FLUSH_LINKS, err);
}

void pending_settle(Pending *pending, Error *err)
{
    Error earlier;

    if (pending->state == PENDING_FAILED)
        return;
    if (!wait_for_writer(pending, &earlier) ||
        (err->kind != ERROR_STOPPED && !pending_commit_links(pending, &earlier)))
        *err = earlier;
}
