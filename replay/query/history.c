#include "replay/query/history.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/cursor/locate.h"
#include "replay/log/pass.h"
#include "replay/log/transactions.h"
#include "replay/query/history_range.h"

enum { RECORDS_BETWEEN_REPORTS = 4096 };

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
} Landing;

typedef struct {
    const ReplayParts *parts;
    const Chain *chain;
    const HistoryReader *reader;
    HistoryCaveats *caveats;
    Range range;
    Pass pass;
    Transactions transactions;
    size_t link;
    Position parent_end; /* of the first link, if a repeat may lie at it; else empty */
    Landing previous, link_start;
    enum { LINK_AS_WRITTEN, LINK_MERGED, LINK_REWRITTEN } link_state; /* as far as is known */
    HeldPosition mark; /* see transactions_shows_move */
    Buffer note;
    uint64_t records, total_records;
    bool ended;

    Held *held;
    size_t held_count;
    Arena held_arena;
    /* What a look ahead found out about a transaction too large to hold. */
    enum { FATE_UNKNOWN, FATE_COMMITS, FATE_UNFINISHED } fate;
    HeldPosition fated_commit;
} History;

static void set_landing(Landing *landing, Position position, const Link *link)
{
    held_position_set(&landing->position, position);
    landing->link = link;
}

static void forget_held(History *h)
{
    free(h->held);
    h->held = NULL;
    h->held_count = 0;
    arena_free(&h->held_arena);
}

static bool is_in_range(History *h, Position commit)
{
    if (stop_bars_commit(&h->range.stop, commit))
        h->ended = true;
    if (h->ended || position_compare(commit, h->range.since) == ORDER_BEFORE)
        return false;
    bool repeats = position_compare(commit, h->parent_end) == ORDER_SAME;
    h->caveats->taken_for_repeat |= repeats && h->held_count;
    return !repeats;
}

static void tell_held(History *h, Position commit)
{
    bool in_range = is_in_range(h, commit);

    for (size_t i = 0; in_range && !h->ended && i < h->held_count; i++) {
        const Held *held = &h->held[i];
        const Landing *before = held->in_rewritten_link ? &h->link_start : &h->previous;
        bool has_own_commit = held->moved && h->transactions.style == LOG_LSN;

        h->caveats->reordered |= held->moved;
        Happening happening = {.note = held->note,
                               .link = held->link,
                               .position = has_own_commit ? held->position : commit,
                               .previous = held_position(&before->position),
                               .previous_link = before->link};
        h->ended = !h->reader->tell(h->reader->context, &happening);
    }
    forget_held(h);
}

static bool find_fate(History *h, Error *err)
{
    const Record *record;
    Pass ahead;
    bool ok;

    pass_start(&ahead, h->parts, h->chain, h->pass.next, h->range.stop.limit,
               h->reader->budget_bytes);
    while ((ok = pass_read(&ahead, &record, err)) && record && record->kind != RECORD_BEGIN &&
           record->kind != RECORD_COMMIT)
        continue;
    h->fate = ok && record && record->kind == RECORD_COMMIT ? FATE_COMMITS : FATE_UNFINISHED;
    if (h->fate == FATE_COMMITS)
        held_position_set(&h->fated_commit, record->position);
    h->caveats->unfinished = ok && !record;
    pass_free(&ahead);
    return ok;
}

/* Reads the rest of a merged link, since smart compaction may show only at its end. */
static bool find_link_state(History *h, Error *err)
{
    HeldPosition mark = {0};
    const Record *record;
    Pass ahead;
    bool ok = true;

    h->link_state = LINK_AS_WRITTEN;
    held_position_set(&mark, held_position(&h->mark));
    pass_start(&ahead, h->parts, h->chain, h->pass.next, h->link + 1, h->reader->budget_bytes);
    while (h->link_state == LINK_AS_WRITTEN && (ok = pass_read(&ahead, &record, err)) && record)
        if (transactions_shows_move(&mark, record))
            h->link_state = LINK_REWRITTEN;
    pass_free(&ahead);
    held_position_free(&mark);
    return ok;
}

static bool hold(History *h, const Record *record, bool moved, Error *err)
{
    if (h->fate == FATE_UNFINISHED)
        return true;
    buffer_truncate(&h->note, 0);
    h->reader->keep(h->reader->context, h->link, record, &h->note);
    if (h->note.size == 0)
        return true;
    if (h->link_state == LINK_MERGED && !find_link_state(h, err))
        return false;

    Held held = {.note = {arena_strndup(&h->held_arena, h->note.data, h->note.size), h->note.size},
                 .link = h->link,
                 .in_rewritten_link = h->link_state == LINK_REWRITTEN,
                 .moved = moved,
                 .position = POSITION_NONE};
    if (held.moved)
        held.position = position_copy(record->position, &h->held_arena);
    ARRAY_PUSH(h->held, h->held_count, held);
    if (h->held_arena.size_bytes + h->held_count * sizeof held < h->reader->budget_bytes)
        return true;
    if (h->fate == FATE_UNKNOWN && !find_fate(h, err))
        return false;
    if (h->fate == FATE_COMMITS)
        tell_held(h, held_position(&h->fated_commit));
    forget_held(h);
    return true;
}

static void commit(History *h, Position position)
{
    tell_held(h, position);
    set_landing(&h->previous, position, NULL);
    h->fate = FATE_UNKNOWN;
    /* Merged changes may still trail a lone truncate. */
    h->ended |= stop_is_met(&h->range.stop, position) && h->transactions.has_changes &&
                !h->transactions.after_alone;
}

static bool take(History *h, const Record *record, Error *err)
{
    Transactions *t = &h->transactions;
    bool moved = h->link_state != LINK_AS_WRITTEN && transactions_shows_move(&h->mark, record);
    Turn turn;

    if (moved)
        h->link_state = LINK_REWRITTEN;
    if (!transactions_turn(t, record, &turn, err))
        return WRAP(err, "link %s", h->chain->links[h->link]->id);
    if (turn == TURN_BEGIN) {
        forget_held(h);
        h->fate = FATE_UNKNOWN;
        h->ended = stop_bars_begin(&h->range.stop, record->position);
    }
    if (turn_takes_change(turn) && !hold(h, record, moved, err))
        return false;
    if (turn == TURN_COMMIT || turn == TURN_ALONE)
        commit(h, record->position);
    else if (turn == TURN_TRAILING)
        tell_held(h, held_position(&t->commit));
    else if (turn == TURN_CHANGE && style_is_unmarked(t->style))
        tell_held(h, record->position);
    return true;
}

static void set_link(History *h, size_t index)
{
    bool shows_moves = !style_is_unmarked(position_style(h->chain->links[index]->end));

    h->link = index;
    h->link_state =
        shows_moves && locate_is_merged(h->chain, index) ? LINK_MERGED : LINK_AS_WRITTEN;
}

/* With no markers, a restore can stop only between links. */
static void enter_link(History *h, size_t index)
{
    const Link *left = h->chain->links[h->link];

    if (transactions_end_link(&h->transactions, left))
        set_landing(&h->previous, left->end, left);
    set_landing(&h->link_start, held_position(&h->previous.position), h->previous.link);
    set_link(h, index);
}

/* With file positions, a link goes on with a transaction that its parent began. */
static bool join_open_transaction(History *h, const Record *first, Error *err)
{
    const Link *link = h->chain->links[h->link];

    if (position_style(first->position) != LOG_FILE_POS || first->kind == RECORD_BEGIN ||
        first->kind == RECORD_TRUNCATE || position_is_empty(link->start))
        return true;
    return take(h, &(Record){.kind = RECORD_BEGIN, .position = link->start}, err);
}

static bool read_links(History *h, size_t first, size_t end, Error *err)
{
    const HistoryReader *reader = h->reader;
    const Record *record;
    bool ok = true;

    pass_start(&h->pass, h->parts, h->chain, (Place){.link = first}, end, reader->budget_bytes);
    while (ok && !h->ended && (ok = pass_read(&h->pass, &record, err)) && record) {
        if (h->pass.next.link != h->link)
            enter_link(h, h->pass.next.link);
        ok = (h->records > 0 || join_open_transaction(h, record, err)) && take(h, record, err);
        if (++h->records % RECORDS_BETWEEN_REPORTS == 0 && reader->progress)
            reader->progress(reader->context, h->records, h->total_records);
    }
    pass_free(&h->pass);
    return ok;
}

static void start(History *h)
{
    const Link *link = h->chain->links[h->range.first];
    const Link *before = h->chain->links[h->range.first - 1];
    bool follows_snapshot = h->range.first == 1 && position_equal(before->end, link->start);
    LogStyle style = position_style(link->end);

    set_link(h, h->range.first);
    transactions_init(&h->transactions, transactions_floor_after_full(link->start), link->start);
    h->parent_end = !follows_snapshot && style == LOG_LSN ? link->start : POSITION_NONE;
    /* A transaction can commit at a snapshot's very position, and not be in it. */
    bool by_id = follows_snapshot || style_is_unmarked(style) || position_is_empty(link->start);
    set_landing(&h->previous, link->start, by_id ? before : NULL);
    set_landing(&h->link_start, link->start, h->previous.link);
    for (size_t i = h->range.first; i < h->range.sure_end; i++)
        h->total_records += h->chain->links[i]->is_full ? 0 : h->chain->links[i]->record_count;
}

bool history_read(const ReplayParts *parts, const Chain *chain, const HistoryReader *reader,
                  HistoryCaveats *out, Error *err)
{
    History h = {.parts = parts, .chain = chain, .reader = reader, .caveats = out};
    const Range *range = &h.range;
    Arena arena = {0};
    bool ok = range_plan(chain, &reader->since, &reader->until, &arena, &h.range, err);

    *out = (HistoryCaveats){.first = range->first, .end = range->sure_end};
    if (ok && range->first < range->sure_end) {
        start(&h);
        ok = read_links(&h, range->first, range->sure_end, err);
        if (ok && !h.ended && h.transactions.open)
            ok = read_links(&h, range->sure_end, range->stop.limit, err);
        out->unfinished |= !h.ended && h.held_count > 0;
    }
    forget_held(&h);
    transactions_free(&h.transactions);
    held_position_free(&h.previous.position);
    held_position_free(&h.link_start.position);
    held_position_free(&h.fated_commit);
    held_position_free(&h.mark);
    buffer_free(&h.note);
    arena_free(&arena);
    return ok;
}
