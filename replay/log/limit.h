/* replay/log/limit.h: how much of a chain may be read, given --until and --apply-delay. Pure. */
#pragma once

#include "chain/chain.h"

/* A point as the operator names it. It is inclusive, and is rounded down to a source commit. */
typedef struct {
    enum { UNTIL_END, UNTIL_LINK, UNTIL_POSITION, UNTIL_TIME } kind;
    const char *text; /* a link id or unique prefix; a position as printed */
    int64_t unix_ms;  /* takes the links that had closed by then */
    bool exclusive;   /* leaves out a transaction that begins at the position, as a full would */
    bool before_ddl;  /* takes the link's rows, but drops and narrows nothing that it does */
} Until;

typedef struct {
    size_t end;        /* links from here on are not read */
    Position position; /* if not empty, nor are transactions that commit after it */
    bool exclusive;    /* position is a snapshot's: what begins at it is left out too */
    Position bound;    /* if not empty, no full that ends after it may be seeded from */
    bool is_final;     /* no link that is yet to come can fall within the limit */
    bool delayed;      /* it is the delay that set end */
    int64_t due_ms;    /* then, when that link may be applied */
    bool before_ddl;   /* the limit is met after the last record of the link before end */
    bool whole_links;  /* links before end are applied even once position is met, for their DDL */
} Limit;

Limit limit_none(const Chain *chain);
Limit limit_at_commit(const Chain *chain, Position position);
/* Takes just the transactions that a full with this end holds. */
Limit limit_at_snapshot(const Chain *chain, Position position);
/* ERROR_USAGE if until names nothing in chain. */
bool limit_plan(const Chain *chain, const Until *until, int64_t delay_ms, int64_t now_ms,
                Arena *arena, Limit *out, Error *err);

/* The newest full within limit. */
bool limit_choose_full(const Limit *limit, const Chain *chain, size_t *index, Error *err);
/* Whether a reader at this commit has all that limit's position allows. */
bool limit_is_met(const Limit *limit, Position commit);
/* The same, unless whole links must be applied even so. */
bool limit_is_reached(const Limit *limit, Position commit);
/* Whether the transaction that begins, or commits, at position lies beyond limit. */
bool limit_bars_begin(const Limit *limit, Position position);
bool limit_bars_commit(const Limit *limit, Position position);
