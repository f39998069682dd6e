#include "replay/apply/advance.h"

#include "replay/apply/run.h"
#include "replay/names.h"
#include "replay/schema/migration.h"

typedef struct {
    Care care;
    size_t careful_end; /* the links before it are still in question */
    Error cause;        /* the failure to report, if no care helps */
} Retry;

/* Ends a schema change whose rows were committed before a kill. */
static bool finish_tightening(Job *job, Error *err)
{
    Cursor cursor = job->cursor;
    Migration migration;
    size_t index;

    if (!cursor.tightening || cursor.link_unfinished || !locate_link(job->chain, &cursor, &index))
        return true;

    bool ok = migration_plan(job, job->chain->links[index], (Names){0}, true, &migration, err) &&
              migration_tighten(job, &migration, &cursor, err) &&
              job_store_cursor(job, &cursor, err);
    migration_free(&migration);
    return ok;
}

/* Whether rows may rightly break a constraint on the way to the link's end. */
static bool may_relax(const Job *job, const Care *care, const RunReport *run)
{
    if (!run->blocked || names_contain(care->relax, run->blocked) ||
        names_contain(job->cursor.hand_made, run->blocked))
        return false;
    /* Where DDL commits, finding out costs the constraint, so there must be a reason to think
     * so. */
    return !job->parts.target->ddl_commits || locate_is_merged(job->chain, run->span.first) ||
           job->cursor.next_link_unsure || run->blocked_was_altered;
}

/* After run failed with err: whether a more careful way is left. If not, err says why. */
static bool plan_retry(Job *job, const RunReport *run, Retry *retry, Error *err)
{
    Care *care = &retry->care;
    bool redoes_good_links = run->lost_good_links && err->kind != ERROR_STOPPED;

    if (err->kind != ERROR_DIVERGED && !redoes_good_links)
        return false;
    /* The first refusal names the row; one with the constraint off can only name the table. */
    if (care->relax.count == 0 || run->blocked)
        retry->cause = *err;
    if (!care->link_by_link && run->span.end - run->span.first > 1 && !run->migrates) {
        care->link_by_link = true;
        retry->careful_end = run->span.end;
        return true;
    }
    if (may_relax(job, care, run)) {
        care->relax = names_with(care->relax, run->blocked, &job->arena);
        return true;
    }
    *err = retry->cause;
    return false;
}

static bool is_done(const Job *job, const Location *location)
{
    return location->next >= job->stop.limit || job->met_stop ||
           stop_is_reached(&job->stop, job->cursor.commit);
}

bool advance_to_stop(Job *job, Error *err)
{
    Retry retry = {0};
    Location location;
    RunReport run;

    if (!finish_tightening(job, err))
        return false;
    while (locate_cursor(job->chain, &job->cursor, &location, err)) {
        if (is_done(job, &location))
            return true;
        if (location.next >= retry.careful_end)
            retry.care.link_by_link = false;
        if (run_links(job, &location, &retry.care, &run, err)) {
            if (run.span.end >= job->stop.limit)
                return true;
            retry.care.relax = (Names){0};
            continue;
        }
        job->met_stop = false;
        if (!plan_retry(job, &run, &retry, err))
            break;
    }
    return false;
}
