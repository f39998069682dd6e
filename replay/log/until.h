/* replay/log/until.h: how much of a chain may be applied now. Pure. */
#pragma once

#include "replay/replay.h"

typedef struct {
    size_t limit;      /* links from here on are not applied */
    Position position; /* if not empty, nor are transactions that commit after it */
    bool exclusive;    /* position is a snapshot's: what begins at it is left out too */
    Position bound;    /* if not empty, no full that ends after it may be seeded from */
    bool is_final;     /* no link that is yet to come can fall within limit */
    bool delayed;      /* it is the delay that set limit */
    int64_t due_ms;    /* then, when that link may be applied */
    bool whole_limit;  /* links up to limit are applied even once position is met, for their DDL */
} Stop;

/* ERROR_USAGE if until names nothing in chain. */
bool stop_plan(const Chain *chain, const Until *until, int64_t delay_ms, int64_t now_ms,
               Arena *arena, Stop *out, Error *err);
/* The stop that leads to exactly where cursor stands. */
Stop stop_at_cursor(const Chain *chain, const Cursor *cursor);
/* The newest full at or before stop. */
bool stop_choose_full(const Stop *stop, const Chain *chain, size_t *index, Error *err);
/* ERROR_REFUSED if cursor is beyond a stop that until asked for. */
bool stop_check_ahead(const Stop *stop, const Chain *chain, const Cursor *cursor, Error *err);
/* Whether a cursor at this commit has all that stop's position allows. */
bool stop_is_met(const Stop *stop, Position commit);
/* The same, unless the links up to limit must be applied even so. */
bool stop_is_reached(const Stop *stop, Position commit);
/* Whether the transaction that begins, or commits, at position lies beyond stop. */
bool stop_bars_begin(const Stop *stop, Position position);
bool stop_bars_commit(const Stop *stop, Position position);
