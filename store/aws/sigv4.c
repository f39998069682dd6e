#include "store/aws/sigv4.h"

#include <stdio.h>
#include <time.h>

#include <openssl/hmac.h>

#include "base/digest.h"
#include "base/mem.h"
#include "store/url.h"

typedef struct {
    char stamp[20]; /* 20130524T000000Z */
    DigestText payload_hash;
    Buffer names; /* of the signed headers */
    Buffer scope;
} Signing;

static Digest hmac(const void *key, size_t key_size, Slice data)
{
    Digest mac;

    HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)data.data, data.size, mac.bytes,
         NULL);
    return mac;
}

static Slice optional(const char *text)
{
    return slice_of(text ? text : "");
}

static void write_canonical(const AwsKeys *keys, const SignedRequest *request, Signing *signing,
                            Buffer *canonical, Buffer *headers)
{
    const char *host = url_after_scheme(request->url);
    const char *path = host + strcspn(host, "/?");
    const char *query = path + strcspn(path, "?");
    const struct {
        const char *name;
        Slice value;
    } sorted[] = {
        {"content-type", optional(request->content_type)},
        {"host", {host, (size_t)(path - host)}},
        {"x-amz-content-sha256", slice_of(signing->payload_hash.text)},
        {"x-amz-date", slice_of(signing->stamp)},
        {"x-amz-request-payer", slice_of(request->requester_pays ? "requester" : "")},
        {"x-amz-security-token", slice_of(keys->session_token)},
        {"x-amz-target", optional(request->target)},
    };

    buffer_printf(canonical, "%s\n%s%.*s\n%s\n", request->method, path == query ? "/" : "",
                  (int)(query - path), path, *query ? query + 1 : "");
    for (size_t i = 0; i < ARRAY_LEN(sorted); i++) {
        Slice value = sorted[i].value;
        if (!value.size)
            continue;
        buffer_printf(canonical, "%s:%.*s\n", sorted[i].name, (int)value.size, value.data);
        buffer_printf(headers, "%s: %.*s\n", sorted[i].name, (int)value.size, value.data);
        buffer_printf(&signing->names, "%s%s", signing->names.size ? ";" : "", sorted[i].name);
    }
    buffer_printf(canonical, "\n%s\n%s", signing->names.data, signing->payload_hash.text);
}

/* The key is the secret, hashed with each part of the scope in turn. */
static Digest sign(const AwsKeys *keys, const char *scope, Slice text)
{
    char secret[sizeof keys->secret_key + 4];
    size_t size = strcspn(scope, "/");

    snprintf(secret, sizeof secret, "AWS4%s", keys->secret_key);
    Digest key = hmac(secret, strlen(secret), (Slice){scope, size});
    explicit_bzero(secret, sizeof secret);
    while (scope[size]) {
        scope += size + 1;
        size = strcspn(scope, "/");
        key = hmac(key.bytes, sizeof key.bytes, (Slice){scope, size});
    }
    return hmac(key.bytes, sizeof key.bytes, text);
}

void sigv4_sign(const AwsKeys *keys, const SignedRequest *request, Buffer *headers)
{
    time_t seconds = (time_t)(request->unix_ms / 1000);
    Signing signing = {0};
    Buffer text = {0};
    struct tm utc;
    char hex[65];

    strftime(signing.stamp, sizeof signing.stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &utc));
    signing.payload_hash = digest_text(request->payload.data ? request->payload : slice_of(""));
    buffer_printf(&signing.scope, "%.8s/%s/%s/aws4_request", signing.stamp, request->region,
                  request->service);
    write_canonical(keys, request, &signing, &text, headers);
    DigestText canonical_hash = digest_text(buffer_slice(&text));
    buffer_truncate(&text, 0);
    buffer_printf(&text, "AWS4-HMAC-SHA256\n%s\n%s\n%s", signing.stamp, signing.scope.data,
                  canonical_hash.text);
    Digest signature = sign(keys, signing.scope.data, buffer_slice(&text));
    digest_hex(&signature, hex);
    buffer_printf(headers,
                  "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, "
                  "Signature=%s\n",
                  keys->access_key, signing.scope.data, signing.names.data, hex);
    buffer_free(&text);
    buffer_free(&signing.names);
    buffer_free(&signing.scope);
}
