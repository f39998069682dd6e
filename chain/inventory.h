/* chain/inventory.h: finds every chain under a store, and how fresh each is. It lists one level of
 * folders at a time, and never a chain's own, so no cost grows with a chain's length. A chain takes
 * five requests: its folder, its catalog, its first and last manifests, and the heartbeat. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "chain/heartbeat.h"

/* Times are Unix time. What could not be found out is 0 or empty. */
typedef struct {
    const char *path; /* from the store's root; "." for the root itself */
    char source_engine[32];
    char tail[17];
    int64_t tail_closed_ms;
    int64_t restorable_from_ms; /* when its oldest full was begun */
    Heartbeat writer;
    Error problem; /* ERROR_NONE if all of that could be read */
} FoundChain;

typedef struct {
    FoundChain *chains; /* sorted by path */
    size_t count;
    Arena arena;
} Inventory;

/* A chain or a folder that cannot be read is a result. It fails only where the root cannot be read,
 * or holds no chain. Call inventory_free either way. */
bool inventory_take(Store *store, Inventory *out, Error *err);
void inventory_free(Inventory *inventory);
