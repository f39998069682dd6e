/* tools/cli/output/format.h: facts about links, as several commands show them. */
#pragma once

#include "base/jsonout.h"
#include "base/timefmt.h"
#include "replay/cursor.h"

/* The stored size of every chunk of some links, in their order; -1 for one that is missing. */
typedef struct {
    int64_t *items; /* the caller frees it */
    size_t count;
} ChunkSizes;

/* No manifest records a size, so this asks the store, in parallel, for count links from first. */
bool links_measure(Store *store, const Chain *chain, size_t first, size_t count, ChunkSizes *out,
                   Error *err);
/* The manifest's size, and that of those of its chunks that exist. sizes starts at its first. */
uint64_t link_bytes(const Link *link, const int64_t *sizes, size_t *missing);
/* An array of texts such as "+customers.tier", "-orders" and "~products.price". */
json_t *link_schema_changes(const Link *link);
json_t *link_to_json(const Chain *chain, size_t index, uint64_t size_bytes);
json_t *link_position_to_json(Position position);
/* As "applied" is in the status. */
json_t *link_cursor_to_json(const Cursor *cursor);
/* Leaves out the schema "public", and one that is not recorded. */
void link_table_name(const char *schema, const char *name, Buffer *out);
/* Cut to whole seconds. */
TimeText link_time(int64_t unix_ms);
/* "11:24:12" or "03-02 11:24:12", in UTC. */
TimeText link_clock_time(int64_t unix_ms, bool with_day);
/* Whether a time needs its day, to be told from that of another link. */
bool links_span_days(const Chain *chain);
