/* replay/log/retract.h: takes back inserts that the consumer has had, and that smart compaction has
 * since merged with later changes.
 *
 * A link may repeat its parent's last transaction. If compaction has moved an insert out of that
 * repeat, then either the row returns later in the link, or it was deleted and no record says so.
 * The parent still shows what the transaction inserted, so deleting those rows is right in both
 * cases. */
#pragma once

#include "base/map.h"
#include "replay/log/records.h"

/* A zeroed Retraction is ready. */
typedef struct {
    Map kept;         /* the keys that the repeat still writes itself */
    bool lost_insert; /* some insert is known to have moved out of it */
    bool found;       /* an earlier link still holds the transaction */
} Retraction;

void retraction_free(Retraction *retraction);

/* Sees each change of the repeat, which is in link. */
void retraction_see(Retraction *retraction, const Link *link, const Record *record);
/* Looks for the transaction at position in the links before index, and gives retract a delete for
 * each row that it inserted and that the repeat does not write. */
bool retraction_find(Retraction *retraction, const ChainSource *source, size_t index,
                     Position position, RecordVisitor retract, void *context, Error *err);
