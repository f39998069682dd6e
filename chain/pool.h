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
    /* The first holder fills these in. */
    Arena arena;       /* holds the other two */
    const char *text;  /* a copy of what it asked for */
    const void *value; /* what the text parses to, if that is kept */

    size_t size, holders;
    Pooled *older;
    Pooled **pointer; /* the one that points here: the pool's, or the newer item's */
};

/* Holds the item with this text. If there was none its text is NULL, and the caller fills it in or
 * releases it before the next call. */
Pooled *pool_hold(Pool *pool, Slice text);
void pool_release(Pooled *item); /* accepts NULL */
