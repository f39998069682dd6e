/* chain/survey.h: a walk that lists every problem instead of stopping at the first. */
#pragma once

#include "chain/cache.h"

typedef enum { FLAW_MISSING, FLAW_DECODE, FLAW_FORK, FLAW_SIGNATURE } FlawKind;

typedef struct {
    FlawKind kind;
    size_t index;        /* in Chain.links, or SIZE_MAX for a flaw of the chain as a whole */
    const char *link_id; /* or as much of it as the path tells; may be empty */
    const char *path;    /* from the store's root */
    const Error *error;
} Flaw;

/* What flaw points to lasts for the call only. */
typedef void FlawReport(void *context, const Flaw *flaw);

/* Polls, and reads the chain afresh, back to anchor. A link that cannot be read is NULL in the
 * result, which the cache owns until its next call. Gaps are in Link.gap, as ever. Fails with NULL
 * where there is no catalog to go by, or the store does not answer. */
const Chain *chain_cache_survey(ChainCache *cache, const Anchor *anchor, FlawReport *report,
                                void *context, Error *err);
