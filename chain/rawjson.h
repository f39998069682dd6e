/* chain/rawjson.h: finds values in JSON text without building a tree, for where the text itself
 * matters (signatures) or a tree costs too much. It follows quotes and brackets and checks little
 * else, so text that must be valid goes through jansson too. Safe on any bytes. */
#pragma once

#include "base/buffer.h"

/* Steps through an object's members or an array's items. */
typedef struct {
    const char *next, *end;
    bool is_object;
    bool broken; /* the steps ended early, at text that is not JSON */
} RawItems;

typedef struct {
    size_t depth;
    size_t value_count; /* an upper bound */
} RawShape;

/* Anything but an object or an array has no items. */
RawItems rawjson_items(Slice container);
/* key, which may be NULL, is given without its quotes and with its escapes. */
bool rawjson_next(RawItems *items, Slice *key, Slice *value);
/* The first member with that key; its data is NULL if there is none. */
Slice rawjson_member(Slice object, const char *key);
/* Such a member's text between its quotes, escapes and all; NULL data unless it is a string. */
Slice rawjson_string(Slice object, const char *key);
/* Appends text less the white space outside strings. */
void rawjson_compact(Slice text, Buffer *out);
RawShape rawjson_shape(Slice text);
