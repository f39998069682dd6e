/* base/random.h: seeded numbers for jitter and tests (SplitMix64). Not for keys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* the seed; any value will do */
} Random;

Random random_from_system(void);
uint64_t random_next(Random *random);
/* From 0 to bound - 1; 0 if bound is 0. */
uint64_t random_below(Random *random, uint64_t bound);
bool random_percent(Random *random, unsigned percent);
