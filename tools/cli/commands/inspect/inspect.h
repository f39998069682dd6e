/* tools/cli/commands/inspect/inspect.h: what the files of `inspect` share. */
#pragma once

#include "base/jsonout.h"
#include "tools/cli/run.h"

/* detail.c: reports on one link: its tables, chunks and schema changes. */
bool inspect_link(Run *run, const Chain *chain, size_t index, Error *err);

/* timeline.c: one bar for each stretch of time, as high as the records in it. Prints nothing for a
 * chain with fewer than two incrementals. */
void inspect_print_timeline(const Chain *chain);

/* link.c: each returns a new reference. */

/* An array of texts such as "+customers.tier", "-orders" and "~products.price". */
json_t *inspect_schema_changes(const Link *link);
json_t *inspect_link_json(const Chain *chain, size_t index, uint64_t size_bytes);

/* sizes.c: no manifest records a size, so the store is asked. */

typedef struct {
    int64_t *chunk_bytes; /* for each chunk; -1 if it is missing */
    size_t missing_chunks;
    uint64_t total_bytes; /* of the manifest and the chunks that exist */
} LinkSize;

/* One for each of count links from first, in arena. Fails with NULL. */
const LinkSize *inspect_measure(Store *store, const Chain *chain, size_t first, size_t count,
                                Arena *arena, Error *err);
