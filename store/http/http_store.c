#include "store/http/http_store.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/variable.h"
#include "store/driver.h"
#include "store/http/object.h"
#include "store/location.h"
#include "store/url.h"

typedef struct {
    Store store;
    HttpClient *client;
    char *name;
    char *base;       /* with no slash at its end */
    char *query;      /* with its question mark, or empty */
    char *bucket_url; /* NULL unless the address is a cloud's own for a bucket */
} HttpStore;

static bool http_get(Store *store, const Request *request, Object *out, Error *err)
{
    static const char denied[] = "check the URL's password or token, and the server's permissions; "
                                 "for a private bucket use s3://bucket/prefix --endpoint URL";
    HttpStore *http = (HttpStore *)store;
    Buffer url = {0};
    HttpReply reply;

    buffer_printf(&url, "%s/", http->base);
    url_encode_path(request->key, &url);
    buffer_puts(&url, http->query);
    HttpCall call = {.url = url.data, .follow_redirects = true};
    bool ok = http_object_send(store, http->client, call, request, &reply, err);
    if (ok && !http_object_take(store, request, &reply, out))
        ok = http_fail(&reply, "", reply.status == 401 || reply.status == 403 ? denied : NULL, err);
    /* Azure refuses a stranger with any of these. */
    if (!ok && http->bucket_url && reply.status >= 400 && reply.status <= 409 && !err->momentary)
        error_hint(err,
                   "only a public bucket can be read at this address; with credentials, give '%s'",
                   http->bucket_url);
    http_reply_free(&reply);
    buffer_free(&url);
    return ok;
}

static bool http_list(Store *store, Page *page, Error *err)
{
    (void)store, (void)page;
    return FAIL(err, ERROR_USAGE,
                "give the URL of the folder that holds lineage.json; a chain without one needs a "
                "directory or a bucket's URL",
                "plain HTTP has no listings");
}

static void http_close(Store *store)
{
    HttpStore *http = (HttpStore *)store;

    http_client_free(http->client);
    free(http->name);
    free(http->base);
    free(http->query);
    free(http->bucket_url);
    free(http);
}

/* The path may be typed raw or encoded; either way it is sent encoded once. */
static char *base_of(const char *location, const Url *url)
{
    const char *authority = url_after_scheme(location);
    Slice path = slice_of(url->path);
    Buffer decoded = {0};
    Buffer base = {0};

    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    url_decode(path, &decoded);
    buffer_append(&base, location, (size_t)(authority - location) + strcspn(authority, "/?"));
    url_encode_path(buffer_text(&decoded), &base);
    buffer_free(&decoded);
    return buffer_take(&base);
}

Store *http_store_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {.get = http_get, .list = http_list, .close = http_close};
    HttpStore *http = mem_alloc(1, sizeof *http);
    Arena arena = {0};
    Url url;

    http->name = url_without_secrets(location);
    store_init(&http->store, &ops, http->name, options->clock);
    if (url_parse(location, &arena, &url)) {
        http->base = base_of(location, &url);
        http->query = mem_printf("%s%s", *url.query ? "?" : "", url.query);
        http->bucket_url = *url.query ? NULL : location_of_web_address(location);
        http->client = http_client_new(options->timeout_ms, variable_value("AWS_CA_BUNDLE"), err);
    } else {
        error_set(err, ERROR_USAGE, "write https://host/path, and percent-encode a password",
                  "%s is not a valid URL", http->name);
    }
    arena_free(&arena);
    if (http->client)
        return &http->store;
    http_close(&http->store);
    return NULL;
}
