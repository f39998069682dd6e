/* store/s3/bucket.h: where a bucket is, from its s3:// URL, the flags and the AWS settings. */
#pragma once

#include "store/address.h"
#include "store/aws/profile.h"
#include "store/store.h"

typedef enum {
    STYLE_PATH,
    STYLE_HOST,
    STYLE_EITHER, /* a named endpoint, and nobody said: try the host first */
} BucketStyle;

typedef struct {
    Address address;
    AwsChoices choices;
    const char *endpoint; /* NULL for AWS */
    const char *region;
    const char *ca_bundle; /* may be NULL */
    BucketStyle style;
    bool anonymous;
    bool plain_http;
    bool dualstack;
    bool fips;
    bool accelerate;
    bool requester_pays;
} Bucket;

/* Flags outrank the URL's parameters, and those the environment. Free out either way. */
bool bucket_parse(const char *location, const StoreOptions *options, Bucket *out, Error *err);
void bucket_free(Bucket *bucket);

/* Appends the service's URL, with no bucket in it. */
void bucket_service_url(const Bucket *bucket, const char *region, Buffer *out);
/* Appends the URL of a key, or of the bucket itself if key is NULL. */
void bucket_url(const Bucket *bucket, const char *region, bool path_style, const char *key,
                Buffer *out);
