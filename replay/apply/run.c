#include "replay/apply/run.h"

#include <assert.h>

#include "replay/apply/applier.h"
#include "replay/apply/prefetch.h"
#include "replay/names.h"

static bool loosen(Applier *a, Names relax, Error *err)
{
    Standby *standby = a->standby;
    const Migration *migration = a->migration;

    if (migration->active && !standby->target->ddl_commits && !pending_begin(&a->pending, err))
        return false;
    if (!migration_check(migration, &a->cursor, &a->inferences, err))
        return WRAP(err, "link %s", migration->link->id);
    /* A kill would leave the constraints off, so the cursor says so first. */
    if (standby->target->ddl_commits)
        a->cursor.schema.relaxed = names_with_all(a->cursor.schema.relaxed, relax, &standby->arena);
    return !migration->active ||
           migration_loosen(migration, standby, &a->cursor, &a->inferences, err) ||
           WRAP(err, "link %s", migration->link->id);
}

static bool tighten_and_commit(Applier *a, Migration *migration, Cursor *cursor, Error *err)
{
    if (!a->standby->target->ddl_commits)
        return pending_sync(&a->pending, err) &&
               migration_tighten(migration, cursor, &a->inferences, err) &&
               applier_commit(a, cursor, err);
    cursor->schema.tightening = true;
    return applier_commit(a, cursor, err) &&
           migration_tighten(migration, cursor, &a->inferences, err) &&
           standby_store(a->standby, cursor, err);
}

static bool commit_rest(Applier *a, Migration *migration, Error *err)
{
    bool limit_met = txlog_mark(a->log).limit_met;
    bool cursor_moves = limit_met ? a->uncommitted.took_transaction : a->uncommitted.links > 0;

    if (!cursor_moves)
        return pending_commit_links(&a->pending, err);

    Cursor cursor = applier_cursor(a);
    a->inferences.warnings = &cursor.health.warnings;
    /* The link's DDL may have come after the limit, so then nothing is dropped or narrowed. */
    bool ok = pending_forget_open(&a->pending, err) &&
              (migration->active && !limit_met ? tighten_and_commit(a, migration, &cursor, err)
                                               : applier_commit(a, &cursor, err));
    a->inferences.warnings = &a->cursor.health.warnings;
    return ok || WRAP(err, "link %s", a->standby->chain->links[a->last_link]->id);
}

static void report_failure(Applier *a, RunReport *out, const Error *err)
{
    const Batch *batch = &a->pending.flush.batch;

    out->lost_good_links = a->pending.overrun == OVERRUN_HAPPENED;
    if (err->kind == ERROR_DIVERGED && batch->drifted) {
        const Unproven *mark = cursor_find_unproven(&a->cursor, batch->drifted->name);

        inferences_doubt(&a->inferences, batch->drifted->name);
        out->unproven_for = mark ? mark->reason : NULL;
    }
    /* The database refuses a value, after a doubt was passed with a guess. */
    if (err->kind == ERROR_REFUSED && !a->inferences.in_doubt.count &&
        a->cursor.health.warnings.count)
        for (size_t i = 0; i < a->cursor.proof.unproven.count; i++)
            inferences_doubt(&a->inferences, a->cursor.proof.unproven.items[i].table);
    out->in_doubt = a->inferences.in_doubt;
    out->reading_failed = a->migration->verdicts.doubt_count &&
                          a->inferences.policy != INFER_NOTHING &&
                          (err->kind == ERROR_REFUSED || err->kind == ERROR_DIVERGED);
    out->met_stranger = a->tables.met_stranger;
    if (!batch->drifted || !batch->constraint_objected)
        return;
    out->objecting = arena_strdup(&a->standby->arena, batch->drifted->name);
    out->may_be_unenforced = batch->may_be_unenforced;
    out->objecting_was_altered = names_contain(a->cursor.schema.altered, out->objecting);
}

static bool execute(Standby *standby, const ApplyOptions *options, const Care *care,
                    Migration *migration, RunReport *out, Error *err)
{
    Applier a;

    applier_init(&a, standby, options, migration, &out->span, care->link_by_link);
    bool ok =
        cascade_rules_check_filter(migration->link->schema, &standby->cursor.policy.filter, err) &&
        loosen(&a, care->relax, err) && txlog_read(a.log, out->span.first, out->span.end, err) &&
        commit_rest(&a, migration, err);
    if (ok) {
        /* The prover is about to make the committed rows equal to that full's. */
        assert(!a.waiting_at ||
               position_equal(standby->cursor.place.commit, txlog_mark(a.log).commit));
        out->waiting_at = a.waiting_at;
        out->pause = a.waiting_at ? PAUSE_AT_FULL : PAUSE_NONE;
        out->limit_met = txlog_mark(a.log).limit_met && !a.waiting_at;
    } else {
        pending_settle(&a.pending, err);
        report_failure(&a, out, err);
    }
    applier_free(&a);
    return ok;
}

bool run_links(Standby *standby, const ApplyOptions *options, const Location *from,
               const Care *care, RunReport *out, Error *err)
{
    const Chain *chain = standby->chain;
    Span *span = &out->span;
    Migration migration;

    *out = (RunReport){.span = span_from(chain, &standby->cursor, from, options->limit.end)};
    MigrationRequest request = {.link = chain->links[span->schema_link],
                                .begun = span->schema_link < span->fresh,
                                .relax = care->relax,
                                .answers = options->answers,
                                .source = &options->source,
                                .limit = &options->limit,
                                .first = span->first,
                                .end = span->end,
                                .resumes = span->resumes,
                                .rows_are_suspect = care->judges_rows,
                                .blanks_values = care->blanks_values,
                                .skips_undescribed = options->skips_undescribed};
    bool ok = migration_plan(standby, &request, &migration, err);
    out->migrates = migration.active;
    if (ok && migration.active && options->prove && standby->cursor.proof.due.count &&
        cursor_schema_is_settled(&standby->cursor)) {
        out->pause = PAUSE_BEFORE_SCHEMA_CHANGE;
        migration_free(&migration);
        return true;
    }
    if (ok && !migration.active && !migration.verdicts.deferred)
        span_extend(span, chain, options->limit.end);
    ok = ok && span_end_at_break(span, chain, &standby->cursor, migration.active, err);

    /* A target that locks tables for a migration keeps those locks until the link's rows are in. */
    ApplyOptions at_hand = *options;
    Store *prefetched = NULL;
    if (ok && migration.active && standby->target->ops->lock_tables) {
        at_hand.source.store = prefetched =
            prefetch_links(&options->source, span->first, span->end, err);
        ok = prefetched || WRAP(err, "link %s", migration.link->id);
    }
    ok = ok && execute(standby, &at_hand, care, &migration, out, err);
    store_close(prefetched);
    migration_free(&migration);
    return ok;
}
