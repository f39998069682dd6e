#include "replay/apply/applier.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/apply/fill.h"
#include "replay/hints.h"

enum { RECORDS_BETWEEN_REPORTS = 4096 };

/* One link being read. */
typedef struct {
    Applier *a;
    const Link *link;
    Place place;
    uint64_t done;        /* records before place */
    uint64_t log_records; /* how many are of the source's log; the rest fill added columns */
    bool merged;          /* it may be smart-compacted, so smart sees all of it */
    SmartLink smart;
    HeldPosition last; /* of the last record of the log */
    bool last_is_commit;
} Reading;

static bool resumes(const Applier *a, size_t index)
{
    return a->span.resumes && index == a->span.first;
}

/* At the bookmark if the link is resumed, and at its end if the target has all of it from a
 * full. */
static Place first_place(const Applier *a, size_t index)
{
    const Link *link = a->job->chain->links[index];
    const Bookmark *bookmark = &a->cursor.bookmark;
    bool is_old = position_compare(link->end, a->cursor.floor.position) == ORDER_BEFORE &&
                  !link_fill_records(link);

    if (resumes(a, index) && bookmark_holds(bookmark, link))
        return (Place){.link = index, .chunk = bookmark->chunk, .record = bookmark->record};
    return (Place){.link = index, .chunk = link->is_full || is_old ? link->chunk_count : 0};
}

static void start_fetching(Applier *a)
{
    Job *job = a->job;
    size_t count = 0;

    a->starts = mem_alloc(a->span.end - a->span.first, sizeof *a->starts);
    for (size_t i = a->span.first; i < a->span.end; i++) {
        const Link *link = job->chain->links[i];
        Place start = a->starts[i - a->span.first] = first_place(a, i);

        for (size_t chunk = start.chunk; chunk < link->chunk_count; chunk++)
            ARRAY_PUSH(a->chunks, count, &link->chunks[chunk]);
    }
    a->feed =
        feed_new(job->parts.store, job->parts.keyring, a->chunks, count, job_fetch_bytes(job));
}

void applier_init(Applier *a, Job *job, const Span *span, const Migration *migration,
                  bool link_by_link)
{
    *a = (Applier){.job = job, .span = *span, .cursor = job->cursor};
    a->tables = tables_of(job, migration->working, &a->cursor);
    a->tables.previous = migration->from;
    a->tables.writer = &a->pending.writer;
    pending_init(&a->pending, job, link_by_link);
    transactions_init(&a->transactions, job->cursor.floor, job->cursor.commit);
    cascades_init(&a->cascades, &a->pending, &a->tables, migration->to);
    start_fetching(a);
}

void applier_free(Applier *a)
{
    pending_free(&a->pending);
    transactions_free(&a->transactions);
    cascades_free(&a->cascades);
    tables_free(&a->tables);
    feed_free(a->feed);
    free((void *)a->chunks);
    free(a->starts);
}

static bool take_change(Reading *r, const Record *record, Error *err)
{
    Applier *a = r->a;
    TableChange taken;
    Change *change = &taken.change;

    if (!convert_change(&a->tables, record, &a->pending.batch.cells, &taken, err))
        return false;
    if (!taken.mapped)
        return true;
    change->lenient = taken.mapped->identity.primary.count &&
                      (r->smart.overlaps || a->cursor.next_link_unsure || a->transactions.resent);
    if (a->transactions.resent && !change->lenient && change->op != ROWS_CLEAR)
        return FAIL(err, ERROR_GAP, HINT_RESEED,
                    "it may repeat a change to %s, which has no primary key to tell by",
                    taken.mapped->name);
    if (r->merged)
        smart_count(&r->smart, &taken);
    return cascades_add(&a->cascades, taken, err);
}

static bool take_fill(Reading *r, const Record *record, Error *err)
{
    Applier *a = r->a;

    if (r->done == r->log_records) {
        if (record->kind != RECORD_BEGIN || r->place.record != 0 || r->smart.rewritten)
            return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                        "the values of an added column are not where its manifest says, as happens "
                        "after smart compaction");
        if (!fill_begin(&a->pending, err))
            return false;
    }
    return fill_take(&a->pending, &a->tables, record, err);
}

static bool is_past_stop(const Applier *a, const Record *record)
{
    const Transactions *t = &a->transactions;
    bool commits = record->kind == RECORD_COMMIT || (record->kind == RECORD_TRUNCATE && !t->open);

    if (record->kind == RECORD_BEGIN)
        return stop_bars_begin(&a->job->stop, record->position);
    return commits && !t->skipping && !style_is_unmarked(t->style) &&
           stop_bars_commit(&a->job->stop, record->position);
}

static void end_transaction(Applier *a)
{
    pending_end_transaction(&a->pending);
    a->took = true;
}

static bool take_record(Reading *r, const Record *record, Error *err)
{
    Applier *a = r->a;
    Turn turn;

    if (!a->job->met_stop && r->done >= r->log_records)
        return take_fill(r, record, err);
    if (a->job->met_stop || is_past_stop(a, record)) {
        a->job->met_stop = true;
        smart_see_past_stop(&r->smart, record);
        return true;
    }
    if (!transactions_turn(&a->transactions, record, &turn, err))
        return false;
    if (r->merged && !smart_see(&r->smart, record, &turn, err))
        return false;
    if (r->done + 1 == r->log_records) {
        held_position_set(&r->last, record->position);
        r->last_is_commit = record->kind == RECORD_COMMIT;
    }
    if (turn == TURN_BEGIN)
        return pending_forget_open(&a->pending, err);
    if (turn_takes_change(turn) && !take_change(r, record, err))
        return false;
    if (turn == TURN_TRAILING)
        pending_keep_open(&a->pending);
    if (turn == TURN_COMMIT || turn == TURN_ALONE)
        end_transaction(a);
    return pending_make_room(&a->pending, err);
}

static void note_boundary(Reading *r)
{
    const Transactions *t = &r->a->transactions;

    if (!t->open && !t->skipping && !r->a->job->met_stop)
        r->a->boundary = r->place;
}

static bool wants_more(const Reading *r)
{
    return r->merged || !r->a->job->met_stop;
}

static bool read_chunk(Reading *r, Error *err)
{
    Applier *a = r->a;
    uint64_t first_new = r->place.record;
    const Record *record;

    if (!feed_open_next(a->feed, err))
        return false;
    for (r->place.record = 0; wants_more(r); r->done++) {
        if (r->done % RECORDS_BETWEEN_REPORTS == 0)
            job_report_progress(a->job, r->link->id, r->done, r->link->record_count);
        if (!stop_check(err) || !feed_read(a->feed, &record, err))
            return false;
        if (!record)
            break;
        bool is_new = r->place.record >= first_new;
        if (is_new && !take_record(r, record, err))
            return false;
        r->place.record++;
        if (is_new)
            note_boundary(r);
    }
    r->place = (Place){.link = r->place.link, .chunk = r->place.chunk + 1};
    note_boundary(r);
    return true;
}

/* Smart compaction can leave last a change that it moved, or with no markers cancel the last. */
static bool may_end_early(const Reading *r)
{
    if (!r->merged || r->last_is_commit)
        return false;
    return style_is_unmarked(position_style(r->link->end)) ? r->link->chunk_count > 0
                                                           : r->smart.rewritten;
}

/* The id does not cover the list of chunks, so this is what shows that none was left off. */
static bool check_end(const Reading *r, Error *err)
{
    const Link *link = r->link;
    Position last = r->log_records ? held_position(&r->last) : link->start;
    bool last_was_not_read = r->log_records && position_is_empty(last);

    if (position_is_empty(link->end) || last_was_not_read ||
        position_compare(last, link->end) == ORDER_SAME || may_end_early(r))
        return true;
    return FAIL(err, ERROR_DAMAGED,
                "restore its manifest from another copy, or reseed from a later full",
                "its records stop at %s, short of its end at %s: changes are missing",
                position_format(last).text, position_format(link->end).text);
}

/* Whether the next link is read straight after this one's log, under the same schema. */
static bool next_link_follows(const Reading *r)
{
    size_t next = r->place.link + 1;

    return next < r->a->span.end && !r->a->job->chain->links[next]->is_full &&
           r->log_records == r->link->record_count;
}

static bool end_link(Reading *r, Error *err)
{
    Applier *a = r->a;
    Transactions *t = &a->transactions;

    if (!a->job->met_stop && !check_end(r, err))
        return false;
    if (transactions_end_link(t, r->link)) {
        end_transaction(a);
        note_boundary(r);
    }
    if (r->merged && !(smart_hold(&r->smart, next_link_follows(r), err) &&
                       smart_judge(&r->smart, a->took, &a->cursor, err)))
        return false;
    if (a->fragment.held || (t->style == LOG_FILE_POS && !a->job->met_stop))
        return true;
    t->open = t->skipping = false;
    return pending_forget_open(&a->pending, err);
}

bool applier_read_link(Applier *a, size_t index, Error *err)
{
    const Link *link = a->job->chain->links[index];
    uint64_t fill = link_fill_records(link);
    Reading r = {.a = a,
                 .link = link,
                 .place = a->starts[index - a->span.first],
                 .log_records = link->record_count > fill ? link->record_count - fill : 0,
                 .merged = locate_is_merged(a->job->chain, index) || a->fragment.held,
                 .smart = {.pending = &a->pending,
                           .tables = &a->tables,
                           .transactions = &a->transactions,
                           .fragment = &a->fragment,
                           .link = index,
                           .resumes = resumes(a, index),
                           .cascades = a->cascades.exist}};
    bool ok = !r.merged || smart_begin(&r.smart, err);

    a->took = false;
    a->tables.transcoded = link->transcoded;
    for (size_t i = 0; i < r.place.chunk; i++)
        r.done += link->chunks[i].row_count;
    note_boundary(&r);
    while (ok && r.place.chunk < link->chunk_count && wants_more(&r))
        ok = read_chunk(&r, err);
    ok = ok && end_link(&r, err);
    smart_free(&r.smart);
    held_position_free(&r.last);
    return ok || WRAP(err, "link %s", link->id);
}
