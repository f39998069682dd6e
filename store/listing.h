/* store/listing.h: gathers the pages of a listing, each with its own retries, and sees to it that
 * they end. */
#pragma once

#include "store/store.h"

/* As store_list or store_list_level, for the keys under folder, which is "" or ends in a slash and
 * is cut from each. The caller frees out either way. */
bool listing_read(Store *store, const char *folder, const char *prefix, bool one_level,
                  KeyList *out, Error *err);
