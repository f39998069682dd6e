/* replay/target/postgres/wire/pipeline.h: statements sent without waiting for each other's
 * answers. */
#pragma once

#include "replay/target/postgres/wire/session.h"

#define PIPELINE_ANY_COUNT UINT64_MAX
/* Past this many prepared statements, further ones are planned at each use. */
#define PIPELINE_MAX_PREPARED 4000

/* Values go in the binary format, so that their length counts and a NUL cannot cut one short. */
typedef struct {
    const char **values;
    int *sizes;
    int *formats;
    size_t count, capacity;
} Parameters;

void parameters_add(Parameters *parameters, const char *data, size_t size); /* NULL is SQL NULL */
void parameters_free(Parameters *parameters);

typedef struct {
    size_t tag;    /* the caller's */
    uint64_t rows; /* how many it must touch, or PIPELINE_ANY_COUNT */
} Expectation;

typedef struct PipelineEntry PipelineEntry;

/* Zero all but session. Inside a transaction only. */
typedef struct {
    Session *session;
    /* The first statement that went wrong. */
    enum { PIPELINE_SOUND, PIPELINE_MISCOUNTED, PIPELINE_REJECTED } outcome;
    Expectation expected;
    uint64_t found_rows; /* if MISCOUNTED */
    Error rejection;     /* if REJECTED; the session has its SQLSTATE */

    PipelineEntry *entries;
    size_t sent, answered, unflushed_bytes;
    bool open;
} Pipeline;

/* These fail only if the connection does. parameters may be NULL; such a statement is not kept
 * prepared. */
bool pipeline_send(Pipeline *pipeline, Slice sql, const Parameters *parameters,
                   Expectation expected, Error *err);
/* Waits for every answer, after which the session takes plain queries, or more sends. */
bool pipeline_drain(Pipeline *pipeline, Error *err);
void pipeline_free(Pipeline *pipeline);
