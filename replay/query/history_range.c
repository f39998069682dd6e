#include "replay/query/history_range.h"

#include <sys/param.h>

#include "base/timefmt.h"
#include "chain/catalog.h"
#include "chain/fields.h"
#include "chain/rawjson.h"

static bool ends_before(const Link *link, Position position)
{
    return position_is_empty(link->end) || position_compare(link->end, position) == ORDER_BEFORE;
}

static bool find_first(const Chain *chain, const Bounds *bounds, Arena *arena, Range *out,
                       Error *err)
{
    const Until *since = &bounds->since;
    Limit limit;

    out->first = chain->first_read;
    if (since->kind == UNTIL_END)
        return true;
    if (since->kind == UNTIL_LINK) {
        if (!chain_find(chain, since->text, &out->first, err))
            return false;
        /* That link is still read, to learn whether the next repeats its last transaction or
         * finishes it. */
        out->shown = out->first + bounds->after;
        return true;
    }
    if (!limit_plan(chain, since, 0, 0, arena, &limit, err))
        return false;
    /* The links that had closed by a time hold nothing after it. */
    if (since->kind == UNTIL_TIME) {
        out->shown = limit.end;
        out->first = limit.end - (bounds->after && limit.end > chain->first_read);
        return true;
    }
    out->since = limit.position;
    out->after = bounds->after;
    while (out->first < chain->link_count &&
           (chain->links[out->first]->is_full || ends_before(chain->links[out->first], out->since)))
        out->first++;
    return true;
}

/* Whether the range starts in whatever came before link, an incremental. */
static bool starts_before(const Link *link, const Bounds *bounds, const Range *range)
{
    Position start = link->is_full ? link->end : link->start;
    Order order = position_compare(range->since, start);

    if (bounds->since.kind == UNTIL_TIME)
        return bounds->since.unix_ms < link->created_ns / NS_PER_MS;
    if (bounds->since.kind != UNTIL_POSITION)
        return false;
    return position_is_empty(start) || order == ORDER_BEFORE ||
           (order == ORDER_SAME && !range->after);
}

/* Sets the end, and finds the first gap among the links from gaps_from on. */
static bool find_end(const Chain *chain, const Until *until, size_t gaps_from, Arena *arena,
                     Range *out, Error *err)
{
    if (!limit_plan(chain, until, 0, 0, arena, &out->limit, err))
        return false;

    size_t end = out->limit.end;
    bool is_met = position_is_empty(out->limit.position);
    out->first = MIN(chain_next_incremental(chain, out->first), end);
    for (out->sure_end = out->first; out->sure_end < end;) {
        const Link *link = chain->links[out->sure_end++];

        if (!link->is_full && limit_is_met(&out->limit, link->end)) {
            is_met = true;
            break;
        }
    }
    /* A position that no link reaches may lie in the gap that follows. */
    size_t gaps_end = MIN(is_met ? out->sure_end : chain_next_incremental(chain, out->sure_end) + 1,
                          chain->link_count);
    out->gap = SIZE_MAX;
    for (size_t i = gaps_end; i-- > gaps_from;)
        if (chain->links[i]->gap != GAP_NONE)
            out->gap = i;
    return true;
}

/* A prune removes whole segments from the front, but leaves the first full's manifest at the root.
 * Compaction moves that full, and keeps its id. */
static bool is_pruned(const Query *query, bool *out, Error *err)
{
    const Chain *chain = query->chain;
    Object root = {0};

    *out = false;
    if (chain->first_read > 0 || !*chain->segments[0].dir)
        return true;
    if (!store_get(query->parts.store,
                   &(Request){.key = ROOT_MANIFEST_KEY, .limit_bytes = DOCUMENT_LIMIT_BYTES}, &root,
                   err))
        return false;
    *out = !slice_is(rawjson_string(buffer_slice(&root.body), "backup_id"), chain->links[0]->id);
    buffer_free(&root.body);
    return true;
}

/* Fails if the chain was pruned. Before a chain that was not, there is nothing to miss. */
static bool check_not_pruned(const Query *query, const char *what, Error *err)
{
    const Chain *chain = query->chain;
    size_t oldest = MIN(chain_next_incremental(chain, 0), chain->link_count - 1);
    bool pruned;

    if (!is_pruned(query, &pruned, err))
        return false;
    if (!pruned)
        return true;
    const Link *link = chain->links[oldest];
    error_set(err, ERROR_GAP, NULL,
              "%s: the oldest link that is kept, %s, opened at %s and starts at %s", what, link->id,
              time_format(link->created_ns).text,
              position_format(link->is_full ? link->end : link->start).text);
    error_hint(err, "--since %.8s gives all that is kept", link->id);
    return false;
}

bool range_load(Query *query, const Bounds *bounds, Arena *arena, Range *out, Error *err)
{
    Anchor anchors[] = {reach_anchor(&bounds->since), reach_anchor(&bounds->until)};
    const Chain *chain = NULL;

    for (size_t i = 0; i < (bounds->until.kind == UNTIL_END ? 1 : ARRAY_LEN(anchors)); i++)
        if (!(chain = query->chain = chain_cache_load(query->parts.cache, &anchors[i], err)))
            return false;
    *out = (Range){.since = POSITION_NONE};
    if (!find_first(chain, bounds, arena, out, err)) {
        Error unknown = *err;

        if (bounds->since.kind == UNTIL_LINK &&
            !anchor_find(anchors, chain->links, chain->first_read, chain->link_count,
                         &(size_t){0}) &&
            !check_not_pruned(query, "the chain has no such link, which may have been pruned", err))
            return false;
        *err = unknown;
        return false;
    }

    size_t next =
        MIN(chain_next_incremental(chain, MAX(out->first, out->shown)), chain->link_count);
    bool covers_start = next == chain->link_count || bounds->since.kind == UNTIL_END ||
                        out->shown > out->first || starts_before(chain->links[next], bounds, out);
    if (!find_end(chain, &bounds->until, next + !covers_start, arena, out, err))
        return false;
    if (chain->first_read > 0)
        return true;

    const Link *oldest = chain->links[MIN(chain_next_incremental(chain, 0), chain->link_count - 1)];
    bool too_early = bounds->since.kind == UNTIL_TIME ? starts_before(chain->links[0], bounds, out)
                                                      : starts_before(oldest, bounds, out);
    too_early |= bounds->until.kind != UNTIL_END && bounds->until.kind != UNTIL_LINK &&
                 out->limit.end <= (bounds->until.kind == UNTIL_POSITION) && chain->link_count > 1;
    return !too_early ||
           check_not_pruned(query, "the range reaches into links that were pruned", err);
}

bool range_resume(const Query *query, size_t done, const Until *until, Arena *arena, Range *out,
                  Error *err)
{
    *out = (Range){.first = done + 1, .since = POSITION_NONE};
    return find_end(query->chain, until, done + 1, arena, out, err);
}
