/* tools/synth/model/kinds.h: the column types of random schemas, and their awkward values. */
#pragma once

#include "base/arena.h"
#include "base/random.h"

/* Which sources and targets a type suits. A run at one level also uses the types of those
 * before. */
typedef enum {
    REACH_ANY_SOURCE,  /* every source has it */
    REACH_ANY_SERVER,  /* every source but SQLite */
    REACH_ANY_TARGET,  /* only PostgreSQL, but every target can hold it */
    REACH_NOT_TO_MYSQL /* only PostgreSQL, with values that MySQL lacks, such as NaN */
} Reach;

typedef struct Kind Kind;

struct Kind {
    const char *type; /* as in a table's spec */
    Reach reach;
    const char *const *samples; /* ends with NULL; the first serves as a default */
    const char *prefix;         /* before a number, it makes a value for a key; or NULL */
    const Kind *wider;          /* what a schema change may widen it to, or NULL */
};

extern const Kind kind_int, kind_bigint, kind_text, kind_varchar, kind_uuid, kind_enum, kind_double;

const Kind *kind_pick(Random *random, Reach reach);
const char *kind_sample(const Kind *kind, Random *random);
/* Different for each number; the lowest ones are values that are easily confused. */
const char *kind_key(const Kind *kind, unsigned number, Reach reach, Arena *arena);
