#include "chain/anchor.h"

#include <assert.h>

#include "base/text.h"

static bool opens_before(const Link *link, const Anchor *anchor)
{
    Position start = link->is_full ? link->end : link->start, wanted;
    Arena arena = {0};

    if (anchor->kind == FROM_TIME)
        return link->created_ns <= anchor->created_ns;
    if (position_is_empty(start))
        return false;
    /* Text that is no position ends the search at once. The reader then refuses it by name. */
    bool before = !position_parse(anchor->position, start, &arena, &wanted) ||
                  position_compare(start, wanted) == ORDER_BEFORE;
    arena_free(&arena);
    return before;
}

bool anchor_find(const Anchor *anchor, const Link *const *links, size_t first, size_t end,
                 size_t *index)
{
    bool by_id = anchor->kind == FROM_PREFIX;

    assert(anchor_is_point(anchor));
    for (size_t i = first; i < end; i++) {
        *index = by_id ? i : end - 1 - (i - first);
        const Link *link = links[*index];

        if (link && (by_id ? text_starts_with(link->id, anchor->id) : opens_before(link, anchor)))
            return true;
    }
    return false;
}
