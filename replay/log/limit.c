#include "replay/log/limit.h"

#include "base/timefmt.h"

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

static Position last_end(const Chain *chain, size_t end)
{
    for (; end > chain->first_read; end--)
        if (!position_is_empty(chain->links[end - 1]->end))
            return chain->links[end - 1]->end;
    return POSITION_NONE;
}

Limit limit_none(const Chain *chain)
{
    return (Limit){.end = chain->link_count, .position = POSITION_NONE, .bound = POSITION_NONE};
}

Limit limit_at_commit(const Chain *chain, Position position)
{
    Limit limit = {.end = chain->first_read, .position = position, .bound = position};

    for (; limit.end < chain->link_count; limit.end++) {
        const Link *link = chain->links[limit.end];
        /* With no markers, a link is applied whole or not at all. */
        Position from = style_is_unmarked(position_style(link->end)) ? link->end : link->start;
        if (!link->is_full && position_compare(from, position) == ORDER_AFTER)
            break;
    }
    limit.is_final = limit.end < chain->link_count;
    return limit;
}

Limit limit_at_snapshot(const Chain *chain, Position position)
{
    Limit limit = limit_at_commit(chain, position);

    /* In PostgreSQL a transaction can commit at a snapshot's very position, and not be in it. */
    limit.exclusive = position_style(position) == LOG_LSN;
    return limit;
}

static bool limit_at_link(const Chain *chain, const char *id, Limit *limit, Error *err)
{
    size_t index;

    if (!chain_find(chain, id, &index, err))
        return false;
    /* A follower passes a rotated full by, and meets its snapshot in the links after it. */
    const Link *link = chain->links[index];
    if (link->is_full && index > 0 && !position_is_empty(link->end)) {
        *limit = limit_at_snapshot(chain, link->end);
        return true;
    }
    limit->end = index + 1;
    limit->bound = last_end(chain, limit->end);
    limit->is_final = true;
    return true;
}

bool limit_plan(const Chain *chain, const Until *until, int64_t delay_ms, int64_t now_ms,
                Arena *arena, Limit *out, Error *err)
{
    Position position;

    *out = limit_none(chain);
    if (until->kind == UNTIL_LINK && !limit_at_link(chain, until->text, out, err))
        return false;
    out->before_ddl = until->before_ddl && position_is_empty(out->position);
    if (until->kind == UNTIL_POSITION) {
        Position like = last_end(chain, chain->link_count);
        if (!position_parse(until->text, like, arena, &position))
            return FAIL(err, ERROR_USAGE, inspect_hint,
                        "\"%s\" is no position of this chain, whose positions look like %s",
                        until->text, position_format(like).text);
        *out = (until->exclusive ? limit_at_snapshot : limit_at_commit)(chain, position);
    }
    if (until->kind == UNTIL_TIME) {
        out->end = first_open_at(chain, until->unix_ms);
        out->is_final = now_ms >= until->unix_ms;
    }

    size_t held = delay_ms ? first_open_at(chain, now_ms - delay_ms) : out->end;
    if (held < out->end) {
        int64_t closed_ms = chain_closed_ms(chain, held);
        out->end = held;
        out->is_final = false;
        out->before_ddl = false;
        out->delayed = true;
        out->due_ms = (closed_ms ? closed_ms : now_ms) + delay_ms;
    }
    return true;
}

bool limit_choose_full(const Limit *limit, const Chain *chain, size_t *index, Error *err)
{
    for (size_t i = chain->link_count; i > chain->first_read; i--) {
        const Link *link = chain->links[i - 1];
        if (!link->is_full)
            continue;
        *index = i - 1;
        if (*index < limit->end && position_compare(link->end, limit->bound) != ORDER_AFTER)
            return true;
    }
    /* A delay cannot keep a new standby behind the oldest state that there is. */
    const Link *oldest = chain->links[*index];
    if (limit->delayed && position_compare(oldest->end, limit->bound) != ORDER_AFTER)
        return true;
    return FAIL(err, ERROR_GAP, inspect_hint,
                "the chain does not reach back that far: its oldest full, %s, was begun %s and "
                "stands at %s",
                oldest->id, time_format(oldest->created_ns).text,
                position_format(oldest->end).text);
}

bool limit_is_met(const Limit *limit, Position commit)
{
    return position_at_or_before(limit->position, commit);
}

bool limit_is_reached(const Limit *limit, Position commit)
{
    return limit_is_met(limit, commit) && !limit->whole_links;
}

bool limit_bars_commit(const Limit *limit, Position position)
{
    return !position_is_empty(limit->position) && !position_at_or_before(position, limit->position);
}

bool limit_bars_begin(const Limit *limit, Position position)
{
    return limit_bars_commit(limit, position) ||
           (limit->exclusive && position_compare(position, limit->position) == ORDER_SAME);
}
