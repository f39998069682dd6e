/* replay/apply/advance.h: applies the links past the cursor, run after run, and tries a run again
 * with more care when its rows do not fit. */
#pragma once

#include "replay/cursor/standby.h"
#include "replay/inferences.h"
#include "replay/log/limit.h"
#include "replay/proof/full_check.h"

typedef struct {
    ChainSource source;
    Limit limit;
    size_t batch_bytes;
    size_t memory_bytes; /* for a seed: the whole budget, or 0 for the default */
    unsigned jobs;       /* for a seed: the most connections, or 0 to go by the cores */
    InferencePolicy inferences;
    Answers answers;
    bool in_source_order; /* turns folding off */
    /* Rows for a table that no manifest describes are passed over. Otherwise the table must have
     * been made by hand in the target. */
    bool skips_undescribed;
    Target *hand_made_in; /* where such tables are described, if not in the target itself */
    /* Rotated fulls are checked, and the work pauses for the prover. PROVE_DEFAULT turns that off.
     */
    ProveLevel prove;
    /* For the seed of a copy that will be compared with a target: that target's parents. The seed
     * then takes no other table for one. May be NULL. */
    const Parents *parents;
} ApplyOptions;

/* Why the work has come back short of the limit. The caller lets the prover work, and goes on. */
typedef enum {
    PAUSE_NONE,
    PAUSE_AT_FULL,              /* the rows have reached or passed a full that is not checked yet */
    PAUSE_BEFORE_SCHEMA_CHANGE, /* tables are still due, and are compared under the present schema
                                 */
} Pause;

typedef struct {
    Pause pause;
    const Link *waiting_at; /* that full, if the rows wait at its snapshot inside a link */
    bool limit_met;         /* a transaction beyond the limit's position was seen */
    /* After a failure: the tables that it was about, if a later full could heal them. They are in
     * the standby's arena. */
    Names in_doubt;
} Advance;

/* Applies links up to the limit. On failure the target stands after the last good link. */
bool advance_to_limit(Standby *standby, const ApplyOptions *options, Advance *out, Error *err);
