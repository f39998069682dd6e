#include "store/http/object.h"

#include "base/text.h"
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

static bool send_plain(Store *store, HttpClient *client, const HttpCall *call, HttpReply *out,
                       Error *err)
{
    return http_counted_send(store, client, call, out, err) &&
           (out->status != 304 || http_fail(out, "to a read with no condition", NULL, err));
}

bool http_object_send(Store *store, HttpClient *client, HttpCall call, const Request *request,
                      HttpReply *out, Error *err)
{
    const Validator *known = usable_validator(store, request);
    Buffer headers = {0};

    call.method = request->size_only ? "HEAD" : "GET";
    call.limit = request;
    /* Servers label a .gz chunk as encoded, but its hash covers the bytes as they are stored. */
    call.decode = text_ends_with(request->key, ".json") || text_ends_with(request->key, ".sig");
    if (!known)
        return send_plain(store, client, &call, out, err);

    HttpCall conditional = call;
    buffer_printf(&headers, "%s%s: %s\n", call.headers ? call.headers : "",
                  *known->etag ? "If-None-Match" : "If-Modified-Since",
                  *known->etag ? known->etag : known->last_modified);
    conditional.headers = headers.data;
    bool ok = http_counted_send(store, client, &conditional, out, err);
    buffer_free(&headers);
    if (!ok || !contradicts(out, known))
        return ok;
    http_reply_free(out);
    return send_plain(store, client, &call, out, err);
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
    return FAIL(err, ERROR_TRANSIENT, hint ? hint : hint_for(reply->status), "HTTP %ld%s%s%s%s",
                reply->status, *code ? " " : "", code, *reply->retry_after ? ", Retry-After " : "",
                reply->retry_after);
}
