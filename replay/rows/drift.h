/* replay/rows/drift.h: says which row a target disagrees about, and how. */
#pragma once

#include "replay/rows/tables.h"

typedef enum {
    DRIFT_UNEXPLAINED,   /* the target could not be asked */
    DRIFT_IN_ROW,        /* a row is missing, or is in the way */
    DRIFT_IN_CONSTRAINT, /* a rule beside the primary key objected */
} Drift;

/* plan has one table's changes in source order, and writing it met fault. Always sets err, to
 * ERROR_DIVERGED unless the target fails. It may write, so the caller must roll back. */
Drift drift_explain(Target *target, const Mapped *mapped, const Plan *plan, const Fault *fault,
                    Error *err);
