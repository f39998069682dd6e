#include "replay/log/reach.h"

#include "base/timefmt.h"

Anchor reach_anchor(const Until *point)
{
    switch (point->kind) {
    case UNTIL_LINK:
        return (Anchor){.kind = FROM_PREFIX, .id = point->text};
    case UNTIL_POSITION:
        return (Anchor){.kind = FROM_POSITION, .position = point->text};
    case UNTIL_TIME:
        return (Anchor){.kind = FROM_TIME, .created_ns = point->unix_ms * NS_PER_MS};
    default:
        return (Anchor){.kind = FROM_START};
    }
}

static bool lacks_full(const Chain *chain, const Until *until)
{
    Arena arena = {0};
    Error why_not;
    Limit limit;
    size_t full;
    bool lacks = limit_plan(chain, until, 0, 0, &arena, &limit, &why_not) &&
                 !limit_choose_full(&limit, chain, &full, &why_not);

    arena_free(&arena);
    return lacks;
}

/* A rotated full is ahead of the first links of its segment, so a point in those needs the segment
 * before. */
const Chain *reach_full(ChainCache *cache, const Until *until, bool must_be_signed, Error *err)
{
    Anchor anchor =
        until->kind == UNTIL_END ? (Anchor){.kind = FROM_NEWEST_FULL} : reach_anchor(until);

    anchor.must_be_signed = must_be_signed;
    const Chain *chain = chain_cache_load(cache, &anchor, err);
    if (!chain || !anchor_is_point(&anchor))
        return chain;

    size_t index;
    if (!anchor_find(&anchor, chain->links, chain->first_read, chain->link_count, &index))
        index = chain->first_read;
    for (;; index = chain->first_read - 1) {
        const Segment *segment = chain->segments;

        while (segment->first_link + segment->link_count <= index)
            segment++;
        anchor.kind = FROM_INDEX;
        anchor.index = segment->first_link;
        chain = chain_cache_load(cache, &anchor, err);
        if (!chain || chain->first_read == 0 || !lacks_full(chain, until))
            return chain;
    }
}
