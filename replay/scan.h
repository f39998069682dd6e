/* replay/scan.h: reads links for a look at their records, apart from applying them. */
#pragma once

#include "chain/chunk/feed.h"
#include "replay/job.h"

typedef bool (*RecordVisitor)(void *context, const Record *record, Error *err);

/* Visits the records of each link from first to just before end. visit may be NULL, to check only
 * that they can be read. */
bool scan_links(const Job *job, size_t first, size_t end, RecordVisitor visit, void *context,
                Error *err);
