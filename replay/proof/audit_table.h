/* replay/proof/audit_table.h: compares one table of two targets, in constant memory. */
#pragma once

#include "replay/proof/audit.h"

/* out->table says which. actual is in a snapshot; expected is a scratch target, whose copy of the
 * table this uses up. */
bool audit_table(Target *actual, Target *expected, const ReplayObserver *observer, Arena *arena,
                 TableAudit *out, Error *err);
