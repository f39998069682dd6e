#include "replay/query/history.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/log/txlog.h"
#include "replay/query/history_range.h"

/* A change that waits for its commit. */
typedef struct {
    Slice note;
    size_t link;
    bool in_rewritten_link; /* so no commit since the link's start is a state that the source had */
    bool moved;             /* smart compaction took it out of its own transaction, at position */
    Position position;
} Held;

/* A commit at which a restore can stop. */
typedef struct {
    HeldPosition position;
    const Link *link; /* if only its id names the point */
} RestorePoint;

typedef struct {
    const Chain *chain;
    const HistoryReader *reader;
    HistoryCaveats *caveats;
    Range range;
    TxLog *log;
    RestorePoint previous, link_start;
    Buffer note;
    uint64_t records_before_link, total_records;
    bool is_open; /* the links so far end inside a transaction */

    Held *held;
    size_t held_count;
    Arena held_arena;
    /* For a transaction that is too large to hold, the log looks ahead for its commit. */
    enum { AHEAD_UNKNOWN, AHEAD_COMMITS, AHEAD_UNFINISHED } ahead;
    HeldPosition commit_ahead;
} History;

static void set_point(RestorePoint *point, Position position, const Link *link)
{
    held_position_set(&point->position, position);
    point->link = link;
}

static void forget_held(History *h)
{
    free(h->held);
    h->held = NULL;
    h->held_count = 0;
    arena_free(&h->held_arena);
}

static void tell_held(History *h, Position commit, bool likely_repeat)
{
    bool in_range = !limit_bars_commit(&h->range.limit, commit) &&
                    position_compare(commit, h->range.since) != ORDER_BEFORE;

    h->caveats->taken_for_repeat |= in_range && likely_repeat && h->held_count;
    for (size_t i = 0; in_range && !likely_repeat && i < h->held_count; i++) {
        const Held *held = &h->held[i];
        const RestorePoint *before = held->in_rewritten_link ? &h->link_start : &h->previous;
        /* In PostgreSQL, every change carries the position of its own commit. */
        bool has_own_commit = held->moved && position_style(commit) == LOG_LSN;
        Happening happening = {.note = held->note,
                               .link = held->link,
                               .position = has_own_commit ? held->position : commit,
                               .previous = held_position(&before->position),
                               .previous_link = before->link};

        h->caveats->reordered |= held->moved;
        if (!h->reader->tell(h->reader->context, &happening)) {
            txlog_halt(h->log);
            break;
        }
    }
    forget_held(h);
}

static bool take_change(History *h, const Event *event, Error *err)
{
    Held held = {.link = event->link, .moved = event->moved, .position = POSITION_NONE};

    if (h->ahead == AHEAD_UNFINISHED)
        return true;
    buffer_truncate(&h->note, 0);
    h->reader->keep(h->reader->context, event->link, event->record, &h->note);
    if (h->note.size == 0)
        return true;
    if (!txlog_find_rewritten(h->log, &held.in_rewritten_link, err))
        return false;
    held.note = arena_slice(&h->held_arena, buffer_slice(&h->note));
    if (held.moved)
        held.position = position_copy(event->record->position, &h->held_arena);
    ARRAY_PUSH(h->held, h->held_count, held);
    if (!position_is_empty(event->position)) {
        tell_held(h, event->position, false);
        return true;
    }
    if (h->held_arena.size_bytes + h->held_count * sizeof held < h->reader->budget_bytes)
        return true;

    if (h->ahead == AHEAD_UNKNOWN &&
        !txlog_find_commit(h->log, h->range.limit.end, &h->commit_ahead, err))
        return false;
    Position commit = held_position(&h->commit_ahead);
    h->ahead = position_is_empty(commit) ? AHEAD_UNFINISHED : AHEAD_COMMITS;
    if (h->ahead == AHEAD_COMMITS)
        tell_held(h, commit, txlog_is_likely_repeat(h->log, commit));
    forget_held(h);
    return true;
}

static bool consume(void *context, const Event *event, Error *err)
{
    History *h = context;
    const Link *link = h->chain->links[event->link];

    switch (event->kind) {
    case EVENT_BEGIN:
        h->ahead = AHEAD_UNKNOWN;
        h->caveats->unfinished = false;
        break;
    case EVENT_CHANGE:
        return take_change(h, event, err);
    case EVENT_COMMIT:
        tell_held(h, event->position, txlog_is_likely_repeat(h->log, event->position));
        /* With no markers, a restore can stop only between links. */
        set_point(&h->previous, event->position,
                  style_is_unmarked(position_style(event->position)) ? link : NULL);
        break;
    case EVENT_ABORT:
        h->caveats->unfinished = h->held_count > 0 || h->ahead == AHEAD_UNFINISHED;
        h->ahead = AHEAD_UNKNOWN;
        forget_held(h);
        break;
    default:
        set_point(&h->link_start, held_position(&h->previous.position), h->previous.link);
        h->records_before_link += link->record_count;
        h->is_open = event->cut_short || (h->is_open && link->record_count == 0);
    }
    return true;
}

static void report_progress(void *context, const char *link_id, uint64_t done, uint64_t total)
{
    History *h = context;

    (void)link_id;
    (void)total;
    if (h->reader->progress && done)
        h->reader->progress(h->reader->context, h->records_before_link + done, h->total_records);
}

static bool read_range(History *h, const ReplayParts *parts, Error *err)
{
    const Range *range = &h->range;
    const Link *link = h->chain->links[range->first];
    /* A transaction can commit at a snapshot's very position, and not be in it. */
    bool by_id = chain_follows_snapshot(h->chain, range->first) ||
                 style_is_unmarked(position_style(link->end)) || position_is_empty(link->start);

    set_point(&h->previous, link->start, by_id ? h->chain->links[range->first - 1] : NULL);
    set_point(&h->link_start, link->start, h->previous.link);
    for (size_t i = range->first; i < range->sure_end; i++)
        h->total_records += h->chain->links[i]->is_full ? 0 : h->chain->links[i]->record_count;
    h->log = txlog_new(
        &(TxLogOptions){.source = {parts->store, parts->keyring, h->chain, h->reader->budget_bytes},
                        .mode = READ_AS_RECORDED,
                        .limit = range->limit,
                        .floor = transactions_floor_after_full(link->start),
                        .commit = link->start,
                        .context = h,
                        .consume = consume,
                        .progress = report_progress});
    if (!txlog_read(h->log, range->first, range->sure_end, err) ||
        (h->is_open && !txlog_read(h->log, range->sure_end, range->limit.end, err)))
        return false;
    h->caveats->unfinished |= h->held_count > 0 || h->ahead == AHEAD_UNFINISHED;
    h->caveats->unfinished &= !txlog_mark(h->log).limit_met;
    return true;
}

bool history_read(const ReplayParts *parts, const Chain *chain, const HistoryReader *reader,
                  HistoryCaveats *out, Error *err)
{
    History h = {.chain = chain, .reader = reader, .caveats = out};
    Arena arena = {0};
    bool ok = range_plan(chain, &reader->since, &reader->until, &arena, &h.range, err);

    *out = (HistoryCaveats){.first = h.range.first, .end = h.range.sure_end};
    if (ok && h.range.first < h.range.sure_end)
        ok = read_range(&h, parts, err);
    forget_held(&h);
    txlog_free(h.log);
    held_position_free(&h.previous.position);
    held_position_free(&h.link_start.position);
    held_position_free(&h.commit_ahead);
    buffer_free(&h.note);
    arena_free(&arena);
    return ok;
}
