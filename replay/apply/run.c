#include "replay/apply/run.h"

#include "replay/apply/applier.h"
#include "replay/names.h"

typedef struct {
    Job *job;
    const Care *care;
    Span span;
    Migration migration;
    Applier applier;
    size_t last_read;
    /* Since Pending was last told that links had ended. */
    size_t links_read;
    bool took_transaction;
} Run;

static bool loosen(Run *run, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;
    Names relax = run->care->relax;

    if (!run->migration.active)
        return true;
    if (!job->parts.target->ddl_commits) {
        if (!pending_begin(&a->pending, err))
            return false;
    } else if (relax.count) {
        /* A kill would leave the constraints off, so the cursor says so first. */
        a->cursor.relaxed = names_with_all(a->cursor.relaxed, relax, &job->arena);
        if (!job_store_cursor(job, &a->cursor, err))
            return false;
    }
    return migration_loosen(job, &run->migration, &a->cursor, err) ||
           WRAP(err, "link %s", run->migration.link->id);
}

static bool read_link(Run *run, size_t index, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;
    const Link *link = job->chain->links[index];

    if (!applier_read_link(a, index, err))
        return false;
    run->last_read = index;
    run->links_read++;
    run->took_transaction |= a->took;
    if (job->met_stop)
        return true;
    cursor_move_to(&a->cursor, link, &job->arena);
    a->cursor.schema_created_ns = link->created_ns;
    a->cursor.next_link_unsure &= !a->took;
    return true;
}

/* The cursor after the last whole transaction that was read. */
static Cursor cursor_so_far(Run *run)
{
    Job *job = run->job;
    Applier *a = &run->applier;
    bool unfinished = job->met_stop || a->transactions.open;
    const Link *link = job->chain->links[unfinished ? a->boundary.link : run->last_read];
    Cursor cursor = a->cursor;

    if (unfinished)
        cursor_move_to(&cursor, link, &job->arena);
    cursor.link_unfinished = unfinished;
    cursor.bookmark = bookmark_at(link, a->boundary.chunk, a->boundary.record);
    transactions_store(&a->transactions, &cursor, &job->arena);
    return cursor;
}

static void end_links(Run *run, const Cursor *cursor)
{
    pending_end_links(&run->applier.pending, cursor, run->links_read);
    run->links_read = 0;
    run->took_transaction = false;
}

/* Reads until the span ends or the stop is met, and commits along the way where it may. */
static bool read_links(Run *run, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;

    for (size_t i = run->span.first; i < run->span.end; i = locate_incremental(job->chain, i + 1)) {
        if (!read_link(run, i, err))
            return false;
        if (job->met_stop)
            break;
        if (a->transactions.open || run->migration.active)
            continue;

        Cursor cursor = cursor_so_far(run);
        end_links(run, &cursor);
        if (run->care->link_by_link && !pending_commit_links(&a->pending, err))
            return WRAP(err, "link %s", cursor.link_id);
        if (!run->care->link_by_link && !pending_commit_if_due(&a->pending, err))
            return false;
        if (stop_is_reached(&job->stop, cursor.commit))
            break;
    }
    return true;
}

static bool commit(Run *run, const Cursor *cursor, Error *err)
{
    end_links(run, cursor);
    return pending_commit_links(&run->applier.pending, err);
}

static bool tighten_and_commit(Run *run, Cursor *cursor, Error *err)
{
    Job *job = run->job;

    if (!job->parts.target->ddl_commits)
        return pending_sync(&run->applier.pending, err) &&
               migration_tighten(job, &run->migration, cursor, err) && commit(run, cursor, err);
    cursor->tightening = true;
    return commit(run, cursor, err) && migration_tighten(job, &run->migration, cursor, err) &&
           job_store_cursor(job, cursor, err);
}

static bool commit_rest(Run *run, Error *err)
{
    Job *job = run->job;
    Pending *pending = &run->applier.pending;
    bool cursor_moves = job->met_stop ? run->took_transaction : run->links_read > 0;

    if (!cursor_moves)
        return pending_commit_links(pending, err);

    Cursor cursor = cursor_so_far(run);
    /* The link's DDL may have come after the stop, so then nothing is dropped or narrowed. */
    bool tightens = run->migration.active && !job->met_stop;
    bool ok = pending_forget_open(pending, err) &&
              (tightens ? tighten_and_commit(run, &cursor, err) : commit(run, &cursor, err));
    return ok || WRAP(err, "link %s", job->chain->links[run->last_read]->id);
}

static void report_failure(const Run *run, RunReport *out)
{
    const Applier *a = &run->applier;
    const Mapped *blocked = a->pending.flush.batch.blocked;

    out->lost_good_links = a->pending.overran;
    if (!blocked)
        return;
    out->blocked = arena_strdup(&run->job->arena, blocked->name);
    out->blocked_was_altered = names_contain(a->cursor.altered, blocked->name);
}

static bool execute(Run *run, RunReport *out, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;

    applier_init(a, job, &run->span, &run->migration, run->care->link_by_link);
    bool ok = cascade_rules_check_filter(run->migration.link->schema, &job->cursor.filter, err) &&
              loosen(run, err) && read_links(run, err) && commit_rest(run, err);
    if (!ok) {
        pending_settle(&a->pending, err);
        report_failure(run, out);
    }
    applier_free(a);
    return ok;
}

bool run_links(Job *job, const Location *from, const Care *care, RunReport *out, Error *err)
{
    Run run = {.job = job, .care = care, .span = span_from(job, from), .last_read = from->next};
    Span *span = &run.span;
    bool ok = false;

    *out = (RunReport){0};
    if (!migration_plan(job, job->chain->links[span->schema_link], care->relax,
                        span->schema_link < span->fresh, &run.migration, err))
        goto done;
    if (!run.migration.active)
        span_extend(job, span);
    ok = span_end_at_break(job, span, run.migration.active, err) && execute(&run, out, err);
done:
    out->span = *span;
    out->migrates = run.migration.active;
    migration_free(&run.migration);
    return ok;
}
