#include "replay/apply/applier.h"

#include "base/stop.h"
#include "chain/chunk/feed.h"

enum { PROGRESS_EVERY = 4096 };

/* One link being read. */
typedef struct {
    Applier *a;
    const Link *link;
    Place place;
    uint64_t done;       /* records before place */
    uint64_t fill_start; /* the first record that fills an added column, or all of them */
    bool merged;
    SmartLink smart;
    HeldPosition last;
    bool last_is_commit;
} Reading;

Place apply_first_place(const Job *job, size_t index, bool resumes)
{
    const Link *link = job->chain->links[index];
    const Cursor *cursor = &job->cursor;

    if (resumes && bookmark_holds(&cursor->bookmark, link))
        return (Place){index, cursor->bookmark.chunk, cursor->bookmark.record};
    if (position_compare(link->end, cursor->floor.position) == ORDER_BEFORE &&
        !link_fill_records(link))
        return (Place){index, link->chunk_count, 0};
    return (Place){index, 0, 0};
}

static bool take_change(Reading *r, const Record *record, Error *err)
{
    Applier *a = r->a;
    Mapped *mapped;
    Change change;

    if (!tables_find(&a->tables, record->schema, record->table, &mapped, err))
        return false;
    if (!mapped->table)
        return true;
    if (!tables_convert(&a->tables, mapped, record, &a->pending.batch.cells, &change, err))
        return false;
    change.lenient = mapped->identity.primary.count &&
                     (r->smart.overlaps || a->cursor.next_link_unsure || a->transactions.resent);
    if (a->transactions.resent && !change.lenient && change.op != ROWS_CLEAR)
        return FAIL(err, ERROR_GAP, "take a new full backup and add --reseed --yes",
                    "it may repeat a change to %s, which has no primary key to tell by",
                    mapped->name);
    if (r->merged)
        smart_count(&r->smart, mapped, &change);
    if (a->has_cascades)
        return cascades_add(&a->cascades, mapped, change, err);
    pending_add(&a->pending, mapped, change);
    return true;
}

/* The fill was read from the source after the window closed, so some of its rows are not here yet.
 */
static bool take_fill(Reading *r, const Record *record, Error *err)
{
    Pending *pending = &r->a->pending;
    Tables *tables = &r->a->tables;
    bool first = r->done == r->fill_start;
    Mapped *mapped;
    Change change;

    if (first && (record->kind != RECORD_BEGIN || r->place.record != 0 || r->smart.rewritten))
        return FAIL(err, ERROR_REFUSED, "take a new full backup and add --reseed --yes",
                    "the values of an added column are not where its manifest says, as happens "
                    "after smart compaction");
    if (first && !(pending_forget_open(pending, err) && pending_sync(pending, err)))
        return false;
    if (record->kind == RECORD_UPDATE) {
        if (!tables_find(tables, record->schema, record->table, &mapped, err) ||
            (mapped->table &&
             !tables_convert(tables, mapped, record, &pending->batch.cells, &change, err)))
            return false;
        if (mapped->table)
            batch_add(&pending->batch, mapped, change);
        if (batch_size_bytes(&pending->batch) <= job_batch_bytes(pending->job))
            return true;
    }
    if (!batch_write_where_found(&pending->batch, err))
        return false;
    pending_clear(pending);
    return true;
}

static bool is_barred(const Reading *r, const Record *record)
{
    const Transactions *t = &r->a->transactions;
    bool ends = record->kind == RECORD_COMMIT || (record->kind == RECORD_TRUNCATE && !t->open);

    if (record->kind == RECORD_BEGIN)
        return stop_bars(&r->a->job->stop, record->position, true);
    return ends && !t->skipping && t->style != LOG_TRIGGER && t->style != LOG_VITESS &&
           stop_bars(&r->a->job->stop, record->position, false);
}

/* Past the stop, the rest is read only to learn whether earlier changes were moved into it. */
static void look_past_stop(Reading *r, const Record *record)
{
    bool is_change = record->kind != RECORD_BEGIN && record->kind != RECORD_COMMIT;

    if (record->kind == RECORD_BEGIN)
        held_position_set(&r->last, record->position);
    r->smart.rewritten |=
        is_change && record->kind != RECORD_TRUNCATE &&
        position_compare(record->position, held_position(&r->last)) == ORDER_BEFORE;
}

static bool take_record(Reading *r, const Record *record, Error *err)
{
    Applier *a = r->a;
    Turn turn;

    if (!a->job->met_stop && r->done >= r->fill_start)
        return take_fill(r, record, err);
    if (a->job->met_stop || is_barred(r, record)) {
        a->job->met_stop = true;
        look_past_stop(r, record);
        return true;
    }
    if (!transactions_turn(&a->transactions, record, &turn, err) ||
        (r->merged && !smart_see(&r->smart, &a->transactions, record, &turn, err)))
        return false;
    if (r->done + 1 == r->fill_start) {
        held_position_set(&r->last, record->position);
        r->last_is_commit = record->kind == RECORD_COMMIT;
    }
    if (turn == TURN_BEGIN)
        return pending_forget_open(&a->pending, err);
    if ((turn == TURN_CHANGE || turn == TURN_ALONE) && !take_change(r, record, err))
        return false;
    if (turn == TURN_COMMIT || turn == TURN_ALONE) {
        pending_end_transaction(&a->pending);
        a->took = true;
    }
    return pending_make_room(&a->pending, err);
}

static void pass_place(Reading *r)
{
    const Transactions *t = &r->a->transactions;

    if (!t->open && !t->skipping && !r->a->job->met_stop)
        r->a->boundary = r->place;
}

static bool read_chunk(Reading *r, Error *err)
{
    Applier *a = r->a;
    uint64_t skipped = r->place.record;
    const Record *record;

    if (!feed_open_next(a->feed, err))
        return false;
    for (r->place.record = 0; r->merged || !a->job->met_stop; r->done++) {
        if (r->done % PROGRESS_EVERY == 0)
            job_report_progress(a->job, r->link->id, r->done, r->link->record_count);
        if (!stop_check(err) || !feed_read(a->feed, &record, err))
            return false;
        if (!record)
            break;
        bool is_new = r->place.record >= skipped;
        if (is_new && !take_record(r, record, err))
            return false;
        r->place.record++;
        if (is_new)
            pass_place(r);
    }
    r->place = (Place){r->place.link, r->place.chunk + 1, 0};
    pass_place(r);
    return true;
}

/* The id does not cover the list of chunks, so this is what shows that none was left off. */
static bool check_end(const Reading *r, Error *err)
{
    const Link *link = r->link;
    Position last = r->fill_start ? held_position(&r->last) : link->start;
    LogStyle style = position_style(link->end);
    bool markers = style != LOG_TRIGGER && style != LOG_VITESS;

    if (position_is_empty(link->end) || (r->fill_start && position_is_empty(last)) ||
        position_compare(last, link->end) == ORDER_SAME ||
        (r->merged && !r->last_is_commit && (markers ? r->smart.rewritten : link->chunk_count > 0)))
        return true;
    return FAIL(err, ERROR_DAMAGED,
                "restore its manifest from another copy, or reseed from a later full",
                "its records stop at %s, short of its end at %s: changes are missing",
                position_format(last).text, position_format(link->end).text);
}

static bool end_link(Reading *r, bool has_next, Error *err)
{
    Applier *a = r->a;
    Transactions *t = &a->transactions;

    if (!a->job->met_stop && !check_end(r, err))
        return false;
    if (transactions_end_link(t, r->link)) {
        pending_end_transaction(&a->pending);
        a->took = true;
        pass_place(r);
    }
    if (r->merged &&
        !smart_hold(&r->smart, t, has_next && r->fill_start == r->link->record_count, err))
        return false;
    bool cut = !a->fragment.held && (t->open || (a->job->met_stop && a->took));
    if (r->merged && !smart_judge(&r->smart, cut, &a->cursor, err))
        return false;
    if (a->fragment.held || (t->style == LOG_FILE_POS && !a->job->met_stop))
        return true;
    t->open = t->skipping = false;
    return pending_forget_open(&a->pending, err);
}

/* With no markers, nothing shows whether smart compaction merged old changes with new ones. */
static bool check_unmarked_overlap(const Applier *a, const Link *link, bool resumes, Error *err)
{
    Floor floor = transactions_floor(&a->transactions);
    LogStyle style = position_style(link->end);
    Order end = position_compare(link->end, floor.position);
    bool straddles = position_compare(link->start, floor.position) == ORDER_BEFORE &&
                     (end == ORDER_AFTER || (end == ORDER_SAME && !floor.inclusive));

    if ((style != LOG_TRIGGER && style != LOG_VITESS) ||
        (resumes ? bookmark_holds(&a->job->cursor.bookmark, link) : !straddles))
        return true;
    return FAIL(err, ERROR_GAP, "take a new full backup and add --reseed --yes",
                "possible gap: the target has part of it, and smart compaction may have merged "
                "that with the rest");
}

bool apply_link(Applier *a, Place from, bool resumes, bool has_next, Error *err)
{
    const Link *link = a->job->chain->links[from.link];
    uint64_t fill = link_fill_records(link);
    Reading r = {
        a,
        link,
        from,
        .fill_start = link->record_count > fill ? link->record_count - fill : 0,
        .merged = a->job->chain->segments[link->segment].merged || a->fragment.held,
        .smart = {&a->pending, &a->tables, &a->fragment, from.link, resumes, a->has_cascades}};
    bool ok = !r.merged || check_unmarked_overlap(a, link, resumes, err);

    a->took = false;
    for (size_t i = 0; i < from.chunk; i++)
        r.done += link->chunks[i].row_count;
    pass_place(&r);
    while (ok && r.place.chunk < link->chunk_count && (r.merged || !a->job->met_stop))
        ok = read_chunk(&r, err);
    ok = ok && end_link(&r, has_next, err);
    smart_free(&r.smart);
    held_position_free(&r.last);
    return ok || WRAP(err, "link %s", link->id);
}
