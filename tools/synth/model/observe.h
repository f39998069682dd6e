/* tools/synth/model/observe.h: looks at a target as one of its readers would. */
#pragma once

#include "replay/cursor/cursor.h"
#include "tools/synth/model/expected.h"

/* All from one snapshot. A target with no cursor has no tables. */
typedef struct {
    Arena arena;
    Cursor cursor;
    Moment moment;
    size_t missing_keys; /* unique ones that the schema has, and the database does not enforce */
    json_t *tables;      /* as in expected.json, if asked for */
    Buffer rows;         /* every row as text, if asked for */
} Observation;

typedef enum {
    OBSERVE_PRINTS, /* only the fingerprints, in moment */
    OBSERVE_HASHES, /* and tables */
    OBSERVE_ROWS,   /* or rows */
} ObserveDetail;

/* target must be connected. It goes by the tables and columns that the database has, generated
 * ones too, and takes only their types from the cursor. Free out even after a failure. */
bool observe(Target *target, ObserveDetail detail, Observation *out, Error *err);
void observation_free(Observation *observation);

/* The best likeness to a moment from first to last, and the earliest that has it. */
Likeness observation_find(const Observation *observation, const Source *source, size_t first,
                          size_t last, size_t *moment);
