#include "replay/apply/advance.h"

#include "replay/apply/run.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/schema/migration.h"

typedef struct {
    Care care;
    size_t careful_end; /* the links before it are still in question */
    Error cause;        /* the failure to report, if no care helps */
} Retry;

/* Ends a schema change whose rows were committed before a kill. */
static bool finish_tightening(Standby *standby, InferencePolicy policy, Advance *out, Error *err)
{
    Cursor cursor = standby->cursor;
    Inferences inferences = {policy, &cursor.health.warnings, &standby->arena};
    Migration migration;
    size_t index;

    if (!cursor.schema.tightening || cursor.place.link_unfinished ||
        !locate_link(standby->chain, &cursor, &index))
        return true;

    MigrationRequest request = {.link = standby->chain->links[index], .begun = true};
    bool ok = migration_plan(standby, &request, &migration, err) &&
              migration_tighten(&migration, &cursor, &inferences, err) &&
              standby_store(standby, &cursor, err);
    out->in_doubt = inferences.in_doubt;
    migration_free(&migration);
    return ok;
}

/* Whether rows may rightly break a constraint on the way to the link's end. */
static bool may_relax(const Standby *standby, const Care *care, const RunReport *run)
{
    if (!run->objecting || names_contain(care->relax, run->objecting) ||
        names_contain(standby->cursor.schema.hand_made, run->objecting))
        return false;
    /* Where DDL commits, finding out costs the constraint, so there must be a reason to think
     * so. */
    return !standby->target->ddl_commits || chain_link_is_merged(standby->chain, run->span.first) ||
           standby->cursor.place.next_link_unsure || run->objecting_was_altered ||
           run->may_be_unenforced;
}

/* After run failed with err: whether a more careful way is left. If not, err says why. */
static bool plan_retry(Standby *standby, const RunReport *run, Retry *retry, Error *err)
{
    Care *care = &retry->care;
    bool redoes_good_links = run->lost_good_links && err->kind != ERROR_STOPPED;

    /* The links before the one with those rows are committed by now, so it comes first. */
    if (run->met_stranger && !run->lost_good_links && !care->judges_rows) {
        care->judges_rows = true;
        return true;
    }
    if (run->reading_failed && !care->blanks_values) {
        care->blanks_values = true;
        return true;
    }
    if (err->kind != ERROR_DIVERGED && !redoes_good_links)
        return false;
    /* The first refusal names the row; one with the constraint off can only name the table. */
    if (care->relax.count == 0 || run->objecting)
        retry->cause = *err;
    if (!care->link_by_link && run->span.end - run->span.first > 1 && !run->migrates) {
        care->link_by_link = true;
        retry->careful_end = run->span.end;
        return true;
    }
    if (may_relax(standby, care, run)) {
        care->relax = names_with(care->relax, run->objecting, &standby->arena);
        return true;
    }
    *err = retry->cause;
    return false;
}

/* Rows that do not fit a table that rests on an inference show that the inference was wrong. That
 * is a doubt like any other, and not drift. */
static void doubt_if_unproven(const RunReport *run, Error *err)
{
    if (err->kind == ERROR_DIVERGED && run->unproven_for)
        error_set(err, ERROR_REFUSED, HINT_HEAL, "%s; that table is unproven, since %s",
                  err->message, run->unproven_for);
}

bool advance_to_limit(Standby *standby, const ApplyOptions *options, Advance *out, Error *err)
{
    const Limit *limit = &options->limit;
    Retry retry = {0};
    Location location;
    RunReport run;

    *out = (Advance){0};
    if (!migration_finish_renames(standby, err) ||
        !finish_tightening(standby, options->inferences, out, err))
        return false;
    while (locate_cursor(standby->chain, &standby->cursor, &location, err)) {
        if (location.next >= limit->end || limit_is_reached(limit, standby->cursor.place.commit))
            return true;
        if (options->prove && full_check_reached(standby->chain, limit->end, &standby->cursor)) {
            out->pause = PAUSE_AT_FULL;
            return true;
        }
        if (location.next >= retry.careful_end)
            retry.care.link_by_link = false;
        if (run_links(standby, options, &location, &retry.care, &run, err)) {
            out->limit_met = run.limit_met;
            out->pause = run.pause;
            out->waiting_at = run.waiting_at;
            if (run.pause || run.limit_met || run.span.end >= limit->end)
                return true;
            retry.care.relax = (Names){0};
            retry.care.judges_rows = retry.care.blanks_values = false;
        } else if (!plan_retry(standby, &run, &retry, err)) {
            out->in_doubt = run.in_doubt;
            doubt_if_unproven(&run, err);
            break;
        }
    }
    return false;
}
