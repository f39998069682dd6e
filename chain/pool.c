#include "chain/pool.h"

#include <stdlib.h>

#include "base/mem.h"

/* Neighbouring links nearly always share, so an item this far back is not worth the search. */
enum { SEARCH_DEPTH = 16 };

Pooled *pool_hold(Pool *pool, Slice text)
{
    Pooled *item = pool->newest;

    for (int i = 0; item && i < SEARCH_DEPTH; i++, item = item->older) {
        if (slice_equal((Slice){item->text, item->size}, text)) {
            item->holders++;
            return item;
        }
    }
    item = mem_alloc(1, sizeof *item);
    *item =
        (Pooled){.size = text.size, .holders = 1, .older = pool->newest, .pointer = &pool->newest};
    if (item->older)
        item->older->pointer = &item->older;
    pool->newest = item;
    return item;
}

void pool_release(Pooled *item)
{
    if (!item || --item->holders > 0)
        return;
    *item->pointer = item->older;
    if (item->older)
        item->older->pointer = item->pointer;
    arena_free(&item->arena);
    free(item);
}
