#include "replay/query/point.h"

#include "base/log.h"
#include "chain/gap.h"
#include "replay/budget.h"

void query_free(Query *query)
{
    chain_cache_free(query->scratch_cache);
    arena_free(&query->arena);
}

ChainSource query_source(const Query *query)
{
    return (ChainSource){.store = query->parts.store,
                         .keyring = query->parts.keyring,
                         .chain = query->chain,
                         .fetch_bytes = budget_fetch_bytes(query->memory_bytes)};
}

void query_progress(const Query *query, const char *what, uint64_t done, uint64_t total)
{
    if (query->observer.progress)
        query->observer.progress(query->observer.context, what, done, total);
}

bool query_replay(Query *query, Target *scratch, const ReplayOptions *options, ReplayOutcome *out,
                  Error *err)
{
    ReplayOptions whole = *options;
    ReplayParts parts = query->parts;

    if (!query->scratch_cache)
        query->scratch_cache = chain_cache_new(parts.store, parts.keyring);
    parts.cache = query->scratch_cache;
    parts.target = scratch;
    whole.memory_bytes = budget_total_bytes(query->memory_bytes) / 2;
    whole.prove = PROVE_NONE;
    whole.observer = query->observer;

    Replay *replay = replay_new(&parts, &whole);
    bool ok = replay_catch_up(replay, out, err);
    replay_free(replay);
    return ok;
}

static bool place_point(Query *query, ChainPoint *point, Error *err)
{
    return limit_plan(query->chain, &point->until, 0, 0, &query->arena, &point->limit, err) &&
           limit_choose_full(&point->limit, query->chain, &point->full, err);
}

bool point_fail_at_gap(const Chain *chain, size_t index, const char *hint, Error *err)
{
    Buffer text = {0};

    gap_describe(chain, index, &text);
    error_set(err, ERROR_GAP, hint, "%s", text.data);
    buffer_free(&text);
    return false;
}

/* The last end of a link from the point's full up to links[end - 1]. */
static Position reach_before(const Chain *chain, const ChainPoint *point, size_t end)
{
    Position reach = chain->links[point->full]->end;

    for (size_t i = point->full + 1; i < end; i++)
        if (!chain->links[i]->is_full && !position_is_empty(chain->links[i]->end) &&
            position_compare(chain->links[i]->end, reach) != ORDER_BEFORE)
            reach = chain->links[i]->end;
    return reach;
}

/* A gap matters if the links before it do not reach the point, which may lie in the gap itself. */
static bool check_no_gap(const Chain *chain, const ChainPoint *point, Error *err)
{
    const Limit *limit = &point->limit;
    bool by_position = !position_is_empty(limit->position);

    for (size_t i = point->full + 1; i < limit->end + by_position && i < chain->link_count; i++) {
        Gap gap = chain->links[i]->gap;

        if (gap != GAP_NONE && (gap != GAP_ROTATION || i > point->full + 1) &&
            !limit_is_met(limit, reach_before(chain, point, i)))
            return point_fail_at_gap(
                chain, i, "name a point before the gap, or one from the next full on", err);
    }
    return true;
}

bool points_locate(Query *query, ChainPoint *points, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!(query->chain = reach_full(query->parts.cache, &points[i].until, false, err)))
            return false;
    for (ChainPoint *point = points; point < points + count; point++) {
        if (!place_point(query, point, err) || !check_no_gap(query->chain, point, err))
            return false;
        Position reach = reach_before(query->chain, point, query->chain->link_count);
        if (position_compare(reach, point->limit.position) == ORDER_BEFORE)
            log_warn("the chain has not come as far as %s: it ends at %s", point->until.text,
                     position_format(reach).text);
    }
    return true;
}

bool point_is_at_or_before(const ChainPoint *a, const ChainPoint *b)
{
    Order order = position_compare(a->limit.position, b->limit.position);

    if (order != ORDER_NONE)
        return order == ORDER_BEFORE ||
               (order == ORDER_SAME && (a->limit.exclusive || !b->limit.exclusive));
    if (a->limit.end != b->limit.end)
        return a->limit.end < b->limit.end;
    return position_is_empty(b->limit.position);
}

const char *point_name(Query *query, const ChainPoint *point)
{
    size_t last = point->limit.end - 1;

    if (point->until.kind == UNTIL_POSITION)
        return arena_strdup(&query->arena, position_format(point->limit.position).text);
    if (point->until.kind == UNTIL_LINK)
        chain_find(query->chain, point->until.text, &last, &(Error){0});
    return arena_strdup(&query->arena, query->chain->links[last]->id);
}

const char *point_describe(Query *query, const ChainPoint *point)
{
    const char *name = point_name(query, point);

    return point->until.kind == UNTIL_POSITION ? name
                                               : arena_printf(&query->arena, "link %.8s", name);
}
