#include "replay/query/history_range.h"

static bool ends_before(const Link *link, Position position)
{
    return position_is_empty(link->end) || position_compare(link->end, position) == ORDER_BEFORE;
}

static bool find_first(const Chain *chain, const Until *since, Arena *arena, Range *out, Error *err)
{
    Limit limit;

    if (since->kind == UNTIL_LINK)
        return chain_find(chain, since->text, &out->first, err);
    if (since->kind == UNTIL_END)
        return true;
    if (!limit_plan(chain, since, 0, 0, arena, &limit, err))
        return false;
    /* The links that had closed by a time hold nothing after it. */
    if (since->kind == UNTIL_TIME) {
        out->first = limit.end;
        return true;
    }
    out->since = limit.position;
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
        !limit_plan(chain, until, 0, 0, arena, &out->limit, err))
        return false;

    size_t end = out->limit.end;
    out->first = chain_next_incremental(chain, out->first);
    if (out->first > end)
        out->first = end;
    for (out->sure_end = out->first; out->sure_end < end;) {
        const Link *link = chain->links[out->sure_end++];

        if (!link->is_full && limit_is_met(&out->limit, link->end))
            break;
    }
    return true;
}
