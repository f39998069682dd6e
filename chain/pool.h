/* chain/pool.h: one copy of what many links repeat, such as a schema. A zeroed Pool is ready. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct Pooled Pooled;

/* Owns nothing once every item is released. Must not move while it has items. */
typedef struct {
    Pooled *newest;
} Pool;

struct Pooled {
    Arena arena;       /* the maker's */
    const char *text;  /* the maker sets it, to a copy of what it asked for */
    const void *value; /* the maker's */

    size_t size, holders;
    Pooled *older, **pointer;
};

/* Holds the item with this text. If there was none its text is NULL, and the caller, as its maker,
 * fills it or releases it before the next call. */
Pooled *pool_hold(Pool *pool, Slice text);
void pool_release(Pooled *item); /* accepts NULL */
