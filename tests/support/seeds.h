/* tests/support/seeds.h: runs a seeded property test on each kind of target. TEST_SEED is the first
 * seed, TEST_SEEDS their number, and TEST_FILTER picks one of sqlite, postgres, postgres-owner and
 * mysql. */
#pragma once

#include "tests/support/databases.h"

typedef void SeededTest(DatabaseKind kind, uint64_t first, uint64_t count);

/* The servers, being slower, get only a few seeds by default. Returns how many tests failed. */
int seeds_run(SeededTest *test, uint64_t sqlite_seeds);
