/* replay/apply/retract.h: takes back inserts that the target has, and that smart compaction has
 * since merged with later changes.
 *
 * A link may repeat its parent's last transaction. If compaction has moved an insert out of that
 * repeat, the row returns later in the link, or else it was deleted and no record says so. The
 * parent still shows what the transaction inserted, so deleting those rows is right either way. */
#pragma once

#include "replay/apply/pending.h"

/* A zeroed Retraction is ready. */
typedef struct {
    Map kept;         /* the keys that the repeat still writes itself */
    bool lost_insert; /* some insert is known to have moved out of it */
} Retraction;

void retraction_free(Retraction *retraction);

/* Sees each change of the repeat. */
bool retraction_see(Retraction *retraction, Tables *tables, const Record *record, Error *err);
/* Deletes the other rows that the transaction at position inserted. found is false if no link
 * before this one holds it any more. */
bool retraction_apply(Retraction *retraction, Pending *pending, Tables *tables, size_t link,
                      Position position, bool *found, Error *err);
