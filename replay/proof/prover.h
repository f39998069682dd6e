/* replay/proof/prover.h: makes the check at each rotated full, and sees its comparisons and repairs
 * through, from one catch-up to the next. What is left to do is in the cursor (see CursorProof), so
 * a kill loses only time.
 *
 * Tables that are small, or known to differ, are repaired at once. Others go to a comparer in the
 * background; those that it finds to differ are repaired wherever the cursor is by then. */
#pragma once

#include "replay/proof/full_check.h"
#include "replay/replay.h"

typedef struct Prover Prover;

typedef enum {
    PROOF_MAY_GO_ON, /* in the background; and an outage only puts it off */
    PROOF_MUST_END,  /* before the program exits, or a schema change is made */
} Urgency;

/* Borrows what parts points to. */
Prover *prover_new(const ReplayParts *parts, ProveLevel level, size_t memory_bytes);
void prover_free(Prover *prover); /* accepts NULL */

/* Call it between transactions. waiting_at is the full at whose snapshot replay has paused, or
 * NULL. A table that cannot be compared or repaired for good is no failure: it is logged, and left
 * as it is until the next full. */
bool prover_work(Prover *prover, Standby *standby, const Limit *limit, const Link *waiting_at,
                 Urgency urgency, Error *err);
/* Whether a comparison in the background has ended, so that prover_work has something to do. */
bool prover_has_news(const Prover *prover);
