/* tools/cli/commands/inspect/inspect.h: what the files of `inspect` share. */
#pragma once

#include "base/jsonout.h"
#include "chain/sizes.h"
#include "replay/query/describe.h"
#include "tools/cli/run.h"

/* detail.c: reports on one link: its tables, chunks and schema changes. */
bool inspect_link(Run *run, const Chain *chain, size_t index, Error *err);
/* What the list and that report both say of a link. A new reference. */
json_t *inspect_link_json(const Chain *chain, size_t index, uint64_t size_bytes);

/* timeline.c: one bar for each stretch of time, as high as the records in it. Prints nothing for a
 * chain with fewer than two incrementals. */
void inspect_print_timeline(const Chain *chain);
