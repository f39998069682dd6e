#include "replay/query/history.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/log/txlog.h"

/* A change that waits for its commit. */
typedef struct {
    Slice note;
    size_t link;
    bool in_rewritten_link; /* so no commit since the link's start is a state that the source had */
    bool moved;             /* smart compaction took it out of its own transaction, at position */
    Position position;
} Held;

/* A RestorePoint that owns its position. */
typedef struct {
    HeldPosition position;
    const Link *link;
} HeldPoint;

/* Where the next reading goes on. It outlasts the chain that it was taken from. */
typedef struct {
    bool is_set;
    char *origin;
    HeldPosition floor, commit; /* as of the last commit that was read */
    bool floor_inclusive;
    uint64_t told; /* changes of the transaction after that one */
    /* The last link that was read to its end and left no transaction open; the id may be empty. */
    char link_id[17];
    int64_t link_created_ns;
    size_t link_chunks;
} Resumption;

struct History {
    Query *query;
    const HistoryReader *reader;
    Resumption resumption;

    /* The rest is for one reading. */
    HistoryCaveats *caveats;
    Range range;
    TxLog *log;
    bool knows_floor; /* from an earlier reading, so no transaction is taken for a repeat */
    HeldPoint previous, link_start;
    bool has_changes;       /* the open transaction, whether or not they were kept */
    const Link *severed;    /* ended among its rows; see check_severed */
    HeldPoint before_drops; /* the last commit that changed a table which this link drops */
    bool changes_dropped;   /* the open transaction may */
    Buffer note;
    uint64_t records_before_link, total_records;
    bool is_open;    /* the links so far end inside a transaction */
    uint64_t passed; /* changes of the open transaction that were in range */

    Held *held;
    size_t held_count;
    Arena held_arena;
    /* For a transaction that is too large to hold, the log looks ahead for its commit. */
    enum { AHEAD_UNKNOWN, AHEAD_COMMITS, AHEAD_UNFINISHED } ahead;
    HeldPosition commit_ahead;
};

History *history_new(Query *query, const HistoryReader *reader)
{
    History *h = mem_alloc(1, sizeof *h);

    h->query = query;
    h->reader = reader;
    return h;
}

static void set_point(HeldPoint *point, Position position, const Link *link)
{
    held_position_set(&point->position, position);
    point->link = link;
}

static RestorePoint point_of(const HeldPoint *point)
{
    return (RestorePoint){.position = held_position(&point->position), .link = point->link};
}

static void forget_held(History *h)
{
    free(h->held);
    h->held = NULL;
    h->held_count = 0;
    arena_free(&h->held_arena);
}

void history_free(History *h)
{
    if (!h)
        return;
    free(h->resumption.origin);
    held_position_free(&h->resumption.floor);
    held_position_free(&h->resumption.commit);
    held_position_free(&h->previous.position);
    held_position_free(&h->link_start.position);
    held_position_free(&h->before_drops.position);
    held_position_free(&h->commit_ahead);
    buffer_free(&h->note);
    free(h);
}

static bool is_before_range(const Range *range, Position commit)
{
    Order order = position_compare(commit, range->since);

    return order == ORDER_BEFORE || (order == ORDER_SAME && range->after);
}

/* link holds the commit. If is_whole, no more changes of the transaction will follow. */
static void tell_held(History *h, size_t link, Position commit, bool is_whole)
{
    bool in_range = link >= h->range.shown && !limit_bars_commit(&h->range.limit, commit) &&
                    !is_before_range(&h->range, commit);
    bool repeats = !h->knows_floor && txlog_is_likely_repeat(h->log, commit);

    h->caveats->taken_for_repeat |= in_range && repeats && h->held_count;
    for (size_t i = 0; in_range && !repeats && i < h->held_count; i++) {
        const Held *held = &h->held[i];
        /* In PostgreSQL, every change carries the position of its own commit. A feed gives the one
         * that it is stored under, as its positions must never go back. */
        bool has_own_commit =
            held->moved && position_style(commit) == LOG_LSN && !h->reader->is_feed;
        Happening happening = {
            .note = held->note,
            .link = held->link,
            .position = has_own_commit ? held->position : commit,
            .is_last = is_whole && i + 1 == h->held_count,
            .was_merged = held->in_rewritten_link,
            .previous = point_of(held->in_rewritten_link ? &h->link_start : &h->previous)};

        if (h->passed++ < h->resumption.told)
            continue;
        h->resumption.told++;
        h->caveats->reordered |= held->moved;
        if (!h->reader->tell(h->reader->context, &happening)) {
            txlog_halt(h->log);
            break;
        }
    }
    forget_held(h);
}

/* Tells what is held of a transaction that outgrows the memory, if it is found to commit. */
static bool make_room(History *h, size_t link, Error *err)
{
    if (h->held_arena.size_bytes + h->held_count * sizeof *h->held <
        budget_total_bytes(h->query->memory_bytes) / 4)
        return true;
    if (h->ahead == AHEAD_UNKNOWN &&
        !txlog_find_commit(h->log, h->range.limit.end, &h->commit_ahead, err))
        return false;
    Position commit = held_position(&h->commit_ahead);
    h->ahead = position_is_empty(commit) ? AHEAD_UNFINISHED : AHEAD_COMMITS;
    if (h->ahead == AHEAD_COMMITS)
        tell_held(h, link, commit, false);
    forget_held(h);
    return true;
}

/* In MySQL, a change to any table may cascade into one that is dropped. */
static bool may_change_dropped(const Link *link, const Record *record)
{
    for (const Delta *delta = link->deltas; delta < link->deltas + link->delta_count; delta++)
        if (delta->kind == DELTA_DROP_TABLE &&
            (text_equal(delta->table, record->table) ||
             (link->schema->dialect == DIALECT_MYSQL && delta->before &&
              delta->before->foreign_key_count)))
            return true;
    return false;
}

static bool take_change(History *h, const Event *event, Error *err)
{
    Held held = {.link = event->link, .moved = event->moved, .position = POSITION_NONE};

    h->has_changes = true;
    h->changes_dropped |= may_change_dropped(h->query->chain->links[event->link], event->record);
    if (h->ahead == AHEAD_UNFINISHED)
        return true;
    buffer_truncate(&h->note, 0);
    h->reader->keep(h->reader->context, event->link, event->record, &h->note);
    if (h->note.size == 0)
        return true;
    /* Room is made first, so that the last change is still held when the commit comes. */
    if (!txlog_find_rewritten(h->log, &held.in_rewritten_link, err) ||
        !make_room(h, event->link, err))
        return false;
    if (h->ahead == AHEAD_UNFINISHED)
        return true;
    held.note = arena_slice(&h->held_arena, buffer_slice(&h->note));
    if (held.moved)
        held.position = position_copy(event->record->position, &h->held_arena);
    ARRAY_PUSH(h->held, h->held_count, held);
    if (!position_is_empty(event->position))
        tell_held(h, event->link, event->position, true);
    return true;
}

/* With file positions, a writer that is stopped among the rows of an event may lose the rest. */
static bool check_severed(History *h, size_t link, Position commit, Error *err)
{
    const Link *severed = h->severed;

    h->severed = NULL;
    if (!severed || link < h->range.shown || is_before_range(&h->range, commit))
        return true;
    error_set(err, ERROR_GAP, NULL,
              "possible gap: link %.8s ends inside the transaction at %s, and the writer may have "
              "lost some of its rows",
              severed->id, position_format(commit).text);
    error_hint(err, "--after %s goes on without that transaction", position_format(commit).text);
    if (!h->reader->is_feed)
        log_warn("%s", err->message);
    return !h->reader->is_feed;
}

/* next_link is the first that may have more to read. */
static void note_commit(History *h, size_t next_link)
{
    Resumption *r = &h->resumption;
    TxLogMark mark = txlog_mark(h->log);

    held_position_set(&r->floor, mark.floor.position);
    held_position_set(&r->commit, mark.commit);
    r->floor_inclusive = mark.floor.inclusive;
    /* Until the range is reached, the next reading finds its start as this one did. */
    r->is_set = next_link >= h->range.shown;
    if (h->passed >= r->told)
        r->told = 0;
    h->passed = 0;
}

static bool end_link(History *h, const Event *event, Error *err)
{
    const Link *link = h->query->chain->links[event->link];
    Resumption *r = &h->resumption;
    Position after = h->range.after ? h->range.since : POSITION_NONE;

    /* Its changes have been merged across that position, and some may have been cancelled. */
    if (event->rewritten && h->reader->is_feed &&
        position_compare(link->start, after) == ORDER_BEFORE &&
        position_compare(after, link->end) == ORDER_BEFORE) {
        error_set(err, ERROR_GAP, NULL,
                  "%s lies inside link %s, whose transactions smart compaction has merged",
                  position_format(after).text, link->id);
        error_hint(err,
                   "load the consumer again from tailrace export --until %.8s, and go on "
                   "--after %.8s",
                   link->id, link->id);
        return false;
    }
    set_point(&h->link_start, held_position(&h->previous.position), h->previous.link);
    h->records_before_link += link->record_count;
    h->is_open = event->cut_short || (h->is_open && link->record_count == 0);
    if (event->cut_short && h->has_changes && position_style(link->end) == LOG_FILE_POS)
        h->severed = link;
    if (!h->is_open && !txlog_mark(h->log).limit_met) {
        note_commit(h, event->link + 1);
        snprintf(r->link_id, sizeof r->link_id, "%s", link->id);
        r->link_created_ns = link->created_ns;
        r->link_chunks = link->chunk_count;
    }
    /* A link's schema changes have no position, and are taken to follow its last record. */
    bool in_range = event->link >= h->range.shown && event->link < h->range.sure_end &&
                    !txlog_mark(h->log).limit_met;
    RestorePoint before_drops = point_of(&h->before_drops);
    /* A restore to the link's last position also makes its schema changes. */
    if (link->record_count &&
        (event->rewritten || position_at_or_before(link->end, before_drops.position)))
        before_drops = (RestorePoint){.position = link->end, .link = link, .before_ddl = true};
    if (in_range && !h->reader->end_link(h->reader->context, event->link, before_drops))
        txlog_halt(h->log);
    set_point(&h->before_drops, held_position(&h->previous.position), link);
    return true;
}

static bool consume(void *context, const Event *event, Error *err)
{
    History *h = context;
    const Link *link = h->query->chain->links[event->link];

    switch (event->kind) {
    case EVENT_BEGIN:
        h->ahead = AHEAD_UNKNOWN;
        h->caveats->unfinished = h->has_changes = false;
        return stop_check(err);
    case EVENT_CHANGE:
        return take_change(h, event, err);
    case EVENT_COMMIT:
        if (!check_severed(h, event->link, event->position, err))
            return false;
        tell_held(h, event->link, event->position, true);
        note_commit(h, event->link);
        /* With no markers, a restore can stop only between links. */
        set_point(&h->previous, event->position,
                  style_is_unmarked(position_style(event->position)) ? link : NULL);
        if (h->changes_dropped)
            set_point(&h->before_drops, event->position, h->previous.link);
        h->changes_dropped = false;
        return true;
    case EVENT_ABORT:
        h->caveats->unfinished = h->held_count > 0 || h->ahead == AHEAD_UNFINISHED;
        h->ahead = AHEAD_UNKNOWN;
        h->passed = 0;
        forget_held(h);
        return true;
    default:
        return end_link(h, event, err);
    }
}

static void report_progress(void *context, const char *link_id, uint64_t done, uint64_t total)
{
    History *h = context;

    (void)link_id;
    (void)total;
    if (done)
        query_progress(h->query, "searching", h->records_before_link + done, h->total_records);
}

/* Reads no link from end on. */
static bool read_range(History *h, size_t end, Error *err)
{
    const Chain *chain = h->query->chain;
    const Range *range = &h->range;
    const Resumption *r = &h->resumption;
    const Link *link = chain->links[range->first];
    /* A transaction can commit at a snapshot's very position, and not be in it. */
    bool by_id = chain_follows_snapshot(chain, range->first) ||
                 style_is_unmarked(position_style(link->end)) || position_is_empty(link->start);
    Floor floor = transactions_floor_after_full(link->start);
    Position commit = link->start;

    h->knows_floor = r->is_set;
    if (h->knows_floor) {
        floor = (Floor){held_position(&r->floor), r->floor_inclusive};
        commit = held_position(&r->commit);
    }
    set_point(&h->previous, commit, by_id ? chain->links[range->first - 1] : NULL);
    set_point(&h->link_start, commit, h->previous.link);
    set_point(&h->before_drops, commit, h->previous.link);
    h->records_before_link = h->total_records = h->passed = 0;
    h->is_open = false;
    h->severed = NULL;
    h->ahead = AHEAD_UNKNOWN;
    for (size_t i = range->first; i < range->sure_end; i++)
        h->total_records += chain->links[i]->is_full ? 0 : chain->links[i]->record_count;

    h->log = txlog_new(&(TxLogOptions){.source = query_source(h->query),
                                       .mode = READ_AS_RECORDED,
                                       .limit = range->limit,
                                       .floor = floor,
                                       .commit = commit,
                                       .context = h,
                                       .consume = consume,
                                       .progress = report_progress});
    bool ok = txlog_read(h->log, range->first, MIN(range->sure_end, end), err) &&
              (!h->is_open || txlog_read(h->log, range->sure_end, end, err));
    TxLogMark mark = txlog_mark(h->log);
    h->caveats->unfinished |= h->held_count > 0 || h->ahead == AHEAD_UNFINISHED;
    h->caveats->unfinished &= !mark.limit_met;
    h->caveats->is_complete |= mark.limit_met || limit_is_met(&range->limit, mark.commit);
    txlog_free(h->log);
    forget_held(h);
    return ok;
}

/* Goes on after the last link that was read, if the chain still has it as it was. Otherwise it has
 * grown, or was compacted or pruned, and the last commit must do. */
static bool plan_resumed(History *h, Arena *arena, Error *err)
{
    const Resumption *r = &h->resumption;
    Query *query = h->query;
    Bounds bounds = h->reader->bounds;
    Anchor anchor = {
        .kind = FROM_LINK, .id = r->link_id, .key = "", .created_ns = r->link_created_ns};
    size_t done;

    if (!*r->link_id)
        anchor = (Anchor){.kind = FROM_INDEX, .index = SIZE_MAX};
    query->chain = chain_cache_load(query->parts.cache, &anchor, err);
    if (!query->chain)
        return false;
    if (!text_equal(query->chain->origin, r->origin))
        return FAIL(err, ERROR_GAP, "load the consumer again from tailrace export",
                    "the store now holds another chain, begun %s", query->chain->origin);

    bool by_link = *r->link_id && chain_find(query->chain, r->link_id, &done, &(Error){0}) &&
                   query->chain->links[done]->chunk_count == r->link_chunks;
    if (!by_link) {
        bounds.since =
            (Until){.kind = UNTIL_POSITION,
                    .text = arena_strdup(arena, position_format(held_position(&r->commit)).text)};
        bounds.after = true;
    }
    if (!(by_link ? range_resume(query, done, &bounds.until, arena, &h->range, err)
                  : range_load(query, &bounds, arena, &h->range, err)))
        return false;

    /* The range may start at a position that the chain has yet to reach. */
    const Bounds *given = &h->reader->bounds;
    Limit start;
    if (given->since.kind == UNTIL_POSITION &&
        limit_plan(query->chain, &given->since, 0, 0, arena, &start, err) &&
        position_compare(start.position, held_position(&r->commit)) == ORDER_AFTER) {
        h->range.since = start.position;
        h->range.after = given->after;
    }
    return true;
}

bool history_read(History *h, HistoryCaveats *out, Error *err)
{
    Query *query = h->query;
    const Range *range = &h->range;
    Arena arena = {0};

    *out = (HistoryCaveats){0};
    h->caveats = out;
    bool ok = h->resumption.is_set ? plan_resumed(h, &arena, err)
                                   : range_load(query, &h->reader->bounds, &arena, &h->range, err);
    if (ok) {
        const Until *until = &h->reader->bounds.until;
        Clock *clock = query->parts.clock;
        size_t end = h->reader->is_feed ? MIN(range->gap, range->limit.end) : range->limit.end;

        *out = (HistoryCaveats){.first = MAX(range->first, range->shown),
                                .end = range->sure_end,
                                .is_complete = until->kind == UNTIL_TIME
                                                   ? clock->unix_ms(clock) >= until->unix_ms
                                                   : range->limit.is_final};
        if (!h->resumption.origin)
            h->resumption.origin = mem_strdup(query->chain->origin);
        ok = range->first >= range->sure_end || read_range(h, end, err);
    }
    if (ok && range->gap != SIZE_MAX) {
        ok = point_fail_at_gap(query->chain, range->gap, NULL, err);
        error_hint(err, "--since %.8s starts after it", query->chain->links[range->gap]->id);
    }
    arena_free(&arena);
    return ok;
}
