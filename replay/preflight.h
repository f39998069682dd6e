/* replay/preflight.h: what replay decides before it changes anything. `check` asks the same
 * questions, so it cannot pass where `follow` would be refused. Nothing here writes. */
#pragma once

#include "replay/replay.h"

typedef struct {
    enum {
        START_RESUME, /* from the target's cursor */
        START_SEED,
        START_RESEED, /* a seed that replaces what the target holds */
        START_ADOPT,  /* at the link that the operator names */
        START_ADOPT_FROM_SLUICE,
    } how;
    const char *link_id; /* to adopt at */
} Start;

/* How to begin with a connected target, whose cursor has been read. ERROR_REFUSED if it is
 * promoted. Whether a START_SEED can use the tables that it finds is for start/prepared.h to say.
 */
bool preflight_start(Target *target, const Cursor *cursor, const ReplayOptions *options,
                     Arena *arena, Start *out, Error *err);

/* ERROR_UNTRUSTED if chain's signatures are less sure than those that the target has seen. */
bool preflight_trust(const Chain *chain, const Cursor *cursor, Error *err);

/* What the target's cursor is to keep: its own policy, with what options add to it. schema is the
 * whole one that the target has, or will be seeded with.
 *
 * A filter means the same with and without a reseed. --table replaces the list of tables to take.
 * Exclusions add up, and one goes only when --table asks for a table that it excludes. */
bool preflight_policy(const Cursor *cursor, const ReplayOptions *options, const Schema *schema,
                      Arena *arena, CursorPolicy *out, Error *err);

/* ERROR_USAGE if filter takes no table of schema or of the links from next to just before end, or
 * if it takes a table of schema without one whose changes cascade into it. */
bool preflight_filter(const Chain *chain, size_t next, size_t end, const Schema *schema,
                      const TableFilter *filter, Error *err);
