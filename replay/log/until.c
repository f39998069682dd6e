#include "replay/log/until.h"

#include "base/timefmt.h"
#include "replay/cursor/locate.h"

static const char inspect_hint[] = "list the links with tailrace inspect STORE --all";

/* The first link that had not surely closed by then. */
static size_t first_open_at(const Chain *chain, int64_t unix_ms)
{
    size_t index = chain->link_count;

    /* From the tail back, since a link has closed if a later one has. */
    for (; index > chain->first_read; index--) {
        int64_t closed_ms = chain_closed_ms(chain, index - 1);
        if (closed_ms && closed_ms <= unix_ms &&
            chain->links[index - 1]->created_ns / NS_PER_MS <= unix_ms)
            break;
    }
    return index;
}

static Position last_end(const Chain *chain, size_t limit)
{
    for (; limit > chain->first_read; limit--)
        if (!position_is_empty(chain->links[limit - 1]->end))
            return chain->links[limit - 1]->end;
    return POSITION_NONE;
}

static void stop_at_commit(const Chain *chain, Position position, Stop *stop)
{
    stop->position = stop->bound = position;
    for (stop->limit = chain->first_read; stop->limit < chain->link_count; stop->limit++) {
        const Link *link = chain->links[stop->limit];
        /* With no markers, a link is applied whole or not at all. */
        Position from = style_is_unmarked(position_style(link->end)) ? link->end : link->start;
        if (!link->is_full && position_compare(from, position) == ORDER_AFTER)
            break;
    }
    stop->is_final = stop->limit < chain->link_count;
}

/* In PostgreSQL a transaction can commit at a snapshot's very position, and not be in it. */
static void stop_at_snapshot(const Chain *chain, Position position, Stop *stop)
{
    stop_at_commit(chain, position, stop);
    stop->exclusive = position_style(position) == LOG_LSN;
}

static bool stop_at_link(const Chain *chain, const char *id, Stop *stop, Error *err)
{
    size_t index;

    if (!chain_find(chain, id, &index, err))
        return false;
    /* A follower passes a rotated full by, and meets its snapshot in the links after it. */
    const Link *link = chain->links[index];
    if (link->is_full && index > 0 && !position_is_empty(link->end)) {
        stop_at_snapshot(chain, link->end, stop);
        return true;
    }
    stop->limit = index + 1;
    stop->bound = last_end(chain, stop->limit);
    stop->is_final = true;
    return true;
}

bool stop_plan(const Chain *chain, const Until *until, int64_t delay_ms, int64_t now_ms,
               Arena *arena, Stop *out, Error *err)
{
    Position position;

    *out = (Stop){.limit = chain->link_count, .position = POSITION_NONE, .bound = POSITION_NONE};
    if (until->kind == UNTIL_LINK && !stop_at_link(chain, until->text, out, err))
        return false;
    if (until->kind == UNTIL_POSITION) {
        Position like = last_end(chain, chain->link_count);
        if (!position_parse(until->text, like, arena, &position))
            return FAIL(err, ERROR_USAGE, inspect_hint,
                        "\"%s\" is no position of this chain, whose positions look like %s",
                        until->text, position_format(like).text);
        stop_at_commit(chain, position, out);
    }
    if (until->kind == UNTIL_TIME) {
        out->limit = first_open_at(chain, until->unix_ms);
        out->is_final = now_ms >= until->unix_ms;
    }

    size_t held = delay_ms ? first_open_at(chain, now_ms - delay_ms) : out->limit;
    if (held < out->limit) {
        int64_t closed_ms = chain_closed_ms(chain, held);
        out->limit = held;
        out->is_final = false;
        out->delayed = true;
        out->due_ms = (closed_ms ? closed_ms : now_ms) + delay_ms;
    }
    return true;
}

Stop stop_at_cursor(const Chain *chain, const Cursor *cursor)
{
    Stop stop = {.limit = chain->link_count, .position = POSITION_NONE, .bound = cursor->commit};
    bool at_snapshot =
        !cursor->floor.inclusive && position_equal(cursor->floor.position, cursor->commit);
    size_t index;

    if (!position_is_empty(cursor->commit))
        (at_snapshot ? stop_at_snapshot : stop_at_commit)(chain, cursor->commit, &stop);
    if (locate_link(chain, cursor, &index)) {
        const Link *link = chain->links[index];
        /* A target that was seeded from a rotated full can be ahead of its link's end. Once
         * compaction has removed that full, only later links lead there. */
        bool needs_later = !link->is_full && locate_is_merged(chain, index) &&
                           position_compare(cursor->commit, link->end) == ORDER_AFTER;
        if (!needs_later)
            stop.limit = index + 1;
    }
    stop.whole_limit = true;
    return stop;
}

bool stop_choose_full(const Stop *stop, const Chain *chain, size_t *index, Error *err)
{
    for (size_t i = chain->link_count; i > chain->first_read; i--) {
        const Link *link = chain->links[i - 1];
        if (!link->is_full)
            continue;
        *index = i - 1;
        if (*index < stop->limit && position_compare(link->end, stop->bound) != ORDER_AFTER)
            return true;
    }
    /* A delay cannot keep a new standby behind the oldest state that there is. */
    const Link *oldest = chain->links[*index];
    if (stop->delayed && position_compare(oldest->end, stop->bound) != ORDER_AFTER)
        return true;
    return FAIL(err, ERROR_GAP, inspect_hint,
                "the chain does not reach back that far: its oldest full, %s, was begun %s and "
                "stands at %s",
                oldest->id, time_format(oldest->created_ns).text,
                position_format(oldest->end).text);
}

bool stop_check_ahead(const Stop *stop, const Chain *chain, const Cursor *cursor, Error *err)
{
    size_t index;
    bool past = position_compare(cursor->commit, stop->bound) == ORDER_AFTER ||
                (stop->is_final && locate_link(chain, cursor, &index) && index >= stop->limit);

    return !past || FAIL(err, ERROR_REFUSED,
                         "restore into a new target, or rebuild this one with --reseed --yes",
                         "the target is already past --until: it is at %s (link %s)",
                         position_format(cursor->commit).text, cursor->link_id);
}

bool stop_is_met(const Stop *stop, Position commit)
{
    return position_at_or_before(stop->position, commit);
}

bool stop_is_reached(const Stop *stop, Position commit)
{
    return stop_is_met(stop, commit) && !stop->whole_limit;
}

bool stop_bars_commit(const Stop *stop, Position position)
{
    return !position_is_empty(stop->position) && !position_at_or_before(position, stop->position);
}

bool stop_bars_begin(const Stop *stop, Position position)
{
    return stop_bars_commit(stop, position) ||
           (stop->exclusive && position_compare(position, stop->position) == ORDER_SAME);
}
