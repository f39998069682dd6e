#include "store/http/object.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "store/driver.h"

bool http_counted_send(Store *store, HttpClient *client, const HttpCall *call, HttpReply *out,
                       Error *err)
{
    Clock *clock = store_clock(store);

    *out = (HttpReply){0};
    if (!store_check_hold(store, err))
        return false;
    bool ok = http_send(client, call, out, err);
    store_count(store, out->status, out->body.size);
    int64_t wait_ms = http_reply_retry_after_ms(out, clock->unix_ms(clock));
    if (out->status >= 400 && wait_ms)
        store_hold(store, wait_ms);
    return ok;
}

static const Validator *usable_validator(Store *store, const Request *request)
{
    const Validator *known = request->known;
    Clock *clock = store_clock(store);

    if (!known || (!*known->etag && !*known->last_modified))
        return NULL;
    return !known->lapses_ms || clock->monotonic_ms(clock) < known->lapses_ms ? known : NULL;
}

/* If-Modified-Since also says 304 of a file that was replaced by an older one. */
static bool contradicts(const HttpReply *reply, const Validator *known)
{
    return reply->status == 304 && !*known->etag && *reply->last_modified &&
           http_date_ms(reply->last_modified) != http_date_ms(known->last_modified);
}

/* The bytes at hand are then not the object's own, so no range can go on from them. */
static bool is_transformed(const HttpCall *call, const HttpReply *reply)
{
    return call->decode && *reply->content_encoding;
}

static bool send_plain(Store *store, HttpClient *client, const HttpCall *call, HttpReply *out,
                       Error *err)
{
    return http_counted_send(store, client, call, out, err) &&
           (out->status != 304 || http_fail(out, "to a read with no condition", NULL, err));
}

static bool send_conditional(Store *store, HttpClient *client, const HttpCall *call,
                             const Validator *known, HttpReply *out, Error *err)
{
    HttpCall conditional = *call;
    char *headers = mem_printf("%s%s: %s\n", call->headers ? call->headers : "",
                               *known->etag ? "If-None-Match" : "If-Modified-Since",
                               *known->etag ? known->etag : known->last_modified);

    conditional.headers = headers;
    bool ok = http_counted_send(store, client, &conditional, out, err);
    free(headers);
    if (!ok || !contradicts(out, known))
        return ok;
    http_reply_free(out);
    return send_plain(store, client, call, out, err);
}

/* Asks for the rest of a body that was cut short, and passes the whole off as a 200. If-Match keeps
 * two versions of the object from being joined; S3 and Azure do not know If-Range. Not every server
 * obeys it, so the answer's own ETag and range are checked too. */
static bool send_for_rest(Store *store, HttpClient *client, const HttpCall *call, HttpReply *out,
                          Error *err)
{
    Partial *partial = call->limit->partial;
    HttpCall ranged = *call;
    char *headers =
        mem_printf("%sRange: bytes=%zu-\nIf-Match: %s\n", call->headers ? call->headers : "",
                   partial->body.size, partial->validator.etag);
    uint64_t first_byte = 0, whole_bytes = 0;

    ranged.headers = headers;
    bool ok = http_counted_send(store, client, &ranged, out, err);
    free(headers);
    bool continues = out->status == 206 && text_equal(out->etag, partial->validator.etag) &&
                     !is_transformed(call, out) &&
                     http_reply_range(out, &first_byte, &whole_bytes) &&
                     first_byte == partial->body.size && first_byte <= whole_bytes &&
                     out->body.size <= whole_bytes - first_byte;
    if (!continues) {
        /* Any of these is about our range or our condition, and not about the object. */
        bool start_over = out->status == 206 || out->status == 304 || out->status == 400 ||
                          out->status == 412 || out->status == 416 || out->status == 501;
        if (!start_over)
            return ok;
        buffer_free(&partial->body);
        http_reply_free(out);
        return send_plain(store, client, call, out, err);
    }
    buffer_append(&partial->body, out->body.data, out->body.size);
    buffer_free(&out->body);
    if (!ok || !request_admit(call->limit, whole_bytes, err))
        return false;
    if (partial->body.size < whole_bytes) {
        error_set(err, ERROR_TRANSIENT, "if this lasts, check the network and any proxy",
                  "the body ended early, after %zu bytes", partial->body.size);
        err->momentary = true;
        return false;
    }
    out->status = 200;
    out->body = partial->body;
    partial->body = (Buffer){0};
    return true;
}

bool http_object_send(Store *store, HttpClient *client, HttpCall call, const Request *request,
                      HttpReply *out, Error *err)
{
    const Validator *known = usable_validator(store, request);
    Partial *partial = request->partial;
    bool ok;

    assert(partial);
    call.method = request->size_only ? "HEAD" : "GET";
    call.limit = request;
    /* Servers label a .gz chunk as encoded, but its hash covers the bytes as they are stored. */
    call.decode = text_ends_with(request->key, ".json") || text_ends_with(request->key, ".sig");
    if (partial->body.size)
        ok = send_for_rest(store, client, &call, out, err);
    else if (known)
        ok = send_conditional(store, client, &call, known, out, err);
    else
        ok = send_plain(store, client, &call, out, err);

    if (!ok && out->status == 200 && out->body.size) {
        buffer_free(&partial->body);
        partial->validator = http_reply_validator(out, 0);
        if (*partial->validator.etag && !is_transformed(&call, out)) {
            partial->body = out->body;
            out->body = (Buffer){0};
        }
    }
    return ok;
}

bool http_object_take(Store *store, const Request *request, HttpReply *reply, Object *out)
{
    Clock *clock = store_clock(store);
    int64_t modified_ms = http_date_ms(reply->last_modified);

    if (reply->status == 404 || reply->status == 410 ||
        (reply->status == 403 && request->optional)) {
        out->status = OBJECT_MISSING;
        return true;
    }
    if (reply->status == 304) {
        assert(request->known); /* http_object_send lets no other 304 through */
        out->status = OBJECT_UNCHANGED;
        out->validator = *request->known;
    } else if (reply->status == 200) {
        out->status = OBJECT_FOUND;
        out->validator = http_reply_validator(reply, clock->monotonic_ms(clock));
        out->size_bytes = request->size_only ? http_reply_length(reply) : reply->body.size;
        out->body = reply->body;
        reply->body = (Buffer){0};
        buffer_reserve(&out->body, 0);
    } else {
        return false;
    }
    /* The date names a whole second, and the write may have come at its end. */
    out->stored_ms = modified_ms > 0 ? modified_ms + 1000 : 0;
    out->fresh_ms = http_reply_fresh_ms(reply, clock->unix_ms(clock));
    return true;
}

static const char *hint_for(long status)
{
    if (status == 407)
        return "put the proxy's user and password in https_proxy or http_proxy";
    if (status == 429 || status == 503)
        return "the store is busy; if this lasts, poll less often or put a cache in front of it";
    if (status == 408 || status >= 500)
        return "if this lasts, check the store's health and any proxy before it";
    return "check the store's URL and any proxy before it";
}

bool http_fail(const HttpReply *reply, const char *code, const char *hint, Error *err)
{
    Clock *clock = clock_system();

    error_set(err, ERROR_TRANSIENT, hint ? hint : hint_for(reply->status), "HTTP %ld%s%s%s%s",
              reply->status, *code ? " " : "", code, *reply->retry_after ? ", Retry-After " : "",
              reply->retry_after);
    /* S3 reports a connection that it found idle for too long as a 400, and so does STS when it
     * is busy. */
    err->momentary = reply->status == 408 || reply->status == 429 || reply->status >= 500 ||
                     text_equal(code, "RequestTimeout") || text_equal(code, "Throttling");
    err->retry_after_ms = http_reply_retry_after_ms(reply, clock->unix_ms(clock));
    return false;
}

void http_quote(const char *message, Error *err)
{
    enum { LONGEST_QUOTE_BYTES = 360 }; /* enough for the two ARNs of a denial */

    if (!message || !*message)
        return;
    Slice line = utf8_cut((Slice){message, strcspn(message, "\r\n")}, LONGEST_QUOTE_BYTES);
    error_append(err, " (%.*s)", (int)line.size - (line.size && line.data[line.size - 1] == '.'),
                 line.data);
}
