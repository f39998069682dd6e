#include "replay/query/history_range.h"

#include "replay/cursor/locate.h"

static bool ends_before(const Link *link, Position position)
{
    return position_is_empty(link->end) || position_compare(link->end, position) == ORDER_BEFORE;
}

static bool find_first(const Chain *chain, const Until *since, Arena *arena, Range *out, Error *err)
{
    Stop stop;

    if (since->kind == UNTIL_LINK)
        return chain_find(chain, since->text, &out->first, err);
    if (since->kind == UNTIL_END)
        return true;
    if (!stop_plan(chain, since, 0, 0, arena, &stop, err))
        return false;
    /* The links that had closed by a time hold nothing after it. */
    if (since->kind == UNTIL_TIME) {
        out->first = stop.limit;
        return true;
    }
    out->since = stop.position;
    while (out->first < chain->link_count &&
           (chain->links[out->first]->is_full || ends_before(chain->links[out->first], out->since)))
        out->first++;
    return true;
}

bool range_plan(const Chain *chain, const Until *since, const Until *until, Arena *arena,
                Range *out, Error *err)
{
    *out = (Range){.since = POSITION_NONE};
    if (!find_first(chain, since, arena, out, err) ||
        !stop_plan(chain, until, 0, 0, arena, &out->stop, err))
        return false;

    size_t limit = out->stop.limit;
    out->first = locate_incremental(chain, out->first);
    if (out->first > limit)
        out->first = limit;
    for (out->sure_end = out->first; out->sure_end < limit;) {
        const Link *link = chain->links[out->sure_end++];

        if (!link->is_full && stop_is_met(&out->stop, link->end))
            break;
    }
    return true;
}
