#include "replay/cursor/locate.h"

#include "base/text.h"
#include "replay/hints.h"

static const char reseed_hint[] = "tailrace follow STORE TARGET --reseed --yes";
static const char foreign_hint[] =
    "check STORE and TARGET; to follow this chain instead, add --reseed --yes";

static bool check_system(const Link *link, const Cursor *cursor, Error *err)
{
    PositionText system = position_system(link->end);

    if (!*system.text || !*cursor->system || text_equal(system.text, cursor->system))
        return true;
    return FAIL(err, ERROR_REFUSED, foreign_hint,
                "another source: the target follows server %s (at link %s), but link %s comes "
                "from server %s",
                cursor->system, cursor->link_id, link->id, system.text);
}

bool locate_link(const Chain *chain, const Cursor *cursor, size_t *index)
{
    for (*index = chain->first_read; *index < chain->link_count; ++*index) {
        const Link *link = chain->links[*index];
        if (text_equal(link->id, cursor->link_id))
            return true;
    }
    /* Growth in place changes the id, and nothing else that names the link. */
    if (cursor->link_is_full || !text_equal(chain->origin, cursor->origin))
        return false;
    for (*index = chain->first_read; *index < chain->link_count; ++*index) {
        const Link *link = chain->links[*index];
        bool overlaps =
            position_is_empty(link->start) || position_at_or_before(link->start, cursor->end);
        bool is_parent = text_equal(link->parent_id, cursor->link_id);
        bool alike =
            link->created_ns == cursor->link_created_ns || text_equal(link->key, cursor->link_key);
        if (!link->is_full && alike && overlaps && !is_parent)
            return true;
    }
    return false;
}

size_t locate_incremental(const Chain *chain, size_t index)
{
    while (index < chain->link_count && chain->links[index]->is_full)
        index++;
    return index;
}

bool locate_is_merged(const Chain *chain, size_t index)
{
    return chain->segments[chain->links[index]->segment].merged;
}

static void locate_at_link(const Chain *chain, size_t index, const Cursor *cursor, Location *out)
{
    const Link *link = chain->links[index];
    bool same_id = text_equal(link->id, cursor->link_id);
    /* The id covers the end, which stays if the new chunks only finish a transaction. */
    bool grown = !same_id || link->chunk_count > cursor->link_chunks;

    out->rewound =
        !same_id && index + 1 == chain->link_count &&
        (position_is_empty(link->end) || position_compare(link->end, cursor->end) == ORDER_BEFORE);
    out->resumes = !link->is_full && !out->rewound && (cursor->link_unfinished || grown);
    out->next = out->resumes ? index : locate_incremental(chain, index + 1);
}

/* Whether everything in link came before the cursor's link. */
static bool is_past(const Link *link, const Cursor *cursor)
{
    bool older = link->created_ns <= cursor->link_created_ns;

    if (position_is_empty(link->end))
        return older;
    if (cursor->link_is_full)
        return older && position_at_or_before(link->end, cursor->end);
    return position_compare(link->end, cursor->end) == ORDER_BEFORE ||
           (older && position_compare(link->end, cursor->end) == ORDER_SAME);
}

/* A PostgreSQL link that stops inside a transaction ends at that transaction's LSN, and so may the
 * link that sends it whole. A link that starts there is thus no proof that nothing is missing. */
static Position reached_by(const Cursor *cursor)
{
    bool owed = position_compare(cursor->commit, cursor->end) == ORDER_BEFORE;

    return cursor->link_unfinished || owed ? cursor->commit : cursor->end;
}

static bool fail_gap(const Cursor *cursor, const char *what, const Link *link, Position at,
                     Error *err)
{
    return FAIL(err, ERROR_GAP, reseed_hint, "gap: target is at %s (link %s), %s %s starts at %s",
                position_format(reached_by(cursor)).text, cursor->link_id, what, link->id,
                position_format(at).text);
}

static bool check_origin(const Chain *chain, const Cursor *cursor, Error *err)
{
    if (!check_system(chain->links[chain->link_count - 1], cursor, err))
        return false;
    if (text_equal(chain->origin, cursor->origin))
        return true;
    return FAIL(err, ERROR_REFUSED, foreign_hint,
                "another chain: the target is at link %s of the chain begun %s, but the store "
                "holds the one begun %s, with full %s",
                cursor->link_id, cursor->origin, chain->origin,
                chain->links[chain->first_read]->id);
}

/* Whether a link that held just the first transaction after a full would end where the full does.
 * A Vitess link ends at the position before its last transaction, and in PostgreSQL one can commit
 * at a snapshot's very position. */
static bool next_transaction_leaves_no_trace(const Cursor *cursor, const Link *next)
{
    LogStyle style = position_style(cursor->floor.position);

    if (style == LOG_LSN)
        return cursor->link_is_full &&
               position_compare(next->start, cursor->floor.position) == ORDER_SAME;
    return style == LOG_VITESS && !cursor->floor.inclusive;
}

/* Fails if a prune may have taken changes from between cursor and next, the first link past it. */
static bool check_nothing_pruned(const Chain *chain, const Link *next, const Cursor *cursor,
                                 Error *err)
{
    const Link *oldest = chain->links[chain->first_read];
    Position reached = reached_by(cursor);

    if (!position_is_empty(next->start) && !position_at_or_before(next->start, reached))
        return fail_gap(cursor, "the oldest kept link", next, next->start, err);
    bool traceless = oldest->created_ns > cursor->link_created_ns &&
                     next_transaction_leaves_no_trace(cursor, next);
    /* An empty start promises nothing, so what was pruned before it may have held changes. */
    bool unpromised = position_is_empty(next->start) &&
                      !text_equal(next->parent_id, cursor->link_id) &&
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
    if (tail->is_full && !position_at_or_before(tail->end, cursor->end))
        return fail_gap(cursor, "the oldest kept link", tail, tail->end, err);
    out->rewound = !cursor->link_is_full && tail->created_ns < cursor->link_created_ns;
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

static bool gap_is_accepted(const Link *link, const Cursor *cursor)
{
    for (size_t i = 0; i < cursor->accepted_gaps.count; i++)
        if (text_starts_with(link->id, cursor->accepted_gaps.items[i]))
            return true;
    return false;
}

bool locate_check_join(const Chain *chain, size_t index, const Cursor *cursor, Error *err)
{
    const Link *link = chain->links[index];

    if (!check_system(link, cursor, err))
        return false;
    if (position_is_empty(link->start) || position_is_empty(cursor->end)) {
        if (gap_is_accepted(link, cursor))
            return true;
        error_set(err, ERROR_GAP, NULL,
                  "possible gap: target is at %s (link %s), and nothing records where link %s "
                  "(which ends at %s) took over, so the writer may have skipped changes",
                  position_format(cursor->end).text, cursor->link_id, link->id,
                  position_format(link->end).text);
        error_hint(err, HINT_RESEED "; or, if the source was idle in between, add --accept-gap %s",
                   link->id);
        return false;
    }
    /* A rotated full lies ahead of the first links after it, so the floor can be past the end. */
    bool covered = position_at_or_before(link->start, cursor->end) ||
                   position_at_or_before(link->start, cursor->floor.position);
    if (!covered || link->gap == GAP_REAL)
        return fail_gap(cursor, "the next link", link, link->start, err);
    return true;
}

size_t locate_first_break(const Chain *chain, size_t first, size_t end, const Cursor *start,
                          Error *err)
{
    Cursor cursor = *start;
    Arena arena = {0};
    size_t index = locate_incremental(chain, first);

    while (index < end && locate_check_join(chain, index, &cursor, err)) {
        cursor_move_to(&cursor, chain->links[index], &arena);
        index = locate_incremental(chain, index + 1);
    }
    arena_free(&arena);
    return index < end ? index : end;
}
