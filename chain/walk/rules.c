/* What must hold between a walk's links. */
#include "base/map.h"
#include "base/text.h"
#include "chain/walk/walk.h"

#define HINT_FORK "two writers have shared this store: keep one, and start it on a new store"

static bool opens_segment(const Walk *walk, size_t index)
{
    return walk->catalog->segments[walk->links[index]->segment].first_link == index;
}

static bool check_kind(const Walk *walk, size_t index, const char *engine, Error *err)
{
    const Summary *summary = walk_summary(walk, index);

    if (summary->link.is_full != opens_segment(walk, index))
        return FAIL(err, ERROR_DAMAGED, HINT_RESTORE, "it is %s where the catalog lists %s",
                    summary->link.is_full ? "a full" : "an incremental",
                    summary->link.is_full ? "an incremental" : "a full");
    if (!text_equal(summary->source_engine, engine))
        return FAIL(err, ERROR_DAMAGED, HINT_FORK, "it comes from %s, in a chain from %s",
                    summary->source_engine, engine);
    return true;
}

/* seen holds the links of the segment that were read before this one, by id. */
static bool check_parent(const Walk *walk, size_t index, const Map *seen, Error *err)
{
    const Link *link = walk->links[index];
    const Link *previous = opens_segment(walk, index) ? NULL : walk->links[index - 1];

    if (map_get(seen, slice_of(link->id)))
        return FAIL(err, ERROR_DAMAGED, HINT_FORK, "link %s is listed twice", link->id);
    if (!previous || !*link->parent_id || text_equal(link->parent_id, previous->id))
        return true;
    if (text_equal(link->parent_id, previous->parent_id) ||
        map_get(seen, slice_of(link->parent_id)))
        return FAIL(err, ERROR_DAMAGED, HINT_FORK,
                    "the chain forks: link %s follows %s, but its parent is the earlier link %s",
                    link->id, previous->id, link->parent_id);
    return FAIL(err, ERROR_UNSETTLED, "start the writer, which adds what the catalog has missed",
                "link %s follows %s, but its parent is %s, which the catalog does not list there",
                link->id, previous->id, link->parent_id);
}

bool walk_check_lineage(Walk *walk, Error *err)
{
    const char *engine = NULL;
    size_t segment = 0;
    Map seen = {0};
    bool ok = true;

    for (size_t i = walk->first_read; ok && i < walk->link_count; i++) {
        Link *link = walk->links[i];
        if (!link)
            continue;
        if (!engine)
            engine = walk_summary(walk, i)->source_engine;
        if (link->segment != segment)
            map_free(&seen);
        segment = link->segment;
        if (!check_kind(walk, i, engine, err))
            ok = walk_flaw(walk, FLAW_DECODE, i, err);
        else if (!check_parent(walk, i, &seen, err))
            ok = walk_flaw(walk, err->kind == ERROR_DAMAGED ? FLAW_FORK : FLAW_MISSING, i, err);
        map_put(&seen, slice_of(link->id), link);
    }
    map_free(&seen);
    return ok;
}

static Order order_of(Position a, Position b)
{
    return position_equal(a, b) ? ORDER_SAME : position_compare(a, b);
}

/* A link that saw no change records no end, and leaves the chain where it started. */
static Position reach_of(const Link *link)
{
    return position_is_empty(link->end) ? link->start : link->end;
}

static Gap gap_after_incremental(const Link *link, const Link *previous)
{
    if (order_of(link->start, reach_of(previous)) == ORDER_SAME)
        return GAP_NONE;
    return position_is_empty(previous->end) ? GAP_POSSIBLE : GAP_REAL;
}

static Gap gap_after_full(const Walk *walk, const Link *link, const Summary *full)
{
    Position coverage = walk->catalog->segments[link->segment].coverage_start;

    if (position_is_empty(full->link.end))
        return GAP_POSSIBLE;
    if (position_is_empty(coverage))
        coverage = full->link.end;
    bool covered =
        position_equal(coverage, full->link.end) || position_at_or_before(coverage, full->link.end);
    return covered && order_of(link->start, coverage) == ORDER_SAME ? GAP_NONE : GAP_REAL;
}

/* For a follower that passes over the fulls between earlier and link. */
static Gap gap_after_rotation(const Link *link, const Link *earlier)
{
    if (position_is_empty(reach_of(earlier)))
        return GAP_ROTATION;
    switch (order_of(reach_of(earlier), link->start)) {
    case ORDER_SAME:
        return GAP_NONE;
    case ORDER_BEFORE:
        return GAP_ROTATION;
    case ORDER_AFTER:
        return earlier->is_full ? GAP_NONE : GAP_REAL;
    default:
        return GAP_REAL;
    }
}

/* earlier is the last incremental before link, or else the first full that was read. */
static Gap gap_before(const Walk *walk, size_t index, const Link *earlier)
{
    const Link *link = walk->links[index];
    const Summary *previous = index > 0 ? walk_summary(walk, index - 1) : NULL;

    if (link->is_full || !previous)
        return GAP_NONE;
    /* The writer itself has marked such a full as one that nothing can follow. */
    if (previous->link.is_full && position_is_empty(previous->link.end) &&
        previous->version >= FORMAT_POSITIONLESS_FULL)
        return GAP_REAL;
    if (position_is_empty(link->start))
        return GAP_POSSIBLE;
    if (!previous->link.is_full)
        return gap_after_incremental(link, &previous->link);
    Gap gap = gap_after_full(walk, link, previous);
    return gap == GAP_NONE && earlier ? gap_after_rotation(link, earlier) : gap;
}

void walk_mark_gaps(Walk *walk)
{
    const Link *earlier = NULL;

    for (size_t i = walk->first_read; i < walk->link_count; i++) {
        Link *link = walk->links[i];
        if (link)
            link->gap = gap_before(walk, i, earlier);
        if (!link || !link->is_full || !earlier)
            earlier = link;
    }
}
