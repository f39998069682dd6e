/* replay/start/load.h: loads a full's chunks into an open seed, over several connections.
 *
 * One fetcher reads the chunks ahead, those of the largest table first. Each connection takes the
 * next chunk, loads it and saves it under a note of its own, so several may be at work on one
 * table. The one that saves a table's last chunk builds its indexes while the others go on. */
#pragma once

#include "chain/crypto/keyring.h"
#include "replay/cursor/ids.h"
#include "replay/target/target.h"
#include "store/store.h"

typedef struct {
    Store *store;
    Keyring *keyring; /* may be NULL */
    Target *target;   /* has begun or resumed plan's seed */
    const SeedPlan *plan;
    const TableData *const *data; /* for each table of the plan; NULL if it has no rows */
    Names saved;                  /* the notes that an earlier attempt saved */
    unsigned jobs;                /* the most connections; 0 to go by the cores and the size */
    size_t memory_bytes;          /* the whole budget */
    /* Called on the caller's thread, every few thousand rows. May be NULL. */
    void (*progress)(void *context, const char *table, uint64_t done, uint64_t total);
    void *context;
    /* For each table, NULL or a place for each column: where to note its values, if anywhere. */
    IdRange *const *const *ids;
    bool looks_for_nulls; /* in NOT NULL columns */
} Load;

typedef struct {
    uint64_t saved_rows; /* counting those of earlier attempts */
    /* If it failed for such a NULL: the table's place in the plan, and the column. */
    size_t table;
    const Column *null_column;
} Loaded;

/* Leaves the seed ready for seed_commit. After a failure, what was saved stays for the next call.
 * out is filled either way. */
bool load_full(const Load *load, Loaded *out, Error *err);
