/* Picks the driver for a location. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/azure/blob.h"
#include "store/directory.h"
#include "store/google/gcs.h"
#include "store/http/http_store.h"
#include "store/location.h"
#include "store/retry.h"
#include "store/s3/libs3.h"
#include "store/s3/s3.h"
#include "store/url.h"

static const char forms[] = "give a directory, s3://bucket/prefix, gs://bucket/prefix, "
                            "azblob://container/prefix or an http(s):// URL";

static Store *open_file_url(const char *location, const StoreOptions *options, Error *err)
{
    const char *rest = location + strlen("file://");
    Buffer path = {0};

    if (text_starts_with(rest, "localhost/"))
        rest += strlen("localhost");
    url_decode((Slice){rest, strcspn(rest, "?")}, &path);
    Store *store = directory_open(buffer_text(&path), options, err);
    buffer_free(&path);
    return store;
}

static Store *open_s3(const char *location, const StoreOptions *options, Error *err)
{
    const char *client = options->s3_client && *options->s3_client ? options->s3_client : "curl";

    if (text_equal(client, "curl"))
        return s3_open(location, options, err);
    if (text_equal(client, "libs3")) {
#ifdef HAVE_LIBS3
        return libs3_open(location, options, err);
#else
        error_set(err, ERROR_USAGE, "leave out --s3-client, or install libs3-dev and build again",
                  "this build has no libs3 client");
        return NULL;
#endif
    }
    error_set(err, ERROR_USAGE, "use --s3-client curl or libs3", "unknown S3 client \"%s\"",
              client);
    return NULL;
}

static const struct {
    const char *scheme;
    Store *(*open)(const char *location, const StoreOptions *options, Error *err);
} drivers[] = {
    {"file", open_file_url},     {"s3", open_s3},           {"gs", gcs_open},
    {"azblob", azure_blob_open}, {"http", http_store_open}, {"https", http_store_open},
};

/* The size of the scheme before "://", or 0 for a plain path. */
static size_t scheme_size(const char *location)
{
    size_t size = 0;

    while (isalnum((unsigned char)location[size]) || location[size] == '+')
        size++;
    return text_starts_with(location + size, "://") ? size : 0;
}

static const char *hint_for_scheme(const char *location)
{
    if (text_starts_with(location, "postgres") || text_starts_with(location, "mysql"))
        return "the store comes first, then the target";
    return forms;
}

static Store *open_driver(const char *location, const StoreOptions *options, Error *err)
{
    size_t size = scheme_size(location);

    if (!*location) {
        error_set(err, ERROR_USAGE, forms, "the store's location is empty");
        return NULL;
    }
    if (size == 0)
        return directory_open(location, options, err);
    for (size_t i = 0; i < ARRAY_LEN(drivers); i++)
        if (slice_is_caseless((Slice){location, size}, drivers[i].scheme))
            return drivers[i].open(location, options, err);
    error_set(err, ERROR_USAGE, hint_for_scheme(location), "%.*s:// is not a kind of store",
              (int)size, location);
    return NULL;
}

/* A directory that is there is taken as one, however it is named. */
static bool check_spelling(const char *location, Error *err)
{
    char *respelled = access(location, F_OK) == 0 ? NULL : location_respell(location);

    if (!respelled)
        return true;
    error_set(err, ERROR_USAGE, NULL, "the store is given as %s",
              strcasestr(location, "http") == location ? "a page of a cloud's console"
                                                       : "another tool would name a bucket");
    error_hint(err, "give its URL: '%s'", respelled);
    free(respelled);
    return false;
}

Store *store_open(const char *location, const StoreOptions *options, Error *err)
{
    StoreOptions given = options ? *options : (StoreOptions){0};
    char *folder = location_without_catalog(location);
    Store *store = check_spelling(location, err) ? open_driver(folder, &given, err) : NULL;

    free(folder);
    if (store)
        store->retry = given.retry.attempts ? given.retry : retry_policy_of_single_run();
    return store;
}
