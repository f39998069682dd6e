/* replay/log/keys.h: the primary key in a record, as smart compaction sees it: by the link's own
 * schema, and as the writer spelled the values. Pure. */
#pragma once

#include "chain/chain.h"
#include "chain/chunk/record.h"

/* The primary key of record's table, or NULL if the link's schema gives it none. */
const Index *record_primary_key(const Link *link, const Record *record);
/* Finds the columns of key in image. fields has room for them. False if one is absent or NULL. */
bool image_find_key(Image image, const Index *key, Field *fields);
/* Replaces out with bytes that are equal exactly for the same row of the same table. False if image
 * lacks the key. */
bool record_encode_key(const Record *record, Image image, const Index *key, Buffer *out);
/* Whether smart compaction leaves this change where it is: a truncate, a change to a table with no
 * primary key, or an update of the key. */
bool record_is_fixed(const Link *link, const Record *record);
