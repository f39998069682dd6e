#include "store/s3/s3.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "store/aws/credentials.h"
#include "store/driver.h"
#include "store/http/object.h"
#include "store/s3/bucket.h"
#include "store/s3/fault.h"
#include "store/url.h"
#include "store/xml.h"

/* How the bucket is reached. Its answers may correct this. */
typedef struct {
    XmlWord region;
    bool path_style;
    bool proven; /* the bucket has answered this way */
} Route;

typedef struct {
    Store store;
    Bucket bucket;
    HttpClient *client;
    Credentials *credentials; /* NULL if anonymous */
    pthread_mutex_t lock;     /* guards route */
    Route route;
} S3;

/* One question to the bucket, and the last answer to it. */
typedef struct {
    const Request *request; /* for an object; or else: */
    const char *query;
    Route route;
    AwsKeys keys;
    HttpReply reply;
    XmlWord code; /* of a fault, as is the message */
    Buffer message;
} Exchange;

/* Signed anew each time, since a signature holds the time. */
static bool send_once(S3 *s3, Exchange *exchange, Error *err)
{
    const Request *request = exchange->request;
    Clock *clock = store_clock(&s3->store);
    Buffer url = {0};
    Buffer headers = {0};

    http_reply_free(&exchange->reply);
    bucket_url(&s3->bucket, exchange->route.region.text, exchange->route.path_style,
               request ? request->key : NULL, &url);
    if (!request)
        buffer_printf(&url, "?%s", exchange->query);
    if (*exchange->keys.access_key)
        sigv4_sign(&exchange->keys,
                   &(SignedRequest){.method = request && request->size_only ? "HEAD" : "GET",
                                    .url = url.data,
                                    .region = exchange->route.region.text,
                                    .service = "s3",
                                    .requester_pays = s3->bucket.requester_pays,
                                    .unix_ms = clock->unix_ms(clock)},
                   &headers);
    HttpCall call = {.url = url.data, .headers = headers.data, .decode = true};
    bool ok = request
                  ? http_object_send(&s3->store, s3->client, call, request, &exchange->reply, err)
                  : http_counted_send(&s3->store, s3->client, &call, &exchange->reply, err);
    http_reply_forget_secret(&exchange->reply, exchange->keys.session_token);
    Slice fault = exchange->reply.status > 200 ? buffer_slice(&exchange->reply.body) : slice_of("");
    exchange->code = fault.size ? xml_find_word(fault, "Code") : (XmlWord){0};
    buffer_free(&exchange->message);
    if (fault.size)
        xml_find(fault, "Message", &exchange->message);
    buffer_free(&headers);
    buffer_free(&url);
    return ok;
}

/* Whether the reply says found, unchanged or missing. */
static bool is_answer(const Exchange *exchange)
{
    long status = exchange->reply.status;

    if (status == 404)
        return exchange->request && !text_equal(exchange->code.text, "NoSuchBucket");
    return status == 200 || status == 304;
}

static bool take_region(Exchange *exchange)
{
    const HttpReply *reply = &exchange->reply;
    XmlWord region = {0};

    if (reply->status != 301 && reply->status != 307 && reply->status != 400)
        return false;
    if (url_is_word(reply->bucket_region))
        snprintf(region.text, sizeof region.text, "%s", reply->bucket_region);
    else
        region = xml_find_word(buffer_slice(&reply->body), "Region");
    if (!*region.text || text_equal(region.text, exchange->route.region.text))
        return false;
    exchange->route.region = region;
    return true;
}

/* The answer to a HEAD has no body, and so no code. */
static bool blames_keys(const Exchange *exchange)
{
    long status = exchange->reply.status;

    return *exchange->code.text ? s3_fault_blames_keys(exchange->code.text)
                                : status == 400 || status == 401 || status == 403;
}

/* Without s3:ListBucket, a missing key is denied. */
static bool is_hidden_object(const Exchange *exchange)
{
    return exchange->request && exchange->request->optional && exchange->reply.status == 403 &&
           (!*exchange->code.text || text_equal(exchange->code.text, "AccessDenied")) &&
           !s3_fault_blames_kms(exchange->code.text, buffer_text(&exchange->message));
}

/* Asks again, once each, if the answer names another region or there are newer keys. */
static bool send_corrected(S3 *s3, Exchange *exchange, Error *err)
{
    bool moved = false;
    bool rekeyed = !s3->credentials;

    while (send_once(s3, exchange, err)) {
        if (is_answer(exchange) || is_hidden_object(exchange))
            return true;
        if (!moved && take_region(exchange)) {
            moved = true;
        } else if (!rekeyed && blames_keys(exchange) &&
                   credentials_replace(s3->credentials, &exchange->keys)) {
            rekeyed = true;
            if (!credentials_get(s3->credentials, &exchange->keys, err))
                return false;
        } else {
            return true;
        }
    }
    return false;
}

/* Few servers of one's own have a host name for each bucket. */
static bool should_try_path(const S3 *s3, const Exchange *exchange, bool answered, const Error *err)
{
    long status = exchange->reply.status;

    if (s3->bucket.style != STYLE_EITHER || exchange->route.proven || exchange->route.path_style)
        return false;
    if (!answered)
        return err->kind == ERROR_TRANSIENT && status == 0;
    return !is_answer(exchange) && status != 429 && status != 503;
}

/* Always false. */
static bool explain(const S3 *s3, const Exchange *exchange, Error *err)
{
    const HttpReply *reply = &exchange->reply;
    const char *code = exchange->code.text;
    Clock *clock = store_clock(&s3->store);
    int64_t server_ms = http_date_ms(reply->date);

    if (text_equal(code, "NoSuchBucket"))
        return s3_fail_no_bucket(&s3->bucket.address, exchange->route.proven, err);
    bool denied_unexplained = !*code && reply->status == 403;
    const char *message = buffer_text(&exchange->message);
    http_fail(reply, code, s3_fault_hint(denied_unexplained ? "AccessDenied" : code, message), err);
    http_quote(message, err);
    if (reply->status == 403 && !*exchange->keys.access_key)
        return FAIL(err, err->kind,
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; a public "
                    "bucket must permit s3:GetObject and s3:ListBucket",
                    "%s: %s", err->message,
                    s3->credentials ? "no AWS credentials were found"
                                    : "the request was anonymous");
    if (text_equal(code, "RequestTimeTooSkewed") && server_ms > 0) {
        int64_t ahead_ms = clock->unix_ms(clock) - server_ms;
        return FAIL(err, err->kind, err->hint, "%s: this machine's clock is %s %s the store's",
                    err->message, duration_format(llabs(ahead_ms) / 1000 * 1000).text,
                    ahead_ms > 0 ? "ahead of" : "behind");
    }
    return false;
}

static void remember_route(S3 *s3, const Route *route)
{
    pthread_mutex_lock(&s3->lock);
    if (!text_equal(s3->route.region.text, route->region.text))
        log_info("the bucket is in %s, not %s; --region %s saves a request", route->region.text,
                 s3->route.region.text, route->region.text);
    s3->route = *route;
    s3->route.proven = true;
    pthread_mutex_unlock(&s3->lock);
}

/* Succeeds only with a reply that says found, unchanged or missing. */
static bool ask(S3 *s3, Exchange *exchange, Error *err)
{
    Error fault = {0};

    pthread_mutex_lock(&s3->lock);
    Route before = exchange->route = s3->route;
    pthread_mutex_unlock(&s3->lock);
    if (s3->credentials && !credentials_get(s3->credentials, &exchange->keys, err))
        return false;
    bool answered = send_corrected(s3, exchange, &fault);
    if (should_try_path(s3, exchange, answered, &fault)) {
        exchange->route.path_style = true;
        answered = send_corrected(s3, exchange, &fault);
    }
    if (!answered) {
        *err = fault;
        return false;
    }
    if (!is_answer(exchange))
        return is_hidden_object(exchange) || explain(s3, exchange, err);
    if (!before.proven || !text_equal(before.region.text, exchange->route.region.text))
        remember_route(s3, &exchange->route);
    return true;
}

static void exchange_free(Exchange *exchange)
{
    http_reply_free(&exchange->reply);
    buffer_free(&exchange->message);
    explicit_bzero(exchange->keys.secret_key, sizeof exchange->keys.secret_key);
}

static bool s3_get(Store *store, const Request *request, Object *out, Error *err)
{
    Exchange exchange = {.request = request};
    bool ok =
        ask((S3 *)store, &exchange, err) && http_object_take(store, request, &exchange.reply, out);

    exchange_free(&exchange);
    return ok;
}

typedef struct {
    Page *page;
    const char *root;
    Buffer key; /* of the entry being read, as is the size */
    uint64_t size_bytes;
    bool whole;
} PageReader;

static void visit_listing(void *context, const char *path, const char *text)
{
    PageReader *reader = context;

    if (text_equal(path, "ListBucketResult/Contents/Key")) {
        buffer_puts(&reader->key, text);
    } else if (text_equal(path, "ListBucketResult/Contents/Size")) {
        scan_number(slice_of(text), 10, &reader->size_bytes);
    } else if (text_equal(path, "ListBucketResult/Contents")) {
        page_add(reader->page, reader->root, buffer_text(&reader->key), reader->size_bytes);
        buffer_free(&reader->key);
        reader->size_bytes = 0;
    } else if (text_equal(path, "ListBucketResult/CommonPrefixes/Prefix")) {
        page_add(reader->page, reader->root, text, 0);
    } else if (text_equal(path, "ListBucketResult/IsTruncated")) {
        reader->page->truncated = !text_equal(text, "false");
    } else if (text_equal(path, "ListBucketResult/NextContinuationToken")) {
        buffer_puts(&reader->page->next_token, text);
    } else if (text_equal(path, "ListBucketResult")) {
        reader->whole = true;
    }
}

static bool s3_list(Store *store, Page *page, Error *err)
{
    S3 *s3 = (S3 *)store;
    PageReader reader = {.page = page, .root = s3->bucket.address.prefix};
    Buffer query = {0};

    /* In the order of their names, as the signature needs them. */
    url_add_parameter(&query, "continuation-token", page->token);
    url_add_parameter(&query, "delimiter", page->one_level ? "/" : NULL);
    url_add_parameter(&query, "list-type", "2");
    url_add_parameter(&query, "prefix", s3->bucket.address.prefix);
    url_encode(page->prefix, &query);
    Exchange exchange = {.query = query.data};
    bool ok = ask(s3, &exchange, err);
    if (ok &&
        !(xml_visit(buffer_slice(&exchange.reply.body), visit_listing, &reader) && reader.whole))
        ok = FAIL(err, ERROR_TRANSIENT,
                  "check that the endpoint is an S3 server, and any proxy before it",
                  "the answer is not an S3 listing");
    exchange_free(&exchange);
    buffer_free(&reader.key);
    buffer_free(&query);
    return ok;
}

static void s3_close(Store *store)
{
    S3 *s3 = (S3 *)store;

    credentials_free(s3->credentials);
    http_client_free(s3->client);
    bucket_free(&s3->bucket);
    pthread_mutex_destroy(&s3->lock);
    free(s3);
}

Store *s3_open(const char *location, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {.get = s3_get, .list = s3_list, .close = s3_close};
    S3 *s3 = mem_alloc(1, sizeof *s3);

    pthread_mutex_init(&s3->lock, NULL);
    if (bucket_parse(location, options, &s3->bucket, err))
        s3->client = http_client_new(options->timeout_ms, s3->bucket.ca_bundle, err);
    if (!s3->client) {
        s3_close(&s3->store);
        return NULL;
    }
    store_init(&s3->store, &ops, s3->bucket.address.display, options->clock);
    s3->store.escape = ESCAPE_S3;
    s3->route.path_style = s3->bucket.style == STYLE_PATH;
    snprintf(s3->route.region.text, sizeof s3->route.region.text, "%s", s3->bucket.region);
    if (!s3->bucket.anonymous)
        s3->credentials = credentials_new(s3->client, store_clock(&s3->store), &s3->bucket.choices);
    return &s3->store;
}
