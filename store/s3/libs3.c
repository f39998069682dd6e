#include "store/s3/libs3.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/aws/credentials.h"
#include "store/connections.h"
#include "store/http/object.h"
#include "store/s3/bucket.h"
#include "store/s3/fault.h"
#include "store/s3/libs3_library.h"
#include "store/transfer.h"
#include "store/url.h"

#define HINT_OTHER_CLIENT "leave out --s3-client libs3"

enum { POLL_MS = 50 };

typedef struct {
    Store store;
    const Libs3Library *library;
    Bucket bucket;
    Buffer service;     /* its URL */
    HttpClient *client; /* for the sources of credentials */
    Credentials *credentials;
    int64_t timeout_ms;
    Connections contexts; /* each keeps one connection alive */
    _Atomic bool has_answered;
} Libs3;

typedef struct {
    const Request *request; /* with object; or else page */
    Object *object;
    Page *page;
    const char *root; /* the store's prefix */
    const char *key;  /* or the prefix to list, from the bucket's root */
    Transfer transfer;
    S3Status status;
    char message[256]; /* the server's, about a fault */
    bool done;
    Error *err;
} Call;

static S3Status on_properties(const S3ResponseProperties *properties, void *context)
{
    Call *call = context;

    transfer_heard(&call->transfer, 0);
    if (call->object) {
        call->object->size_bytes = properties->contentLength;
        if (properties->lastModified > 0)
            call->object->stored_ms = (properties->lastModified + 1) * 1000;
    }
    return S3StatusOK;
}

static S3Status on_data(int size, const char *data, void *context)
{
    Call *call = context;
    Object *object = call->object;
    bool ok = transfer_append(&call->transfer, &object->body, (Slice){data, (size_t)size},
                              object->size_bytes);

    return ok ? S3StatusOK : S3StatusAbortedByCallback;
}

/* With no delimiter a page has no NextMarker, and its last key serves. */
static S3Status on_keys(int truncated, const char *next_marker, int count,
                        const S3ListBucketContent *contents, int prefix_count,
                        const char **prefixes, void *context)
{
    Call *call = context;

    (void)truncated, (void)next_marker, (void)prefix_count, (void)prefixes;
    for (int i = 0; i < count; i++) {
        transfer_heard(&call->transfer, strlen(contents[i].key));
        page_add(call->page, call->root, contents[i].key, contents[i].size);
        buffer_truncate(&call->page->next_token, 0);
        buffer_puts(&call->page->next_token, contents[i].key);
    }
    return call->page->keys.count > STORE_MOST_KEYS ? S3StatusXmlDocumentTooLarge : S3StatusOK;
}

static void on_complete(S3Status status, const S3ErrorDetails *details, void *context)
{
    Call *call = context;

    snprintf(call->message, sizeof call->message, "%s",
             details && details->message ? details->message : "");
    call->status = status;
    call->done = true;
}

static void start(const Libs3 *s3, const AwsKeys *keys, S3RequestContext *context, Call *call)
{
    static const S3GetObjectHandler get = {{on_properties, on_complete}, on_data};
    static const S3ListBucketHandler list = {{on_properties, on_complete}, on_keys};
    static const Request ungated;
    S3BucketContext bucket = {
        .hostName = url_after_scheme(s3->service.data),
        .bucketName = s3->bucket.address.name,
        .protocol = url_is_https(s3->service.data) ? S3ProtocolHTTPS : S3ProtocolHTTP,
        .uriStyle = s3->bucket.style == STYLE_HOST ? S3UriStyleVirtualHost : S3UriStylePath,
        .accessKeyId = keys->access_key,
        .secretAccessKey = keys->secret_key,
    };

    call->done = false;
    call->transfer =
        transfer_start(call->request ? call->request : &ungated, s3->timeout_ms, call->err);
    if (!call->request)
        s3->library->list_bucket(&bucket, call->key, call->page->token, NULL, 0, context, &list,
                                 call);
    else if (call->request->size_only)
        s3->library->head_object(&bucket, call->key, context, &get.responseHandler, call);
    else
        s3->library->get_object(&bucket, call->key, NULL, 0, 0, context, &get, call);
}

static void wait_for_socket(const Libs3Library *library, S3RequestContext *context)
{
    int64_t wait_ms = library->get_request_context_timeout(context);
    fd_set sets[3];
    int highest = -1;

    for (size_t i = 0; i < ARRAY_LEN(sets); i++)
        FD_ZERO(&sets[i]);
    library->get_request_context_fdsets(context, &sets[0], &sets[1], &sets[2], &highest);
    if (wait_ms < 0 || wait_ms > POLL_MS)
        wait_ms = POLL_MS;
    select(highest + 1, &sets[0], &sets[1], &sets[2], &(struct timeval){.tv_usec = wait_ms * 1000});
}

static void close_context(void *context)
{
    Error unused;

    libs3_library(&unused)->destroy_request_context(context);
}

static bool await_end(const Libs3Library *library, S3RequestContext *context, Call *call)
{
    int running;

    while (!call->done) {
        if (library->runonce_request_context(context, &running) != S3StatusOK)
            return FAIL(call->err, ERROR_TRANSIENT, NULL, "libs3 could not go on with a request");
        if (call->done)
            break;
        if (!transfer_check(&call->transfer))
            return false;
        wait_for_socket(library, context);
    }
    return true;
}

/* Succeeds if the call ran to its end, whatever its status. */
static bool run(Libs3 *s3, const AwsKeys *keys, Call *call)
{
    S3RequestContext *context = connections_take(&s3->contexts);

    if (!context && s3->library->create_request_context(&context) != S3StatusOK)
        return FAIL(call->err, ERROR_TRANSIENT, NULL, "libs3 could not start a request");
    start(s3, keys, context, call);
    if (!await_end(s3->library, context, call)) {
        /* Ending its context is the only way to end a request. */
        close_context(context);
        return false;
    }
    connections_give(&s3->contexts, context);
    return !call->transfer.refused;
}

/* libs3 hides the HTTP status, but for these. */
static long http_status(S3Status status)
{
    switch (status) {
    case S3StatusOK:
        return 200;
    case S3StatusErrorAccessDenied:
    case S3StatusErrorInvalidAccessKeyId:
    case S3StatusErrorSignatureDoesNotMatch:
    case S3StatusErrorRequestTimeTooSkewed:
    case S3StatusHttpErrorForbidden:
        return 403;
    case S3StatusErrorNoSuchKey:
    case S3StatusErrorNoSuchBucket:
    case S3StatusHttpErrorNotFound:
        return 404;
    case S3StatusErrorInternalError:
        return 500;
    case S3StatusErrorSlowDown:
        return 503;
    default:
        return 0;
    }
}

static const char *code_of(const Libs3 *s3, S3Status status)
{
    const char *name = s3->library->get_status_name(
        status == S3StatusHttpErrorForbidden ? S3StatusErrorAccessDenied : status);

    return name + (text_starts_with(name, "Error") ? strlen("Error") : 0);
}

static bool check_request(const AwsKeys *keys, const char *key, Error *err)
{
    if (!*keys->access_key)
        return FAIL(err, ERROR_USAGE, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    "no AWS credentials were found, and libs3 cannot read anonymously");
    if (*keys->session_token)
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT, "libs3 cannot send a session token");
    /* It sends a plus, which most servers take literally: the object would seem missing. */
    if (strchr(key, ' '))
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT, "libs3 cannot encode a space in a key");
    return true;
}

static bool send_once(Libs3 *s3, AwsKeys *keys, Call *call)
{
    if (!credentials_get(s3->credentials, keys, call->err) ||
        !check_request(keys, call->key, call->err))
        return false;
    bool ok = run(s3, keys, call);
    store_count(&s3->store, ok ? http_status(call->status) : 0,
                call->object ? call->object->body.size : 0);
    return ok;
}

static bool is_missing(const Call *call)
{
    bool denied =
        call->status == S3StatusErrorAccessDenied || call->status == S3StatusHttpErrorForbidden;

    return call->request &&
           (call->status == S3StatusErrorNoSuchKey || call->status == S3StatusHttpErrorNotFound ||
            (denied && call->request->optional));
}

/* Succeeds only if what was asked for is found, or is missing. */
static bool ask(Libs3 *s3, const char *key, Call *call)
{
    char *whole_key = mem_printf("%s%s", s3->bucket.address.prefix, key);
    AwsKeys keys;

    call->key = whole_key;
    bool ok = send_once(s3, &keys, call);
    if (ok && s3_fault_blames_keys(code_of(s3, call->status)) &&
        credentials_replace(s3->credentials, &keys))
        ok = send_once(s3, &keys, call);
    explicit_bzero(&keys, sizeof keys);
    free(whole_key);
    if (!ok)
        return false;
    if (call->status == S3StatusOK || is_missing(call)) {
        s3->has_answered = true;
        return true;
    }
    if (call->status == S3StatusErrorNoSuchBucket)
        return s3_fail_no_bucket(&s3->bucket.address, s3->has_answered, call->err);
    const char *code = code_of(s3, call->status);
    const char *hint = s3_fault_hint(code, call->message);
    error_set(call->err, ERROR_TRANSIENT,
              hint ? hint : "check that the server is up, and that it takes SigV2",
              "libs3 reports %s", code);
    http_quote(call->message, call->err);
    /* It gives no status for most faults, so all that have no known cause are taken to pass. */
    call->err->momentary = !hint && (s3->has_answered || call->status != S3StatusFailedToConnect);
    return false;
}

static bool libs3_get(Store *store, const Request *request, Object *out, Error *err)
{
    Call call = {.request = request, .object = out, .err = err};

    if (!ask((Libs3 *)store, request->key, &call))
        return false;
    if (is_missing(&call)) {
        buffer_free(&out->body);
        *out = (Object){.status = OBJECT_MISSING};
        return true;
    }
    if (request->size_only)
        return true;
    /* libs3 calls a body that was cut short a success. */
    if (out->body.size < out->size_bytes) {
        error_set(err, ERROR_TRANSIENT, "if this lasts, check the network and any proxy",
                  "the body ended early, after %zu bytes", out->body.size);
        err->momentary = true;
        return false;
    }
    out->size_bytes = out->body.size;
    buffer_reserve(&out->body, 0);
    return true;
}

/* A page that was cut short passes for the last, so only a page with no keys ends the list. */
static bool libs3_list(Store *store, Page *page, Error *err)
{
    Libs3 *s3 = (Libs3 *)store;
    bool ok =
        ask(s3, page->prefix, &(Call){.page = page, .root = s3->bucket.address.prefix, .err = err});

    page->truncated = page->next_token.size > 0;
    return ok;
}

static void libs3_close(Store *store)
{
    Libs3 *s3 = (Libs3 *)store;

    connections_free(&s3->contexts);
    credentials_free(s3->credentials);
    http_client_free(s3->client);
    buffer_free(&s3->service);
    bucket_free(&s3->bucket);
    free(s3);
}

static bool check_service(Libs3 *s3, const StoreOptions *options, Error *err)
{
    bucket_service_url(&s3->bucket, s3->bucket.region, &s3->service);
    if (s3->bucket.anonymous)
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT, "libs3 cannot read anonymously");
    if (s3->bucket.requester_pays)
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT,
                    "libs3 cannot read a requester-pays bucket");
    if (strchr(url_after_scheme(s3->service.data), '/'))
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT, "libs3 takes no path in an endpoint");
    if (url_is_https(s3->service.data) && !options->unchecked_tls)
        return FAIL(err, ERROR_USAGE, HINT_OTHER_CLIENT ", or accept the risk with --unchecked-tls",
                    "libs3 checks no certificate, so HTTPS is refused");
    return true;
}

Store *libs3_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {.get = libs3_get, .list = libs3_list, .close = libs3_close};
    Libs3 *s3 = mem_alloc(1, sizeof *s3);

    connections_init(&s3->contexts, close_context);
    if (bucket_parse(location, options, &s3->bucket, err) && check_service(s3, options, err))
        s3->client = http_client_new(options->timeout_ms, s3->bucket.ca_bundle, err);
    if (s3->client)
        s3->library = libs3_library(err);
    if (!s3->library) {
        libs3_close(&s3->store);
        return NULL;
    }
    store_init(&s3->store, &ops, s3->bucket.address.display, options->clock);
    s3->store.escape = ESCAPE_S3;
    s3->timeout_ms = options->timeout_ms;
    s3->credentials = credentials_new(s3->client, store_clock(&s3->store), &s3->bucket.choices);
    return &s3->store;
}
