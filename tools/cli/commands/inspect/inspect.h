/* tools/cli/commands/inspect/inspect.h: the parts of `inspect` that have files of their own. */
#pragma once

#include "tools/cli/run.h"

/* Reports on one link: its tables, chunks and schema changes. */
bool inspect_link(Run *run, const Chain *chain, size_t index, Error *err);
/* One bar for each stretch of time, as high as the changes in it. Prints nothing for a chain with
 * fewer than two incrementals. */
void inspect_print_timeline(const Chain *chain);
