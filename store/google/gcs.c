#include "store/google/gcs.h"

#include <inttypes.h>
#include <stdlib.h>

#include <jansson.h>

#include "base/mem.h"
#include "base/random.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/address.h"
#include "store/driver.h"
#include "store/escape.h"
#include "store/google/credentials.h"
#include "store/http/object.h"
#include "store/url.h"
#include "store/xml.h"

typedef struct {
    Store store;
    Address address;
    char *endpoint;
    char *root; /* the prefix, as the bucket has it */
    Bearer *bearer;
    _Atomic bool has_answered;
} Gcs;

static const AddressForm form = {
    .scheme = "gs",
    .noun = "bucket",
    .parameters = (const char *const[]){"anonymous", "access_id", "private_key_path",
                                        "universe_domain", NULL},
    .parameter_hint = "use anonymous or universe_domain, and --endpoint for another server",
    .login_hint = "write gs://bucket/prefix, and name a key file in GOOGLE_APPLICATION_CREDENTIALS",
};

static bool has_token(Gcs *gcs)
{
    Error unused;
    bool found;

    return bearer_find(gcs->bearer, &found, &unused) && found;
}

/* Always false. */
static bool explain(Gcs *gcs, const HttpReply *reply, const char *code, Error *err)
{
    bool denied = reply->status == 401 || reply->status == 403;
    const char *hint = NULL;

    if (reply->status == 404)
        return address_fail_missing(&gcs->address, gcs->has_answered, "check the bucket's name",
                                    err);
    if (denied && !has_token(gcs))
        hint = "the request had no credentials: " HINT_GOOGLE_LOGIN;
    else if (reply->status == 401)
        hint = "check that the token is an access token, and that it has not expired";
    else if (denied)
        hint = "give the account the role Storage Object Viewer on the bucket; a machine's account "
               "also needs an access scope for storage";
    http_fail(reply, code, hint, err);
    google_quote(reply, err);
    return false;
}

/* Leaves out NULL if the answer is a 404. */
static bool ask_json_api(Gcs *gcs, const char *url, json_t **out, Error *err)
{
    HttpReply reply;
    bool ok = bearer_send(gcs->bearer, &gcs->store, NULL, (HttpCall){.url = url, .decode = true},
                          &reply, err);

    *out = NULL;
    if (ok && reply.status == 200) {
        *out = json_loadb(buffer_text(&reply.body), reply.body.size, 0, NULL);
        ok = json_is_object(*out) ||
             FAIL(err, ERROR_TRANSIENT, "check the endpoint, and any proxy before it",
                  "the answer is not from Google Cloud Storage");
    } else if (ok && reply.status != 404) {
        ok = explain(gcs, &reply, "", err);
    }
    http_reply_free(&reply);
    return ok;
}

/* The JSON API writes a size as a string. */
static uint64_t size_of(const json_t *object)
{
    const json_t *size = json_object_get(object, "size");
    uint64_t size_bytes = (uint64_t)json_integer_value(size);

    if (json_is_string(size))
        scan_number(slice_of(json_string_value(size)), 10, &size_bytes);
    return size_bytes;
}

/* Emulators take no HEAD, and this is one request too. */
static bool read_size(Gcs *gcs, const Request *request, Object *out, Error *err)
{
    Buffer url = {0};
    json_t *object;

    buffer_printf(&url, "%s/storage/v1/b/%s/o/", gcs->endpoint, gcs->address.name);
    url_encode(gcs->root, &url);
    url_encode(request->key, &url);
    buffer_puts(&url, "?fields=size");
    bool ok = ask_json_api(gcs, url.data, &object, err);
    out->status = object ? OBJECT_FOUND : OBJECT_MISSING;
    out->size_bytes = size_of(object);
    json_decref(object);
    buffer_free(&url);
    return ok;
}

static bool gcs_get(Store *store, const Request *request, Object *out, Error *err)
{
    Gcs *gcs = (Gcs *)store;
    Buffer url = {0};
    HttpReply reply;
    bool found_token;

    if (request->size_only)
        return read_size(gcs, request, out, err);
    if (!bearer_find(gcs->bearer, &found_token, err))
        return false;
    buffer_printf(&url, "%s/%s/", gcs->endpoint, gcs->address.name);
    url_encode_path(gcs->root, &url);
    url_encode_path(request->key, &url);
    /* sluice sets no Cache-Control, so Google's caches may keep a public object for an hour. A URL
     * that they have not seen gets past them, and the ETag still saves the download. */
    if (!found_token &&
        (text_ends_with(request->key, ".json") || text_ends_with(request->key, ".sig"))) {
        Random random = random_from_system();
        buffer_printf(&url, "?fresh=%" PRIx64, random_next(&random));
    }
    bool ok = bearer_send(gcs->bearer, store, request,
                          (HttpCall){.url = url.data, .headers = "Cache-Control: no-cache\n"},
                          &reply, err);
    XmlWord code = reply.status >= 400 && reply.body.size
                       ? xml_find_word(buffer_slice(&reply.body), "Code")
                       : (XmlWord){0};
    /* As in S3, a missing object is denied to an account that may not list. */
    bool is_fault = text_equal(code.text, "NoSuchBucket") ||
                    (reply.status == 403 && *code.text && !text_equal(code.text, "AccessDenied"));
    if (ok && (is_fault || !http_object_take(store, request, &reply, out)))
        ok = explain(gcs, &reply, code.text, err);
    if (ok && out->status == OBJECT_FOUND)
        gcs->has_answered = true;
    out->fresh_ms = 0; /* that hour is Google's default, and no wish of the writer's */
    http_reply_free(&reply);
    buffer_free(&url);
    return ok;
}

static bool gcs_list(Store *store, Page *page, Error *err)
{
    Gcs *gcs = (Gcs *)store;
    Buffer url = {0};
    json_t *answer, *item;
    size_t i;

    buffer_printf(&url, "%s/storage/v1/b/%s/o?", gcs->endpoint, gcs->address.name);
    url_add_parameter(&url, "fields", "items(name,size),prefixes,nextPageToken");
    url_add_parameter(&url, "maxResults", "1000");
    url_add_parameter(&url, "delimiter", page->one_level ? "/" : NULL);
    url_add_parameter(&url, "pageToken", page->token);
    url_add_parameter(&url, "prefix", gcs->root);
    url_encode(page->prefix, &url);
    bool ok = ask_json_api(gcs, url.data, &answer, err) &&
              (answer || explain(gcs, &(HttpReply){.status = 404}, "", err));

    /* A page with no objects has no items. */
    json_array_foreach(json_object_get(answer, "items"), i, item)
    {
        const char *name = json_string_value(json_object_get(item, "name"));
        if (name)
            page_add(page, gcs->root, name, size_of(item));
    }
    json_array_foreach(json_object_get(answer, "prefixes"), i, item)
    {
        if (json_is_string(item))
            page_add(page, gcs->root, json_string_value(item), 0);
    }
    const char *token = json_string_value(json_object_get(answer, "nextPageToken"));
    buffer_puts(&page->next_token, token ? token : "");
    page->truncated = page->next_token.size > 0;
    if (ok)
        gcs->has_answered = true;
    json_decref(answer);
    buffer_free(&url);
    return ok;
}

static void gcs_close(Store *store)
{
    Gcs *gcs = (Gcs *)store;

    bearer_free(gcs->bearer);
    address_free(&gcs->address);
    free(gcs->endpoint);
    free(gcs->root);
    free(gcs);
}

/* Sets anonymous for an emulator, to which sluice sends no credentials either. */
static char *choose_endpoint(Address *address, const StoreOptions *options, bool *anonymous,
                             Error *err)
{
    const char *emulator = variable_value("STORAGE_EMULATOR_HOST");
    const char *universe = address_parameter(address, "universe_domain");

    if (options->endpoint && *options->endpoint)
        return endpoint_parse(options->endpoint, "https", err);
    if (emulator) {
        *anonymous = true;
        return endpoint_parse(emulator, "http", err);
    }
    return endpoint_parse(
        arena_printf(&address->arena, "storage.%s", universe ? universe : "googleapis.com"),
        "https", err);
}

Store *gcs_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {.get = gcs_get, .list = gcs_list, .close = gcs_close};
    Gcs *gcs = mem_alloc(1, sizeof *gcs);
    Address *address = &gcs->address;
    Buffer root = {0};
    bool anonymous = false;

    if (address_parse(location, &form, address, err) &&
        address_switch(address, "anonymous", &anonymous, err))
        gcs->endpoint = choose_endpoint(address, options, &anonymous, err);
    if (!gcs->endpoint) {
        gcs_close(&gcs->store);
        return NULL;
    }
    store_init(&gcs->store, &ops, address->display, options->clock);
    gcs->store.escape = ESCAPE_GCS;
    escape_key(address->prefix, ESCAPE_GCS, &root);
    gcs->root = buffer_take(&root);

    const char *access_id = address_parameter(address, "access_id");
    TokenRequest tokens = google_token_request(options->token_command, store_clock(&gcs->store));
    if (anonymous || options->anonymous || (access_id && text_equal(access_id, "-")))
        tokens.search = NULL;
    gcs->bearer = bearer_new(tokens, options->timeout_ms);
    return &gcs->store;
}
