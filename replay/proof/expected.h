/* replay/proof/expected.h: the rows that some of a target's tables should hold at its cursor. They
 * are a full's own where the target stands at its snapshot. Otherwise the newest full before the
 * cursor and the links since are replayed into a scratch target. */
#pragma once

#include "replay/proof/compare.h"
#include "replay/replay.h"

typedef struct {
    const Link *full; /* that the rows come from */
    Target *scratch;  /* NULL if they are that full's own */
    Standby copy;     /* the scratch target's */
    ChainSource source;
    size_t memory_bytes;
} Expected;

/* Loads the chain as far back as expected_open needs, which ends any chain loaded before. */
const Chain *expected_load_chain(ChainCache *cache, const Cursor *cursor, Error *err);

typedef struct {
    const ReplayParts *parts; /* its cache is not used */
    const Chain *chain;
    const Cursor *cursor;
    /* Globs, as for --table; none stands for all that cursor follows. Tables made by hand are left
     * out, unless hand_made has them too. */
    Names tables;
    Schema hand_made; /* as parts->target describes them */
    size_t memory_bytes;
    ReplayObserver observer; /* only its progress is used */
    /* The rows must come from the last full that the cursor has passed, or a later one. */
    bool needs_passed_full;
    /* The target has never followed these tables, so nobody has accepted what is in doubt about
     * them: a doubt is refused, as in replay. */
    bool refuses_doubts;
} ExpectedOptions;

/* Borrows the chain and the cursor. Call expected_close even after a failure. */
bool expected_open(const ExpectedOptions *options, Expected *out, Error *err);
void expected_close(Expected *expected);

/* table is one of the target's. */
RowSource expected_rows(const Expected *expected, const Table *table);
/* Why these rows rest on an inference, if DDL has touched the table since the full. Else NULL. */
const Unproven *expected_unproven(const Expected *expected, const char *table);
/* Whether these rows came through a link that smart compaction left in doubt, and the target's did
 * not. They can then confirm a table, but must not repair one. */
bool expected_is_unsure(const Expected *expected, const Cursor *cursor);
/* Whether the target's table was corrected from a later full than these rows come from, which has
 * been pruned or compacted away. The links alone would bring the old mistake back. */
bool expected_is_outdated(const Expected *expected, const Cursor *cursor, const char *table);

/* Takes note, in the cursor that is about to commit, that table now equals expected: keeps its
 * count, calls it proven if it is, and logs what had differed. */
void expected_note_equal(const Expected *expected, const Table *table, const Difference *repaired,
                         Cursor *cursor, Arena *arena);
