/* chain/tally.h: counts records by table and by kind. */
#pragma once

#include "base/map.h"
#include "chain/chunk/feed.h"

typedef struct {
    const char *schema, *name;
    uint64_t by_kind[RECORD_TRUNCATE + 1];
} Tally;

/* A zeroed Tallies is empty. */
typedef struct {
    Tally **items; /* in the order in which the tables were first met */
    size_t count;
    Map by_name;
    Buffer key;
    Arena arena;
} Tallies;

/* Adds the table if it is new. */
Tally *tallies_find(Tallies *tallies, const char *schema, const char *name);
/* A full is counted from its manifest. An incremental names its tables only in its chunks, so
 * those are read, and their repeats count too. */
bool tallies_of_link(Tallies *tallies, Store *store, Keyring *keyring, const Link *link,
                     size_t budget_bytes, Error *err);
/* Leaves it empty. */
void tallies_free(Tallies *tallies);

/* All but the truncates. */
uint64_t tally_rows(const Tally *tally);
