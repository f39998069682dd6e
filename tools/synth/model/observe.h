/* tools/synth/model/observe.h: looks at a target as one of its readers would. */
#pragma once

#include "tools/synth/model/client.h"
#include "tools/synth/model/expected.h"

/* All from one snapshot. A target with no cursor has no tables. */
typedef struct {
    Arena arena;
    const char *link_id; /* from tailrace_cursor; NULL if there is none */
    json_t *schema;      /* from tailrace_schema */
    SynthNames unproven; /* the tables that the cursor lists as such */
    Moment moment;
    json_t *tables; /* as in expected.json, if asked for */
    Buffer rows;    /* every row as text, if asked for */
} Observation;

typedef enum {
    OBSERVE_PRINTS, /* only the fingerprints, in moment */
    OBSERVE_HASHES, /* and tables */
    OBSERVE_ROWS,   /* or rows */
} ObserveDetail;

/* It goes by the tables, columns and constraints in the database's catalog, and takes only the
 * columns' types from tailrace_schema. Free out even after a failure. */
bool observe(Client *client, ObserveDetail detail, Observation *out, Error *err);
void observation_free(Observation *observation);
/* The table's definition in schema, as a manifest has it; or NULL. */
json_t *observation_definition(const Observation *observation, const char *table);
