/* store/s3/listing.h: gathers the pages of a listing, and sees to it that they end. */
#pragma once

#include "base/map.h"
#include "store/store.h"

typedef struct {
    const char *root; /* the store's prefix, which is cut from each key */
    KeyList *keys;
    bool truncated; /* of the page being read; so is the next */
    Buffer token;
    Map tokens_seen;
} Listing;

void listing_add(Listing *listing, const char *key, uint64_t size_bytes);
/* Takes the keys and the token from a ListObjectsV2 answer. */
bool listing_read_page(Listing *listing, Slice xml, Error *err);
/* Call after each page. If it was truncated, token then leads to the next. */
bool listing_check(Listing *listing, Error *err);
void listing_free(Listing *listing);
