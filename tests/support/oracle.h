/* tests/support/oracle.h: judges a follower by its World. A wrong state ends the test. */
#pragma once

#include "tests/support/follower.h"

/* What the oracle remembers of a target. Zero it before the first look. */
typedef struct {
    /* Where it stood when it was last looked at. */
    bool seeded;
    Episode link;
    size_t moment;
    bool partly; /* the link has more than the target took */
    bool warned; /* the cursor says that smart compaction may have left a stale row */
    bool ahead;  /* its rows are a full's, which the links so far may not have reached */
    size_t unproven_count;

    size_t proven; /* the moment of the last full that it has had to prove itself against */
    size_t until;  /* the last moment at which it was told to stop, or 0 */
} Sighting;

/* Each table that the follower's filter takes must be as the source had it at the cursor, with its
 * constraints, and no other table may be there. Two kinds may differ, if they changed after the
 * proven moment: one that the cursor lists as unproven, and one whose change no link shows.
 * at_rest says that no schema change can be half done. */
void oracle_check(Follower *follower, bool at_rest, Sighting *sighting);
/* The target must hold all that the chain does. */
void oracle_check_caught_up(Follower *follower, Sighting *sighting);
/* The target must stand at the moment sighting->until. */
void oracle_check_reached(Follower *follower, Sighting *sighting);
/* A promoted target must have its foreign keys too. If it was stopped inside a link, it must have
 * the columns and constraints that the source had both then and before the link. */
void oracle_check_promoted(Follower *follower, const Sighting *sighting);

/* The newest full that a follower can prove itself against, or NULL: the chain still has it, and a
 * commit after it. */
const Episode *oracle_newest_full(const World *world);
/* Whether the chain shows a migration since that moment, for which a follower may need a later
 * full. */
bool oracle_may_block(const World *world, size_t moment);
/* Whether the chain ends in a link that cannot be applied until the next finishes its
 * transaction. */
bool oracle_must_wait(const World *world);

typedef enum {
    EXCUSE_NONE,
    EXCUSE_GAP,        /* the writer lost changes, or a prune took them */
    EXCUSE_COMPACTION, /* it left links that cannot be joined to the target's rows */
} Excuse;

/* Why a follower that stands there may refuse to go on. */
Excuse oracle_excuse(const World *world, const Sighting *sighting);
