#include "replay/apply/applier.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/cursor/locate.h"
#include "replay/hints.h"

static bool take_change(Applier *a, const Event *event, Error *err)
{
    TableChange taken;
    Change *change = &taken.change;

    if (!convert_change(&a->tables, event->record, &a->pending.batch.cells, &taken, err))
        return false;
    if (!taken.mapped)
        return true;
    /* A change to a row with a key can be applied a second time without harm. */
    change->lenient = taken.mapped->identity.primary.count &&
                      (event->novelty != CHANGE_IS_NEW || a->cursor.place.next_link_unsure);
    if (event->novelty == CHANGE_MAY_REPEAT && !change->lenient && change->op != ROWS_CLEAR)
        return FAIL(err, ERROR_GAP, HINT_RESEED,
                    "it may repeat a change to %s, which has no primary key to tell by",
                    taken.mapped->name);
    return cascades_add(&a->cascades, taken, err) && pending_make_room(&a->pending, err);
}

/* For a change that the source never made, so it is not counted and does not cascade. */
static bool add_correction(Applier *a, const Record *record, bool lenient, Error *err)
{
    Batch *batch = &a->pending.batch;
    TableChange taken;

    if (!convert_change(&a->tables, record, &batch->cells, &taken, err))
        return false;
    taken.change.lenient = lenient;
    if (taken.mapped)
        batch_add(batch, taken.mapped, taken.change);
    return true;
}

static bool write_fills(Applier *a, Error *err)
{
    if (!batch_write_where_found(&a->pending.batch, err))
        return false;
    pending_clear(&a->pending);
    return true;
}

static bool take_fill(Applier *a, const Record *record, Error *err)
{
    if (!a->filling && !pending_sync(&a->pending, err))
        return false;
    a->filling = true;
    return add_correction(a, record, false, err) &&
           (batch_size_bytes(&a->pending.batch) <= a->pending.batch_bytes || write_fills(a, err));
}

/* MySQL's cascades are worked out from the order of the changes, which smart compaction loses. */
static bool check_cascades(Applier *a, const Link *link, Error *err)
{
    static const char doubt[] = "smart compaction reordered its changes, so the cascades that "
                                "MySQL made of them cannot be told";

    if (!a->cascades.exist)
        return true;
    if (a->inferences.policy == INFER_NOTHING)
        return FAIL(err, ERROR_GAP, HINT_RESEED_OR_ACCEPT("go on at that risk"), "possible gap: %s",
                    doubt);

    char *warning = mem_printf("link %s: %s", link->id, doubt);
    inferences_warn(&a->inferences, warning);
    free(warning);
    return true;
}

/* Before links[next] is read, or the first incremental after it. */
static void watch_for_full(Applier *a, size_t next)
{
    const Chain *chain = a->standby->chain;

    while (next < chain->link_count && chain->links[next]->is_full)
        next++;
    a->full_ahead = next < chain->link_count ? full_check_ahead(chain, &a->cursor, next) : NULL;
    txlog_watch(a->log, a->prove && a->full_ahead ? a->full_ahead->end : POSITION_NONE);
}

/* The rows have reached a rotated full's snapshot. Most often its counts agree and nothing is to be
 * compared, and then the run goes on at no cost. */
static bool meet_snapshot(Applier *a, const Event *event, Error *err)
{
    const Chain *chain = a->standby->chain;
    const Link *full = a->full_ahead;
    Arena *arena = &a->standby->arena;
    /* A table can be compared with the full here only if it has the full's shape. */
    bool may_wait = !a->migration->active && chain->links[event->link]->schema == full->schema &&
                    !chain_link_is_merged(chain, event->link);
    Meeting meeting = may_wait ? ROWS_WAIT_AT_SNAPSHOT : ROWS_PASS_SNAPSHOT;

    if (full_check_floor_is_past(txlog_mark(a->log).floor, full))
        return true;
    if (!pending_sync(&a->pending, err))
        return false;

    FullCheck check = full_check_plan(&a->cursor, full, a->prove, meeting, arena);
    if (may_wait && check.due.count) {
        a->waiting_at = full;
        /* Links that were written ahead of their commit can only be committed with this one. */
        a->uncommitted.took_transaction |= a->pending.overrun == OVERRUN_HAPPENED;
        txlog_meet_limit(a->log);
    } else {
        full_check_note(&check, meeting, &a->cursor, arena);
        a->full_ahead = NULL;
    }
    return true;
}

static void end_links(Applier *a, const Cursor *cursor)
{
    pending_end_links(&a->pending, cursor, a->uncommitted.links);
    a->uncommitted.links = 0;
    a->uncommitted.took_transaction = false;
}

static bool end_link(Applier *a, const Event *event, Error *err)
{
    const Link *link = a->standby->chain->links[event->link];
    TxLogMark mark = txlog_mark(a->log);

    if ((a->filling && !write_fills(a, err)) || (event->rewritten && !check_cascades(a, link, err)))
        return WRAP(err, "link %s", link->id);
    a->filling = false;
    a->last_link = event->link;
    a->uncommitted.links += !a->waiting_at; /* else the next run counts it */
    a->uncommitted.took_transaction |= a->link_took_transaction;
    if (a->full_ahead)
        a->cursor.proof.ahead = (FullMark){a->full_ahead->id, a->full_ahead->created_ns};
    if (mark.limit_met)
        return true;
    cursor_move_to(&a->cursor, link, &a->standby->arena);
    a->cursor.schema.created_ns = link->created_ns;
    a->cursor.place.next_link_unsure &= !a->link_took_transaction;
    a->link_took_transaction = false;
    watch_for_full(a, event->link + 1);
    /* A migration's rows commit with its second step. */
    if (mark.unfinished || a->migration->active)
        return true;

    Cursor cursor = applier_cursor(a);
    end_links(a, &cursor);
    if (limit_is_reached(a->limit, cursor.place.commit))
        txlog_halt(a->log);
    if (a->link_by_link)
        return pending_commit_links(&a->pending, err) || WRAP(err, "link %s", link->id);
    return pending_commit_if_due(&a->pending, err);
}

static bool consume(void *context, const Event *event, Error *err)
{
    Applier *a = context;

    a->tables.transcoded = a->standby->chain->links[event->link]->transcoded;
    a->tables.link_id = a->standby->chain->links[event->link]->id;
    switch (event->kind) {
    case EVENT_BEGIN:
        return true;
    case EVENT_CHANGE:
        return take_change(a, event, err);
    case EVENT_COMMIT:
        if (event->continues_last)
            pending_keep_open(&a->pending);
        else
            pending_end_transaction(&a->pending);
        a->link_took_transaction |= !event->continues_last;
        return pending_make_room(&a->pending, err);
    case EVENT_ABORT:
        return pending_forget_open(&a->pending, err);
    case EVENT_RETRACT:
        if (!add_correction(a, event->record, true, err))
            return false;
        pending_keep_open(&a->pending);
        return pending_make_room(&a->pending, err);
    case EVENT_SNAPSHOT:
        return meet_snapshot(a, event, err);
    case EVENT_FILL:
        return take_fill(a, event->record, err);
    default:
        return end_link(a, event, err);
    }
}

static void report_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    standby_report_progress(((Applier *)context)->standby, what, done, total);
}

void applier_init(Applier *a, Standby *standby, const ApplyOptions *options,
                  const Migration *migration, const Span *span, bool link_by_link)
{
    const CursorPlace *place = &a->cursor.place;

    *a = (Applier){.standby = standby,
                   .limit = &options->limit,
                   .migration = migration,
                   .link_by_link = link_by_link,
                   .prove = options->prove,
                   .cursor = standby->cursor,
                   .last_link = span->first};
    a->inferences = (Inferences){options->inferences, &a->cursor.health.warnings, &standby->arena};
    a->tables = tables_of(migration->working, &a->cursor, &a->inferences);
    a->tables.previous = migration->from;
    a->tables.unjudged = migration->knows_rows ? NULL : migration->link->schema;
    a->tables.has_answers =
        options->answers.renames.count + a->cursor.policy.answers.renames.count > 0;
    if (!options->skips_undescribed)
        a->tables.hand_made_in = options->hand_made_in ? options->hand_made_in : standby->target;
    a->tables.writer = &a->pending.writer;
    pending_init(&a->pending, standby, options, link_by_link);
    cascades_init(&a->cascades, &a->pending, &a->tables, migration->to);
    a->log = txlog_new(&(TxLogOptions){.source = options->source,
                                       .mode = READ_EXACTLY,
                                       .limit = options->limit,
                                       .floor = place->floor,
                                       .commit = place->commit,
                                       .bookmark = span->resumes ? &place->bookmark : NULL,
                                       .inferences = &a->inferences,
                                       .accepted_gaps = a->cursor.policy.accepted_gaps,
                                       .context = a,
                                       .consume = consume,
                                       .progress = report_progress});
    watch_for_full(a, span->first);
}

void applier_free(Applier *a)
{
    pending_free(&a->pending);
    txlog_free(a->log);
    cascades_free(&a->cascades);
    tables_free(&a->tables);
}

Cursor applier_cursor(const Applier *a)
{
    Arena *arena = &a->standby->arena;
    TxLogMark mark = txlog_mark(a->log);
    const Link *link =
        a->standby->chain->links[mark.unfinished ? mark.boundary.link : a->last_link];
    Cursor cursor = a->cursor;

    if (mark.unfinished)
        cursor_move_to(&cursor, link, arena);
    cursor.place.link_unfinished = mark.unfinished;
    cursor.place.bookmark = bookmark_at(link, mark.boundary.chunk, mark.boundary.record);
    cursor.place.floor = (Floor){position_copy(mark.floor.position, arena), mark.floor.inclusive};
    cursor.place.commit = position_copy(mark.commit, arena);
    return cursor;
}

bool applier_commit(Applier *a, const Cursor *cursor, Error *err)
{
    end_links(a, cursor);
    return pending_commit_links(&a->pending, err);
}
