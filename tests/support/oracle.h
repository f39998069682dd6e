/* tests/support/oracle.h: judges a follower by its World. A wrong state ends the test. */
#pragma once

#include "tests/support/follower.h"

/* Where the target stood when it was last looked at. */
typedef struct {
    bool seeded;
    Episode link;
    bool partly; /* the link has more than the target took */
    bool warned; /* the cursor says that smart compaction may have left a stale row */
    bool ahead;  /* its rows are a full's, which the links so far may not have reached */
} Standing;

/* The rows must be those that the source had at the cursor's link, which may not lie before the
 * last one. at_rest says that no schema change can be half done. */
void oracle_check(Follower *follower, bool at_rest, Standing *standing);
/* The target must hold all that the chain does. */
void oracle_check_caught_up(Follower *follower, Standing *standing);
/* Whether the chain ends in a link that cannot be applied until the next finishes its
 * transaction. */
bool oracle_must_wait(const World *world);
/* Why a follower that stands there may refuse to go on, or NULL if it may not. */
const char *oracle_excuse(const World *world, const Standing *standing);
