/* replay/query/image.h: a change's before and after, as `changes` matches and shows
 * them. */
#pragma once

#include "chain/chunk/cell.h"

typedef struct {
    const char *column;
    const Type *type;
    Cell before, after; /* absent where the record does not say */
    bool in_key;
} Value;

typedef enum { IMAGE_BEFORE, IMAGE_AFTER } ImageSide;

/* The primary key first, then the table's other columns, then those that no schema describes. */
typedef struct {
    Value *items;
    size_t count;
    Dialect source;
} Values;

/* table is NULL if no manifest describes it. Never fails: a value that does not fit its column is
 * typed by the form that it has in the record. */
Values image_read(const Record *record, const Table *table, Arena *arena);
/* NULL if the record does not name that column. */
const Value *image_find(Values values, Slice column);
/* A value as someone typed it. Takes what image_describe prints, too: NULL, 'quoted', \x00ff. */
Cell image_typed_cell(const char *text, const Type *type, Dialect source, Arena *arena);
/* Whether the value, before or after, is what someone typed as text. */
bool image_matches(const Value *value, Dialect source, const char *text, Arena *arena);
/* "id=77 note='new'->'vip'" */
void image_describe(Values values, Buffer *out);
/* A JSON object, or null for an image with no column. Numbers keep every digit. */
void image_write_json(Values values, ImageSide side, Buffer *out);
