/* chain/manifest.h: one link's manifest, for as long as it takes to check and summarise it. */
#pragma once

#include "chain/fields.h"

/* The versions at which the format's rules change. */
enum {
    FORMAT_AAD = 5,
    FORMAT_SIGNED = 6,
    FORMAT_TABLE_IN_AAD = 7,
    FORMAT_COMMIT_ORDER_IN_ID = 8,
    FORMAT_COUNTED_AAD = 9,
    FORMAT_REDACTION_IN_ID = 10,
    FORMAT_POSITIONLESS_FULL = 11,
    FORMAT_NEWEST = 15,
};

typedef struct {
    Slice text;
    /* All but the schema, which is most of the text and seldom differs from the last link's. */
    json_t *json;
    Slice schema;

    int version;
    const char *source_engine;
    const char *kind; /* "full" if absent */
    int64_t created_ns;
    bool unfinished;
} Manifest;

/* Borrows text. Call manifest_close whether or not this fails. */
bool manifest_open(Slice text, Manifest *out, Error *err);
void manifest_close(Manifest *manifest);

/* The link's id, which must be the one that its fields give. */
void manifest_read_id(const Manifest *manifest, Fields *fields, Position end, char id[17]);
