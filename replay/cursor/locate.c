#include "replay/cursor/locate.h"

#include "base/text.h"
#include "replay/hints.h"
#include "replay/log/txlog.h"

static const char reseed_hint[] = "tailrace follow STORE TARGET --reseed --yes";
static const char foreign_hint[] =
    "check STORE and TARGET; to follow this chain instead, add --reseed --yes";

static bool check_system(const Link *link, const Cursor *cursor, Error *err)
{
    PositionText system = position_system(link->end);

    if (!*system.text || !*cursor->trust.system || text_equal(system.text, cursor->trust.system))
        return true;
    return FAIL(err, ERROR_REFUSED, foreign_hint,
                "another source: the target follows server %s (at link %s), but link %s comes "
                "from server %s",
                cursor->trust.system, cursor->place.link_id, link->id, system.text);
}

bool locate_link(const Chain *chain, const Cursor *cursor, size_t *index)
{
    for (*index = chain->first_read; *index < chain->link_count; ++*index) {
        const Link *link = chain->links[*index];
        if (text_equal(link->id, cursor->place.link_id))
            return true;
    }
    /* Growth in place changes the id, and nothing else that names the link. */
    if (cursor->place.link_is_full || !text_equal(chain->origin, cursor->trust.origin))
        return false;
    for (*index = chain->first_read; *index < chain->link_count; ++*index) {
        const Link *link = chain->links[*index];
        bool overlaps =
            position_is_empty(link->start) || position_at_or_before(link->start, cursor->place.end);
        bool is_parent = text_equal(link->parent_id, cursor->place.link_id);
        bool alike = link->created_ns == cursor->place.link_created_ns ||
                     text_equal(link->key, cursor->place.link_key);
        if (!link->is_full && alike && overlaps && !is_parent)
            return true;
    }
    return false;
}

static void locate_at_link(const Chain *chain, size_t index, const Cursor *cursor, Location *out)
{
    const Link *link = chain->links[index];
    bool same_id = text_equal(link->id, cursor->place.link_id);
    /* The id covers the end, which stays if the new chunks only finish a transaction. */
    bool grown = !same_id || link->chunk_count > cursor->place.link_chunks;

    out->rewound = !same_id && index + 1 == chain->link_count &&
                   (position_is_empty(link->end) ||
                    position_compare(link->end, cursor->place.end) == ORDER_BEFORE);
    out->resumes = !link->is_full && !out->rewound && (cursor->place.link_unfinished || grown);
    out->next = out->resumes ? index : chain_next_incremental(chain, index + 1);
}

/* Whether everything in link came before the cursor's link. */
static bool is_past(const Link *link, const Cursor *cursor)
{
    bool older = link->created_ns <= cursor->place.link_created_ns;

    if (position_is_empty(link->end))
        return older;
    if (cursor->place.link_is_full)
        return older && position_at_or_before(link->end, cursor->place.end);
    return position_compare(link->end, cursor->place.end) == ORDER_BEFORE ||
           (older && position_compare(link->end, cursor->place.end) == ORDER_SAME);
}

/* A PostgreSQL link that stops inside a transaction ends at that transaction's LSN, and so may the
 * link that sends it whole. A link that starts there is thus no proof that nothing is missing. */
static Position reached_by(const Cursor *cursor)
{
    bool owed = position_compare(cursor->place.commit, cursor->place.end) == ORDER_BEFORE;

    return cursor->place.link_unfinished || owed ? cursor->place.commit : cursor->place.end;
}

static bool fail_gap(const Cursor *cursor, const char *what, const Link *link, Position at,
                     Error *err)
{
    return FAIL(err, ERROR_GAP, reseed_hint, "gap: target is at %s (link %s), %s %s starts at %s",
                position_format(reached_by(cursor)).text, cursor->place.link_id, what, link->id,
                position_format(at).text);
}

static bool check_origin(const Chain *chain, const Cursor *cursor, Error *err)
{
    if (!check_system(chain->links[chain->link_count - 1], cursor, err))
        return false;
    if (text_equal(chain->origin, cursor->trust.origin))
        return true;
    return FAIL(err, ERROR_REFUSED, foreign_hint,
                "another chain: the target is at link %s of the chain begun %s, but the store "
                "holds the one begun %s, with full %s",
                cursor->place.link_id, cursor->trust.origin, chain->origin,
                chain->links[chain->first_read]->id);
}

/* Whether a link that held just the first transaction after a full would end where the full does.
 * A Vitess link ends at the position before its last transaction, and in PostgreSQL one can commit
 * at a snapshot's very position. */
static bool next_transaction_leaves_no_trace(const Cursor *cursor, const Link *next)
{
    LogStyle style = position_style(cursor->place.floor.position);

    if (style == LOG_LSN)
        return cursor->place.link_is_full &&
               position_compare(next->start, cursor->place.floor.position) == ORDER_SAME;
    return style == LOG_VITESS && !cursor->place.floor.inclusive;
}

/* Fails if a prune may have taken changes from between cursor and next, the first link past it. */
static bool check_nothing_pruned(const Chain *chain, const Link *next, const Cursor *cursor,
                                 Error *err)
{
    const Link *oldest = chain->links[chain->first_read];
    Position reached = reached_by(cursor);

    if (!position_is_empty(next->start) && !position_at_or_before(next->start, reached))
        return fail_gap(cursor, "the oldest kept link", next, next->start, err);
    bool traceless = oldest->created_ns > cursor->place.link_created_ns &&
                     next_transaction_leaves_no_trace(cursor, next);
    /* An empty start promises nothing, so what was pruned before it may have held changes. */
    bool unpromised = position_is_empty(next->start) &&
                      !text_equal(next->parent_id, cursor->place.link_id) &&
                      !position_at_or_before(oldest->end, reached);
    if (traceless || unpromised)
        return fail_gap(cursor, "the oldest kept link", oldest, oldest->end, err);
    return true;
}

static bool locate_by_position(const Chain *chain, const Cursor *cursor, Location *out, Error *err)
{
    const Link *tail = chain->links[chain->link_count - 1];
    size_t next = chain->first_read;

    if (!check_origin(chain, cursor, err))
        return false;
    while (next < chain->link_count &&
           (chain->links[next]->is_full || is_past(chain->links[next], cursor)))
        next++;
    *out = (Location){.next = next};
    if (next < chain->link_count)
        return check_nothing_pruned(chain, chain->links[next], cursor, err);
    /* With only a later full to go on, the changes that lead up to it are gone. */
    if (tail->is_full && !position_at_or_before(tail->end, cursor->place.end))
        return fail_gap(cursor, "the oldest kept link", tail, tail->end, err);
    out->rewound = !cursor->place.link_is_full && tail->created_ns < cursor->place.link_created_ns;
    return true;
}

bool locate_cursor(const Chain *chain, const Cursor *cursor, Location *out, Error *err)
{
    size_t index;

    *out = (Location){0};
    if (!locate_link(chain, cursor, &index))
        return locate_by_position(chain, cursor, out, err);
    locate_at_link(chain, index, cursor, out);
    return true;
}

bool locate_check_join(const Chain *chain, size_t index, const Cursor *cursor, Error *err)
{
    const Link *link = chain->links[index];

    if (!check_system(link, cursor, err))
        return false;
    if (position_is_empty(link->start) || position_is_empty(cursor->place.end)) {
        if (gap_is_accepted(link, cursor->policy.accepted_gaps))
            return true;
        error_set(err, ERROR_GAP, NULL,
                  "possible gap: target is at %s (link %s), and nothing records where link %s "
                  "(which ends at %s) took over, so the writer may have skipped changes",
                  position_format(cursor->place.end).text, cursor->place.link_id, link->id,
                  position_format(link->end).text);
        error_hint(err, HINT_RESEED "; or, if the source was idle in between, add --accept-gap %s",
                   link->id);
        return false;
    }
    /* A rotated full lies ahead of the first links after it, so the floor can be past the end. */
    bool covered = position_at_or_before(link->start, cursor->place.end) ||
                   position_at_or_before(link->start, cursor->place.floor.position);
    if (!covered || link->gap == GAP_REAL)
        return fail_gap(cursor, "the next link", link, link->start, err);
    return true;
}

size_t locate_first_break(const Chain *chain, size_t first, size_t end, const Cursor *start,
                          Error *err)
{
    Cursor cursor = *start;
    Arena arena = {0};
    size_t index = chain_next_incremental(chain, first);

    while (index < end && locate_check_join(chain, index, &cursor, err)) {
        cursor_move_to(&cursor, chain->links[index], &arena);
        index = chain_next_incremental(chain, index + 1);
    }
    arena_free(&arena);
    return index < end ? index : end;
}

Limit locate_limit(const Chain *chain, const Cursor *cursor)
{
    const CursorPlace *place = &cursor->place;
    bool at_snapshot =
        !place->floor.inclusive && position_equal(place->floor.position, place->commit);
    Limit limit = limit_none(chain);
    size_t index;

    if (!position_is_empty(place->commit))
        limit = (at_snapshot ? limit_at_snapshot : limit_at_commit)(chain, place->commit);
    if (locate_link(chain, cursor, &index)) {
        const Link *link = chain->links[index];
        /* A target that was seeded from a rotated full can be ahead of its link's end. Once
         * compaction has removed that full, only later links lead there. */
        bool needs_later = !link->is_full && chain_link_is_merged(chain, index) &&
                           position_compare(place->commit, link->end) == ORDER_AFTER;
        if (!needs_later)
            limit.end = index + 1;
    }
    limit.whole_links = true;
    return limit;
}

bool locate_check_limit(const Chain *chain, const Cursor *cursor, const Limit *limit, Error *err)
{
    size_t index;
    bool past = position_compare(cursor->place.commit, limit->bound) == ORDER_AFTER ||
                (limit->is_final && locate_link(chain, cursor, &index) && index >= limit->end);

    return !past || FAIL(err, ERROR_REFUSED,
                         "restore into a new target, or rebuild this one with --reseed --yes",
                         "the target is already past --until: it is at %s (link %s)",
                         position_format(cursor->place.commit).text, cursor->place.link_id);
}
