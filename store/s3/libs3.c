#include "store/s3/libs3.h"

#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/aws/credentials.h"
#include "store/deadline.h"
#include "store/pool.h"
#include "store/s3/bucket.h"
#include "store/s3/fault.h"
#include "store/s3/libs3_library.h"
#include "store/s3/listing.h"

enum { POLL_MS = 50 };

typedef struct {
    Store store;
    const Libs3Library *library;
    Bucket bucket;
    Buffer service;     /* its URL */
    HttpClient *client; /* for the sources of credentials */
    Credentials *credentials;
    int64_t timeout_ms;
    Pool contexts; /* each keeps one connection alive */
    _Atomic bool has_answered;
} Libs3;

typedef struct {
    const Request *request; /* with object; or else listing */
    Object *object;
    Listing *listing;
    const char *key; /* or the prefix to list, from the bucket's root */
    Deadline deadline;
    size_t admitted_bytes;
    S3Status status;
    bool done;
    bool refused; /* err says why */
    Error *err;
} Call;

static S3Status on_properties(const S3ResponseProperties *properties, void *context)
{
    Call *call = context;

    deadline_heard(&call->deadline, 0);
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
    Buffer *body = &call->object->body;
    uint64_t total = body->size + (size_t)size;

    deadline_heard(&call->deadline, (size_t)size);
    if (total > call->admitted_bytes) {
        total = call->object->size_bytes > total ? call->object->size_bytes : total;
        call->refused = !request_admit(call->request, total, call->err);
        if (call->refused)
            return S3StatusAbortedByCallback;
        deadline_resume(&call->deadline);
        call->admitted_bytes = (size_t)total;
        buffer_reserve(body, (size_t)total - body->size);
    }
    buffer_append(body, data, (size_t)size);
    return S3StatusOK;
}

/* With no delimiter a page has no NextMarker, and its last key serves. */
static S3Status on_keys(int truncated, const char *next_marker, int count,
                        const S3ListBucketContent *contents, int prefix_count,
                        const char **prefixes, void *context)
{
    Call *call = context;

    (void)next_marker, (void)prefix_count, (void)prefixes;
    call->listing->truncated = truncated;
    for (int i = 0; i < count; i++) {
        deadline_heard(&call->deadline, strlen(contents[i].key));
        listing_add(call->listing, contents[i].key, contents[i].size);
        buffer_truncate(&call->listing->token, 0);
        buffer_puts(&call->listing->token, contents[i].key);
    }
    return call->listing->keys->count > STORE_MOST_KEYS ? S3StatusXmlDocumentTooLarge : S3StatusOK;
}

static void on_complete(S3Status status, const S3ErrorDetails *details, void *context)
{
    Call *call = context;

    (void)details;
    call->status = status;
    call->done = true;
}

static void start(const Libs3 *s3, const AwsKeys *keys, S3RequestContext *context, Call *call)
{
    static const S3GetObjectHandler get = {{on_properties, on_complete}, on_data};
    static const S3ListBucketHandler list = {{on_properties, on_complete}, on_keys};
    S3BucketContext bucket = {
        .hostName = strstr(s3->service.data, "://") + 3,
        .bucketName = s3->bucket.name,
        .protocol = strncasecmp(s3->service.data, "https", 5) ? S3ProtocolHTTP : S3ProtocolHTTPS,
        .uriStyle = s3->bucket.style == STYLE_HOST ? S3UriStyleVirtualHost : S3UriStylePath,
        .accessKeyId = keys->access_key,
        .secretAccessKey = keys->secret_key,
    };

    call->done = false;
    call->deadline = deadline_start(s3->timeout_ms);
    if (call->listing)
        s3->library->list_bucket(&bucket, call->key,
                                 call->listing->token.size ? call->listing->token.data : NULL, NULL,
                                 0, context, &list, call);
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

/* Succeeds if the call ran to its end, whatever its status. */
static bool run(Libs3 *s3, const AwsKeys *keys, Call *call)
{
    S3RequestContext *context = pool_take(&s3->contexts);
    bool ok = true;
    int running;

    if (!context && s3->library->create_request_context(&context) != S3StatusOK)
        return FAIL(call->err, ERROR_TRANSIENT, NULL, "libs3 could not start a request");
    start(s3, keys, context, call);
    while (ok && !call->done) {
        ok = s3->library->runonce_request_context(context, &running) == S3StatusOK ||
             FAIL(call->err, ERROR_TRANSIENT, NULL, "libs3 could not go on with a request");
        if (!ok || call->done)
            break;
        ok = gate_check(call->request ? call->request->gate : NULL, call->err) &&
             deadline_check(&call->deadline, call->err);
        if (ok)
            wait_for_socket(s3->library, context);
    }
    /* Ending its context is the only way to end a request. */
    if (ok)
        pool_give(&s3->contexts, context);
    else
        close_context(context);
    return ok && !call->refused;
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
    static const char hint[] = "leave out --s3-client libs3";

    if (!*keys->access_key)
        return FAIL(err, ERROR_USAGE, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    "no AWS credentials were found, and libs3 cannot read anonymously");
    if (*keys->session_token)
        return FAIL(err, ERROR_USAGE, hint, "libs3 cannot send a session token");
    /* It sends a plus, which most servers take literally: the object would seem missing. */
    if (strchr(key, ' '))
        return FAIL(err, ERROR_USAGE, hint, "libs3 cannot encode a space in a key");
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
    char *whole_key = mem_printf("%s%s", s3->bucket.prefix, key);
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
        return s3_fail_no_bucket(s3->bucket.name, s3->has_answered, call->err);
    const char *code = code_of(s3, call->status);
    return FAIL(call->err, ERROR_TRANSIENT,
                s3_fault_hint(code) ? s3_fault_hint(code)
                                    : "check that the server is up, and that it takes SigV2",
                "libs3 reports %s", code);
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
    if (out->body.size < out->size_bytes)
        return FAIL(err, ERROR_TRANSIENT, "if this lasts, check the network and any proxy",
                    "the body ended early, after %zu bytes", out->body.size);
    out->size_bytes = out->body.size;
    buffer_reserve(&out->body, 0);
    return true;
}

static bool libs3_list(Store *store, const char *prefix, KeyList *out, Error *err)
{
    Libs3 *s3 = (Libs3 *)store;
    Listing listing = {.root = s3->bucket.prefix, .keys = out};
    Call call = {.listing = &listing, .err = err};
    bool ok = true;

    /* A page that was cut short passes for the last, so only a page with no keys ends the list. */
    for (bool more = true; ok && more;) {
        char *marker = mem_strdup(buffer_text(&listing.token));
        listing.truncated = false;
        ok = ask(s3, prefix, &call);
        more = listing.truncated |= !text_equal(marker, buffer_text(&listing.token));
        ok = ok && listing_check(&listing, err);
        free(marker);
    }
    listing_free(&listing);
    return ok;
}

static void libs3_close(Store *store)
{
    Libs3 *s3 = (Libs3 *)store;

    pool_free(&s3->contexts);
    credentials_free(s3->credentials);
    http_client_free(s3->client);
    buffer_free(&s3->service);
    bucket_free(&s3->bucket);
    free(s3);
}

static bool check_service(Libs3 *s3, const StoreOptions *options, Error *err)
{
    static const char hint[] = "leave out --s3-client libs3";

    bucket_service_url(&s3->bucket, s3->bucket.region, &s3->service);
    if (s3->bucket.anonymous)
        return FAIL(err, ERROR_USAGE, hint, "libs3 cannot read anonymously");
    if (strchr(strstr(s3->service.data, "://") + 3, '/'))
        return FAIL(err, ERROR_USAGE, hint, "libs3 takes no path in an endpoint");
    if (strncasecmp(s3->service.data, "https", 5) == 0 && !options->unchecked_tls)
        return FAIL(err, ERROR_USAGE,
                    "leave out --s3-client libs3, or accept the risk with --unchecked-tls",
                    "libs3 checks no certificate, so HTTPS is refused");
    return true;
}

Store *libs3_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {libs3_get, libs3_list, libs3_close};
    Libs3 *s3 = mem_alloc(1, sizeof *s3);

    pool_init(&s3->contexts, close_context);
    if (!bucket_parse(location, options, &s3->bucket, err) || !check_service(s3, options, err) ||
        !(s3->client = http_client_new(options->timeout_ms, s3->bucket.ca_bundle, err)) ||
        !(s3->library = libs3_library(err))) {
        libs3_close(&s3->store);
        return NULL;
    }
    s3->store.ops = &ops;
    s3->store.name = s3->bucket.display;
    s3->store.parallel = STORE_PARALLEL_READS;
    s3->store.watch_fd = -1;
    s3->store.clock = options->clock;
    s3->timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : STORE_DEFAULT_TIMEOUT_MS;
    s3->credentials = credentials_new(s3->client, store_clock(&s3->store), s3->bucket.profile);
    return &s3->store;
}
