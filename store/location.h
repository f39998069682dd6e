/* store/location.h: a store's location as people type or paste it. The caller frees each result. */
#pragma once

/* The location itself, or its folder if it names the catalog, lineage.json. */
char *location_without_catalog(const char *location);

/* tailrace's URL for a bucket that is named in another way: by a page of a cloud's console, by an
 * ARN, or by another tool's scheme. NULL if location is none of those. Where a console's page does
 * not say which bucket it shows, the result is only the form to fill in. */
char *location_respell(const char *location);

/* The same for a bucket's own web address, such as https://storage.googleapis.com/BUCKET/PREFIX,
 * which serves as it is only while the bucket is public. */
char *location_of_web_address(const char *location);

/* If name, a path or a URL with no query, looks like a part of a chain (a segment's folder, a
 * manifest, its chunks), the folder of that chain. Else NULL. */
char *location_enclosing_chain(const char *name);
