/* chain/fields.h: typed reads from the JSON of catalogs, manifests and signatures. The first fault
 * is kept and later reads give defaults, so a parser reads on and asks once whether it failed.
 * An absent member and a null one are alike. */
#pragma once

#include <jansson.h>

#include "base/mem.h"
#include "chain/hints.h"
#include "chain/position.h"
#include "chain/schema.h"

/* Limits on one catalog or manifest. The last bounds the memory that its tree takes. */
#define DOCUMENT_LIMIT_BYTES (256 * MIB)
#define DOCUMENT_LIMIT_DEPTH 128
#define DOCUMENT_LIMIT_VALUES 2000000

typedef struct {
    Arena *arena; /* holds what is read */
    Error *err;
    bool failed;
} Fields;

/* Parses an object or array, within the limits. Bad JSON is ERROR_UNSETTLED. Use json_decref. */
json_t *fields_parse(Slice text, Error *err);

/* Keeps an ERROR_DAMAGED, unless there is a fault already. */
void fields_fail(Fields *fields, const char *hint, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));

/* Borrows from object; empty if absent. */
const char *field_peek(Fields *fields, const json_t *object, const char *key);
/* A copy. */
const char *field_text(Fields *fields, const json_t *object, const char *key);
bool field_flag(Fields *fields, const json_t *object, const char *key);
int64_t field_number(Fields *fields, const json_t *object, const char *key);
/* Fails outside 0 to most. */
int64_t field_count(Fields *fields, const json_t *object, const char *key, int64_t most);
/* 0 if absent. */
int64_t field_time_ns(Fields *fields, const json_t *object, const char *key);
/* Decodes base64. */
Slice field_bytes(Fields *fields, const json_t *object, const char *key);
/* A path that stays under dir (which may be empty), joined to it. */
const char *fields_path(Fields *fields, const char *dir, const char *path);
Position field_position(Fields *fields, const json_t *object, const char *key);
Names field_names(Fields *fields, const json_t *object, const char *key);
/* These borrow from object, and are NULL if absent. The list's items are all objects. */
const json_t *field_object(Fields *fields, const json_t *object, const char *key);
const json_t *field_list(Fields *fields, const json_t *object, const char *key);

/* Fills item, which starts zeroed, from one object of a list. */
typedef void FieldItemReader(Fields *fields, const json_t *object, void *item);
/* An array with an item of item_size for each object in a list. */
void *field_items(Fields *fields, const json_t *object, const char *key, FieldItemReader *read,
                  size_t item_size, size_t *count);
