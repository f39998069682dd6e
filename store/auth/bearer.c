#include "store/auth/bearer.h"

#include <stdlib.h>

#include <jansson.h>

#include "base/command.h"
#include "base/mem.h"
#include "base/scan.h"
#include "store/address.h"
#include "store/http/object.h"
#include "store/url.h"

enum {
    /* Outside the cloud nothing answers at the metadata address, so that wait is short. */
    METADATA_CONNECT_MS = 1000,
    METADATA_TIMEOUT_MS = 10 * 1000,
    LONGEST_LIFE_SECONDS = 24 * 3600,
};

struct Bearer {
    TokenRequest request;
    CredentialCache *cache;
    Arena strings;
};

/* A token goes into a header, so it must be one word. */
static bool take_token(Slice token, Credential *out)
{
    for (size_t i = 0; i < token.size; i++)
        if (token.data[i] <= ' ' || token.data[i] > '~')
            return false;
    buffer_append(&out->secret, token.data, token.size);
    return token.size > 0;
}

/* Its token's life is not known, so it is run again every few minutes, and when one is refused. */
static bool token_from_command(const TokenRequest *request, Credential *out, Error *err)
{
    char *resource = mem_printf("TAILRACE_TOKEN_RESOURCE=%s", request->resource);
    ShellCommand call = {.line = request->command,
                         .variables = (const char *const[]){resource, NULL},
                         .hint = "run it by hand to see why"};
    Buffer output = {0};
    bool ok = command_run(&call, &output, err) &&
              (take_token(scan_trim(buffer_slice(&output)), out) ||
               FAIL(err, ERROR_USAGE, "have it print the access token alone, on one line",
                    "it printed %zu bytes that are not a token", output.size));

    out->costly = true;
    buffer_wipe(&output);
    free(resource);
    return ok || WRAP(err, "--token-command");
}

/* Azure's metadata service writes numbers as strings. 0 if there is none. */
static int64_t number_in(const json_t *answer, const char *name)
{
    const json_t *value = json_object_get(answer, name);
    int64_t number = json_integer_value(value);

    if (json_is_string(value) && !scan_integer(slice_of(json_string_value(value)), &number))
        return 0;
    return number > 0 && number < INT64_MAX / 1000 ? number : 0;
}

static bool token_from_reply(const TokenRequest *request, HttpReply *reply, const char *hint,
                             Credential *out, Error *err)
{
    json_t *answer = json_loadb(buffer_text(&reply->body), reply->body.size, 0, NULL);
    const char *token = json_string_value(json_object_get(answer, "access_token"));
    const char *code = json_string_value(json_object_get(answer, "error"));
    int64_t life_seconds = number_in(answer, "expires_in");
    bool ok = reply->status == 200 && token && take_token(slice_of(token), out);

    /* A lifetime is preferred to a time, since it holds even if this machine's clock is wrong. */
    out->expires_ms = life_seconds && life_seconds <= LONGEST_LIFE_SECONDS
                          ? request->clock->unix_ms(request->clock) + life_seconds * 1000
                          : number_in(answer, "expires_on") * 1000;
    if (reply->status != 200) {
        http_fail(reply, code && url_is_word(code) ? code : "", hint, err);
        http_quote(json_string_value(json_object_get(answer, "error_description")), err);
    } else if (!ok) {
        error_set(err, ERROR_TRANSIENT, "check the token endpoint, and any proxy before it",
                  "the answer holds no access token");
    }
    json_decref(answer);
    buffer_wipe(&reply->body);
    return ok;
}

bool token_from_form(const TokenRequest *request, const char *url, Slice form, const char *secret,
                     const char *hint, Credential *out, Error *err)
{
    HttpCall call = {.method = "POST",
                     .url = url,
                     .headers = "Content-Type: application/x-www-form-urlencoded\n",
                     .body = form};
    HttpReply reply;

    if (!endpoint_is_private(url))
        return FAIL(err, ERROR_USAGE, "give it as an https:// URL",
                    "the token endpoint is not HTTPS, so the secret is not sent");
    out->costly = true;
    bool ok = http_send(request->client, &call, &reply, err);
    http_reply_forget_secret(&reply, secret);
    ok = ok && token_from_reply(request, &reply, hint, out, err);
    http_reply_free(&reply);
    return ok;
}

bool token_from_metadata(const TokenRequest *request, const char *url, const char *headers,
                         bool expected, Credential *out, Error *err)
{
    HttpCall call = {.url = url,
                     .headers = headers,
                     .timeout_ms = METADATA_TIMEOUT_MS,
                     .connect_timeout_ms = expected ? 0 : METADATA_CONNECT_MS,
                     .direct = true};
    HttpReply reply;
    Error fault = {0};
    bool ok = http_send(request->client, &call, &reply, &fault) &&
              token_from_reply(request, &reply,
                               "check the identity that is attached to this machine", out, &fault);
    /* Azure's answers 410 while it is being updated. */
    bool troubled =
        reply.status == 200 || reply.status == 410 || reply.status == 429 || reply.status >= 500;

    out->costly = true;
    http_reply_free(&reply);
    if (ok || (!expected && !troubled && fault.kind != ERROR_STOPPED))
        return true;
    *err = fault;
    return WRAP(err, "the machine's identity");
}

static bool search(void *context, Credential *out, Error *err)
{
    const TokenRequest *request = context;

    if (!request->search)
        return true;
    return request->command ? token_from_command(request, out, err)
                            : request->search(request, out, err);
}

Bearer *bearer_new(TokenRequest request, int64_t timeout_ms)
{
    Bearer *bearer = mem_alloc(1, sizeof *bearer);
    Error unused;

    request.resource = arena_strdup(&bearer->strings, request.resource);
    request.command = request.command && *request.command
                          ? arena_strdup(&bearer->strings, request.command)
                          : NULL;
    request.client = http_client_new(timeout_ms, NULL, &unused);
    bearer->request = request;
    bearer->cache = credential_cache_new(request.clock, search, &bearer->request);
    return bearer;
}

void bearer_free(Bearer *bearer)
{
    if (!bearer)
        return;
    credential_cache_free(bearer->cache);
    http_client_free(bearer->request.client);
    arena_free(&bearer->strings);
    free(bearer);
}

static bool get_token(Bearer *bearer, Buffer *token, Error *err)
{
    buffer_wipe(token);
    return credential_cache_get(bearer->cache, token, err) ||
           WRAP(err, "%s credentials", bearer->request.cloud);
}

bool bearer_find(Bearer *bearer, bool *found, Error *err)
{
    Buffer token = {0};
    bool ok = get_token(bearer, &token, err);

    *found = token.size > 0;
    buffer_wipe(&token);
    return ok;
}

static bool send_with(const Bearer *bearer, Store *store, const Request *request, HttpCall call,
                      const Buffer *token, HttpReply *out, Error *err)
{
    HttpClient *client = bearer->request.client;
    Buffer headers = {0};
    bool ok;

    if (token->size && !endpoint_is_private(call.url))
        return FAIL(err, ERROR_USAGE,
                    "use an https:// endpoint, or read a public bucket with --anonymous",
                    "a token is not sent over plain HTTP to another machine");
    buffer_puts(&headers, call.headers ? call.headers : "");
    if (token->size)
        buffer_printf(&headers, "Authorization: Bearer %s\n", token->data);
    call.headers = buffer_text(&headers);
    if (request)
        ok = http_object_send(store, client, call, request, out, err);
    else if (store)
        ok = http_counted_send(store, client, &call, out, err);
    else
        ok = http_send(client, &call, out, err);
    http_reply_forget_secret(out, token->data);
    buffer_wipe(&headers);
    return ok;
}

bool bearer_send(Bearer *bearer, Store *store, const Request *request, HttpCall call,
                 HttpReply *out, Error *err)
{
    Buffer token = {0};

    *out = (HttpReply){0};
    bool ok =
        get_token(bearer, &token, err) && send_with(bearer, store, request, call, &token, out, err);
    /* A 403 to a good token is about permissions, which a newer one would not change. */
    bool refused = out->status == 401 ||
                   (out->status >= 400 && out->status < 500 && out->status != 404 && !token.size);
    if (ok && refused && credential_cache_replace(bearer->cache, buffer_slice(&token))) {
        http_reply_free(out);
        ok = get_token(bearer, &token, err) &&
             send_with(bearer, store, request, call, &token, out, err);
    }
    buffer_wipe(&token);
    return ok;
}
