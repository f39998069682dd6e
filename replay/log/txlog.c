#include "replay/log/txlog.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/log/smart.h"

enum { RECORDS_BETWEEN_REPORTS = 4096 };

/* What is known of the link that is being read. */
typedef struct {
    size_t index;
    const Link *link;
    uint64_t log_records; /* how many are of the source's log; the rest fill added columns */
    /* Whether smart compaction moved changes within it. */
    enum { MOVES_NONE, MOVES_POSSIBLE, MOVES_SEEN } moves;
    HeldPosition last_marker; /* see transactions_shows_move */
    bool is_watched;          /* smart sees all of it */
    SmartLink smart;
    bool took_transaction;
    HeldPosition last; /* of the last record of the source's log */
    RecordKind last_kind;
} Reading;

struct TxLog {
    TxLogOptions options;
    enum { LOG_READING, LOG_LIMIT_MET, LOG_HALTED } state;
    Transactions transactions;
    Fragment fragment;
    Records records;
    Reading reading;
    const Record *record; /* the one that is being taken */
    Place boundary;
    bool began;         /* the consumer has had a BEGIN, and not yet its COMMIT or ABORT */
    bool read_a_link;   /* so the bookmark is spent */
    bool read_a_record; /* so a transaction that began before the first link is joined */
    /* See check_not_severed. */
    const Link *severed, *after_severed;
    Position parent_end; /* see txlog_is_likely_repeat */
    Position watched;    /* see txlog_watch */
};

bool gap_is_accepted(const Link *link, Names ids)
{
    for (size_t i = 0; i < ids.count; i++)
        if (text_starts_with(link->id, ids.items[i]))
            return true;
    return false;
}

TxLog *txlog_new(const TxLogOptions *options)
{
    TxLog *log = mem_alloc(1, sizeof *log);

    assert(options->mode == READ_AS_RECORDED || options->inferences);
    log->options = *options;
    log->parent_end = log->watched = POSITION_NONE;
    transactions_init(&log->transactions, options->floor, options->commit);
    return log;
}

void txlog_free(TxLog *log)
{
    if (!log)
        return;
    transactions_free(&log->transactions);
    free(log);
}

void txlog_halt(TxLog *log)
{
    if (log->state == LOG_READING)
        log->state = LOG_HALTED;
}

void txlog_watch(TxLog *log, Position snapshot)
{
    log->watched = snapshot;
}

void txlog_meet_limit(TxLog *log)
{
    log->state = LOG_LIMIT_MET;
}

TxLogMark txlog_mark(const TxLog *log)
{
    bool limit_met = log->state == LOG_LIMIT_MET;

    return (TxLogMark){.floor = transactions_floor(&log->transactions),
                       .commit = held_position(&log->transactions.commit),
                       .boundary = log->boundary,
                       .limit_met = limit_met,
                       .unfinished = limit_met || log->transactions.open};
}

static bool emit(TxLog *log, Event event, Error *err)
{
    event.link = log->reading.index;
    if (!event.position.token)
        event.position = POSITION_NONE;
    return log->state == LOG_HALTED || log->options.consume(log->options.context, &event, err);
}

static bool emit_begin(TxLog *log, Position position, Error *err)
{
    assert(!log->began);
    log->began = true;
    return emit(log, (Event){.kind = EVENT_BEGIN, .position = position}, err);
}

static bool emit_commit(TxLog *log, bool continues_last, Error *err)
{
    Position commit = held_position(&log->transactions.commit);

    assert(log->began);
    log->began = false;
    log->reading.took_transaction |= !continues_last;
    return emit(log,
                (Event){.kind = EVENT_COMMIT, .position = commit, .continues_last = continues_last},
                err);
}

static bool abort_if_begun(TxLog *log, Error *err)
{
    if (!log->began)
        return true;
    log->began = false;
    return emit(log, (Event){.kind = EVENT_ABORT}, err);
}

static bool emit_retraction(void *context, const Record *record, Error *err)
{
    return emit(context, (Event){.kind = EVENT_RETRACT, .record = record}, err);
}

static bool emit_change(TxLog *log, const Record *record, Turn turn, bool moved, Error *err)
{
    const Transactions *t = &log->transactions;
    Reading *r = &log->reading;
    Event event = {.kind = EVENT_CHANGE, .record = record, .moved = moved};

    /* Some changes come with no marker before them. */
    if (!log->began && !emit_begin(log, record->position, err))
        return false;
    if (style_is_unmarked(t->style))
        event.position = record->position;
    else if (turn != TURN_CHANGE)
        event.position = held_position(&t->commit);
    if (t->resent)
        event.novelty = CHANGE_MAY_REPEAT;
    else if (r->smart.overlaps)
        event.novelty = CHANGE_MAY_BE_MERGED;
    if (r->is_watched)
        smart_count(&r->smart, record);
    return emit(log, event, err);
}

static bool is_past_limit(const TxLog *log, const Record *record)
{
    const Transactions *t = &log->transactions;
    bool commits = record->kind == RECORD_COMMIT || (record->kind == RECORD_TRUNCATE && !t->open);

    if (record->kind == RECORD_BEGIN)
        return limit_bars_begin(&log->options.limit, record->position);
    return commits && !t->skipping && !style_is_unmarked(t->style) &&
           limit_bars_commit(&log->options.limit, record->position);
}

/* With file positions, all the rows of a binlog event share one position. A writer that is stopped
 * among them starts again after the event, and so loses the rest. Nothing shows whether it was
 * stopped at the event's last row. This is asked when that transaction ends. */
static bool check_not_severed(const TxLog *log, Error *err)
{
    if (!log->after_severed)
        return true;
    error_set(
        err, ERROR_GAP, NULL,
        "possible gap: link %s ends inside a transaction, at %s, and the writer may have lost "
        "the rest of that event's rows",
        log->severed->id, position_format(log->severed->end).text);
    error_hint(err,
               "%s, with --heal; or add --accept-gap %s to go on without any rows that it lost",
               HINT_HEAL, log->after_severed->id);
    return false;
}

static bool watch_for_snapshot(TxLog *log, const Record *record, Error *err)
{
    bool begins =
        record->kind == RECORD_BEGIN ||
        (record->kind == RECORD_TRUNCATE && !log->transactions.open && !log->transactions.skipping);
    bool rewritten;

    if (!begins || log->state != LOG_READING || position_is_empty(log->watched) ||
        style_is_unmarked(position_style(log->watched)) || !txlog_is_after(log, log->watched))
        return true;
    log->watched = POSITION_NONE;
    /* A fragment that is held has the merged changes of the link before, and must not be aborted.
     */
    if (log->fragment.held)
        return true;
    return txlog_find_rewritten(log, &rewritten, err) &&
           (rewritten ||
            (abort_if_begun(log, err) && emit(log, (Event){.kind = EVENT_SNAPSHOT}, err)));
}

static bool take_record(TxLog *log, const Record *record, Error *err)
{
    Reading *r = &log->reading;
    bool moved = r->moves != MOVES_NONE && transactions_shows_move(&r->last_marker, record);
    Turn turn;

    log->record = record;
    if (moved)
        r->moves = MOVES_SEEN;
    if (!watch_for_snapshot(log, record, err))
        return false;
    if (log->state == LOG_LIMIT_MET || is_past_limit(log, record)) {
        /* Changes from before the limit may have been moved to here. */
        log->state = LOG_LIMIT_MET;
        r->smart.rewritten |= moved;
        return true;
    }
    if (!transactions_turn(&log->transactions, record, &turn, err) ||
        (r->is_watched && !smart_see(&r->smart, record, &turn, err)))
        return false;
    if ((turn == TURN_BEGIN || turn == TURN_COMMIT) && !check_not_severed(log, err))
        return false;
    switch (turn) {
    case TURN_BEGIN:
        return abort_if_begun(log, err) && emit_begin(log, record->position, err);
    case TURN_CHANGE:
        return emit_change(log, record, turn, moved, err);
    case TURN_COMMIT:
        return emit_commit(log, false, err);
    case TURN_ALONE:
    case TURN_TRAILING:
        return emit_change(log, record, turn, moved, err) &&
               emit_commit(log, turn == TURN_TRAILING, err);
    default:
        return true;
    }
}

/* A source with no markers commits at the end of each link. */
static bool end_source_log(TxLog *log, Error *err)
{
    return !transactions_end_link(&log->transactions, log->reading.link) ||
           emit_commit(log, false, err);
}

static bool take_fill(TxLog *log, const Record *record, Error *err)
{
    const Reading *r = &log->reading;

    if (log->options.mode == READ_AS_RECORDED)
        return true;
    if (log->records.in_link == r->log_records + 1) {
        const Transactions *t = &log->transactions;

        if (record->kind != RECORD_BEGIN || log->records.next.record != 1 || r->smart.rewritten ||
            (t->open && t->style == LOG_FILE_POS))
            return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                        "the values of an added column are not where its manifest says, as happens "
                        "after smart compaction");
        if (!end_source_log(log, err) || !abort_if_begun(log, err))
            return false;
    }
    return record->kind != RECORD_UPDATE ||
           emit(log, (Event){.kind = EVENT_FILL, .record = record}, err);
}

/* A reader that starts in the middle of a chain has not seen the link before. With file positions,
 * that link may have begun the transaction with which this one opens. */
static bool join_open_transaction(TxLog *log, const Record *first, Error *err)
{
    Position start = log->reading.link->start;

    if (position_style(first->position) != LOG_FILE_POS || first->kind == RECORD_BEGIN ||
        first->kind == RECORD_TRUNCATE || position_is_empty(start))
        return true;
    return take_record(log, &(Record){.kind = RECORD_BEGIN, .position = start}, err);
}

static void note_boundary(TxLog *log)
{
    const Transactions *t = &log->transactions;
    const Link *link = log->reading.link;
    Place next = log->records.next;

    if (t->open || t->skipping || log->state == LOG_LIMIT_MET)
        return;
    /* A later reader need not fetch a chunk only to find that nothing is left in it. */
    if (next.record && next.record == link->chunks[next.chunk].row_count)
        next = (Place){.link = next.link, .chunk = next.chunk + 1};
    log->boundary = next;
}

static bool read_records(TxLog *log, Error *err)
{
    const TxLogOptions *options = &log->options;
    Reading *r = &log->reading;
    const Record *record;

    /* Past the limit, a watched link is still read to its end, to see whether it was rewritten. */
    while (log->state == LOG_READING || (log->state == LOG_LIMIT_MET && r->is_watched)) {
        uint64_t done = log->records.in_link;

        note_boundary(log);
        if (options->progress && done % RECORDS_BETWEEN_REPORTS == 0)
            options->progress(options->context, r->link->id, done, r->link->record_count);
        if (!records_read_link(&log->records, &record, err))
            return false;
        if (!record)
            break;
        if (options->mode == READ_AS_RECORDED && !log->read_a_record &&
            !join_open_transaction(log, record, err))
            return false;
        log->read_a_record = true;
        if (done + 1 == r->log_records) {
            held_position_set(&r->last, record->position);
            r->last_kind = record->kind;
        }
        bool is_fill = done >= r->log_records && log->state == LOG_READING;
        if (!(is_fill ? take_fill(log, record, err) : take_record(log, record, err)))
            return false;
    }
    return true;
}

/* The id does not cover the list of chunks, so only the last record's position shows that none was
 * left off. */
static bool check_end(const Reading *r, Error *err)
{
    const Link *link = r->link;
    Position last = r->log_records ? held_position(&r->last) : link->start;
    bool last_was_not_read = r->log_records && position_is_empty(last);

    if (position_is_empty(link->end) || last_was_not_read ||
        position_compare(last, link->end) == ORDER_SAME)
        return true;
    /* Smart compaction can end a link with a change that it moved. Where there are no markers, it
     * can also cancel the last change. */
    bool unmarked = style_is_unmarked(position_style(link->end));
    if (r->is_watched && r->last_kind != RECORD_COMMIT &&
        (unmarked ? link->chunk_count > 0 : r->smart.rewritten))
        return true;
    return FAIL(err, ERROR_DAMAGED,
                "restore its manifest from another copy, or reseed from a later full",
                "its records stop at %s, short of its end at %s: changes are missing",
                position_format(last).text, position_format(link->end).text);
}

static bool end_link(TxLog *log, Event *link_end, Error *err)
{
    Transactions *t = &log->transactions;
    Reading *r = &log->reading;
    bool limit_met = log->state == LOG_LIMIT_MET;
    size_t next = r->index + 1;

    if (log->options.mode == READ_EXACTLY && !limit_met && !check_end(r, err))
        return false;
    if (!end_source_log(log, err))
        return false;
    note_boundary(log);

    SmartEnd end = {.limit_met = limit_met,
                    .took_transaction = r->took_transaction,
                    .next_follows = next < log->records.end &&
                                    !log->options.source.chain->links[next]->is_full &&
                                    r->log_records == r->link->record_count};
    if (r->is_watched && !smart_end(&r->smart, end, log->options.inferences, err))
        return false;
    if (log->options.limit.before_ddl && next == log->options.limit.end) {
        log->state = LOG_LIMIT_MET;
        limit_met = true;
    }
    /* An insert that it cancelled, together with a delete from beyond the limit, leaves no sign. */
    if (r->is_watched && limit_met && r->took_transaction)
        inferences_remark(log->options.inferences,
                          "link %s was compacted; if that was smart compaction, a point inside it "
                          "can lack rows that were deleted later in the link",
                          r->link->id);
    link_end->cut_short = t->open && !limit_met;
    link_end->rewritten = r->is_watched ? smart_seems_rewritten(&r->smart) : r->moves == MOVES_SEEN;

    /* With file positions the next link goes on where this one stops. Other writers send an
     * unfinished transaction again from its start. */
    bool ends_in_rows = r->log_records && r->last_kind != RECORD_BEGIN;
    if (t->style == LOG_FILE_POS && t->open && ends_in_rows && !log->severed &&
        log->options.mode == READ_EXACTLY)
        log->severed = r->link;
    if (log->fragment.held || (t->style == LOG_FILE_POS && !limit_met))
        return true;
    t->open = t->skipping = false;
    return abort_if_begun(log, err);
}

static bool read_link(TxLog *log, size_t index, Error *err)
{
    const TxLogOptions *options = &log->options;
    const Link *link = options->source.chain->links[index];
    uint64_t fill = link_fill_records(link);
    bool merged = chain_link_is_merged(options->source.chain, index);
    bool has_markers = !style_is_unmarked(position_style(link->end));
    const Bookmark *bookmark = log->read_a_link ? NULL : options->bookmark;
    Reading *r = &log->reading;
    Event link_end = {.kind = EVENT_LINK_END};

    *r = (Reading){.index = index,
                   .link = link,
                   .log_records = link->record_count > fill ? link->record_count - fill : 0,
                   .moves =
                       (merged || log->fragment.held) && has_markers ? MOVES_POSSIBLE : MOVES_NONE,
                   .is_watched = options->mode == READ_EXACTLY && (merged || log->fragment.held),
                   .smart = {.source = &options->source,
                             .link = index,
                             .transactions = &log->transactions,
                             .fragment = &log->fragment,
                             .bookmark = bookmark,
                             .retract = emit_retraction,
                             .context = log}};
    log->read_a_link = true;
    if (log->severed && !log->after_severed) {
        if (gap_is_accepted(link, options->accepted_gaps))
            log->severed = NULL;
        else
            log->after_severed = link;
    }

    bool ok = (!r->is_watched || smart_begin(&r->smart, err)) && read_records(log, err) &&
              (log->state == LOG_HALTED || end_link(log, &link_end, err));
    smart_free(&r->smart);
    held_position_free(&r->last);
    held_position_free(&r->last_marker);
    return ok ? emit(log, link_end, err) : WRAP(err, "link %s", link->id);
}

bool txlog_read(TxLog *log, size_t first, size_t end, Error *err)
{
    const TxLogOptions *options = &log->options;
    const Chain *chain = options->source.chain;
    Place from = {.link = first};
    bool ok = true;

    if (first >= end || log->state != LOG_READING)
        return true;

    const Link *link = chain->links[first];
    if (!log->read_a_link && options->bookmark && bookmark_holds(options->bookmark, link))
        from = (Place){first, options->bookmark->chunk, options->bookmark->record};
    if (!log->read_a_link && options->mode == READ_AS_RECORDED &&
        position_style(link->end) == LOG_LSN && !chain_follows_snapshot(chain, first))
        log->parent_end = link->start;

    Arena arena = {0};
    Position floor = position_copy(transactions_floor(&log->transactions).position, &arena);
    records_open(&log->records, &options->source, from, end, floor);
    for (size_t i = first; ok && i < end && log->state == LOG_READING; i++) {
        if (i > first)
            records_next_link(&log->records);
        ok = chain->links[i]->is_full || read_link(log, i, err);
    }
    records_close(&log->records);
    arena_free(&arena);
    return ok;
}

bool txlog_is_likely_repeat(const TxLog *log, Position commit)
{
    return position_compare(commit, log->parent_end) == ORDER_SAME;
}

bool txlog_is_after(const TxLog *log, Position snapshot)
{
    const Record *first = log->record;
    Order order = position_compare(snapshot, first->position);
    /* A marker carries a position from before its transaction takes effect, and so does a Vitess
     * row. A lone truncate and a trigger's row carry their own. */
    bool is_from_before = first->kind == RECORD_BEGIN || log->transactions.style == LOG_VITESS;

    return order == ORDER_BEFORE || (order == ORDER_SAME && is_from_before);
}

bool txlog_find_commit(const TxLog *log, size_t end, HeldPosition *out, Error *err)
{
    const Record *record;
    Records ahead;
    bool ok;

    records_open(&ahead, &log->options.source, log->records.next, end, POSITION_NONE);
    do {
        ok = records_read(&ahead, &record, err);
    } while (ok && record && record->kind != RECORD_BEGIN && record->kind != RECORD_COMMIT);
    held_position_set(out, ok && record && record->kind == RECORD_COMMIT ? record->position
                                                                         : POSITION_NONE);
    records_close(&ahead);
    return ok;
}

bool txlog_find_rewritten(TxLog *log, bool *out, Error *err)
{
    Reading *r = &log->reading;
    bool ok = true;

    if (r->moves == MOVES_POSSIBLE) {
        HeldPosition marker = {0};
        const Record *record;
        Records ahead;

        r->moves = MOVES_NONE;
        held_position_set(&marker, held_position(&r->last_marker));
        records_open(&ahead, &log->options.source, log->records.next, r->index + 1, POSITION_NONE);
        while (r->moves == MOVES_NONE && (ok = records_read(&ahead, &record, err)) && record)
            if (transactions_shows_move(&marker, record))
                r->moves = MOVES_SEEN;
        records_close(&ahead);
        held_position_free(&marker);
    }
    *out = r->moves == MOVES_SEEN;
    return ok;
}
