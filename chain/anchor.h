/* chain/anchor.h: how far back a reader needs the chain. Pure. */
#pragma once

#include "chain/chain.h"

typedef struct {
    enum {
        FROM_START,
        FROM_NEWEST_FULL,
        FROM_LINK,  /* from the link with this id, or with this created_ns if it has grown in
                       place. The whole chain is read if there is none */
        FROM_INDEX, /* from this place in Chain.links */
        /* These three name a point as a person does. The walk reads the link that holds the point,
         * and the one before it, which shows a gap and has the older schema. */
        FROM_PREFIX,   /* id is the start of an id */
        FROM_POSITION, /* position is as printed */
        FROM_TIME,     /* created_ns is the time */
    } kind;
    const char *id;
    const char *key; /* where that link last was; may be empty */
    int64_t created_ns;
    const char *position;
    size_t index;
    bool must_be_signed; /* the reader has seen this chain signed */
} Anchor;

static inline bool anchor_is_point(const Anchor *anchor)
{
    return anchor->kind >= FROM_PREFIX;
}

/* Finds the link that holds such a point among links[first] to links[end - 1], any of which may be
 * NULL: the first with that prefix, or the last that opens before that position or time. */
bool anchor_find(const Anchor *anchor, const Link *const *links, size_t first, size_t end,
                 size_t *index);
