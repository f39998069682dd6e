/* chain/chunk/record.h: one line of a chunk. Everything in it is borrowed from the reader, and
 * lasts until the next line is read. */
#pragma once

#include "base/buffer.h"
#include "chain/position.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,    /* text is "true" or "false" */
    VALUE_STRING,  /* unescaped; may hold NUL */
    VALUE_NUMBER,  /* a bare number or f64, with its digits as written */
    VALUE_INTEGER, /* i64 or u64, in decimal */
    VALUE_SPECIAL, /* "NaN", "+Inf" or "-Inf" */
    VALUE_BYTES,   /* still base64 */
    VALUE_TIME,
    VALUE_LIST,
    VALUE_MAP,
} ValueKind;

typedef struct Field Field;

typedef struct {
    const Field *fields;
    size_t count;
} Image;

struct Field {
    Slice name; /* empty in a list */
    ValueKind kind;
    Slice text;
    Image members; /* of a list or a map */
};

typedef enum {
    RECORD_ROW, /* of a full: only after is set */
    RECORD_BEGIN,
    RECORD_COMMIT,
    RECORD_INSERT, /* the row is in after */
    RECORD_UPDATE,
    RECORD_DELETE,
    RECORD_TRUNCATE,
} RecordKind;

typedef struct {
    RecordKind kind;
    const char *schema, *table; /* empty if absent */
    Image before, after;
    Position position;
} Record;
