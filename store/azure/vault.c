#include "store/azure/vault.h"

#include <stdlib.h>

#include <jansson.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/address.h"
#include "store/azure/identity.h"
#include "store/http/object.h"
#include "store/url.h"

#define API_VERSION "2025-07-01" /* as sluice calls it */
#define HINT_KEY_ID "write https://VAULT.vault.azure.net, and /keys/NAME/VERSION if you like"

typedef struct {
    const char *host;
    const char *vault;          /* its URL */
    const char *name, *version; /* each may be empty */
} KeyId;

struct Vault {
    KeyId id;
    const char *algorithm;
    Bearer *bearer;
    Arena strings;
};

static bool is_name(const char *text)
{
    return !*text || (url_is_word(text) && *text != '.');
}

static bool parse_key_id(const char *text, Arena *arena, KeyId *out)
{
    const char *authority = url_after_scheme(text);
    Url url;

    if (!url_parse(text, arena, &url) || strpbrk(text, "@?#"))
        return false;
    Slice path = slice_of(url.path);
    bool has_key = scan_skip(&path, "/keys/");
    if (!has_key && !slice_is(path, "/") && path.size)
        return false;
    *out = (KeyId){
        .host = url.host,
        .vault = arena_strndup(arena, text, (size_t)(authority - text) + strcspn(authority, "/"))};
    out->name = arena_slice(arena, scan_until(&path, '/')).data;
    out->version = arena_slice(arena, scan_until(&path, '/')).data;
    return !path.size && is_name(out->name) && is_name(out->version);
}

/* A vault names the resource of its tokens in a 401, and Azure's libraries then insist that it ends
 * the vault's host. So it can be had from the host, with no request: vault.azure.net,
 * managedhsm.azure.net, or those of the national clouds. */
static const char *resource_of(const char *host, Arena *arena)
{
    const char *domain = strstr(host, ".vault.");

    if (!domain)
        domain = strstr(host, ".managedhsm.");
    return arena_printf(arena, "https://%s", domain ? domain + 1 : "vault.azure.net");
}

Vault *vault_open(const char *id, const char *algorithm, const char *token_command, Error *err)
{
    Vault *vault = mem_alloc(1, sizeof *vault);

    vault->algorithm = arena_strdup(&vault->strings, algorithm ? algorithm : "RSA-OAEP-256");
    if (!parse_key_id(id, &vault->strings, &vault->id) || !endpoint_is_private(id)) {
        error_set(err, ERROR_USAGE, HINT_KEY_ID,
                  "--azure-key-vault-id is not the HTTPS URL of a vault or of a key");
    } else if (!url_is_word(vault->algorithm)) {
        error_set(err, ERROR_USAGE, "give the writer's, such as RSA-OAEP-256 or A256KW",
                  "--azure-wrap-algorithm is not the name of an algorithm");
    } else {
        vault->bearer = bearer_new(azure_token_request(resource_of(vault->id.host, &vault->strings),
                                                       token_command, clock_system()),
                                   0);
        return vault;
    }
    vault_close(vault);
    return NULL;
}

void vault_close(Vault *vault)
{
    if (!vault)
        return;
    bearer_free(vault->bearer);
    arena_free(&vault->strings);
    free(vault);
}

/* The key may have been rotated since, and only the version that wrapped can unwrap. With no
 * version at all, the vault takes its latest. */
static bool choose_key(const Vault *vault, const char *recorded_id, Arena *arena, KeyId *out,
                       Error *err)
{
    KeyId recorded;

    *out = vault->id;
    if (parse_key_id(recorded_id, arena, &recorded)) {
        if (!*out->name)
            out->name = recorded.name;
        if (!*out->version && strcasecmp(out->name, recorded.name) == 0)
            out->version = recorded.version;
    }
    return *out->name ||
           FAIL(err, ERROR_UNTRUSTED, "end --azure-key-vault-id in /keys/NAME/VERSION",
                "the chain does not name a key in a vault");
}

/* Always false. */
static bool explain(const HttpReply *reply, Error *err)
{
    json_t *answer = json_loadb(buffer_text(&reply->body), reply->body.size, 0, NULL);
    const json_t *fault = json_object_get(answer, "error");
    const char *code = json_string_value(json_object_get(fault, "code"));
    /* A grant or a disabled key can come back, as the store's permissions can. */
    bool refused = reply->status >= 400 && reply->status <= 404;

    http_fail(reply, code && url_is_word(code) ? code : "",
              refused ? "check that the key exists and is enabled, and that the identity is of the "
                        "vault's tenant and may unwrap with it (the role Key Vault Crypto User)"
                      : "try again later",
              err);
    http_quote(json_string_value(json_object_get(fault, "message")), err);
    if (reply->status == 400) {
        err->kind = ERROR_UNTRUSTED;
        error_hint(err, "give the writer's --azure-wrap-algorithm (A256KW for an AES key), and end "
                        "--azure-key-vault-id in the version of the key that it used");
    }
    json_decref(answer);
    return false;
}

bool vault_unwrap(Vault *vault, const char *recorded_id, Slice wrapped, Buffer *reply, Error *err)
{
    Arena arena = {0};
    Buffer body = {0};
    HttpReply answer = {0};
    bool has_token = false, ok = false;
    KeyId key;

    if (!choose_key(vault, recorded_id, &arena, &key, err) ||
        !bearer_find(vault->bearer, &has_token, err))
        goto done;
    if (!has_token) {
        error_set(err, ERROR_USAGE, HINT_AZURE_LOGIN, "no Azure identity was found for the vault");
        goto done;
    }
    const char *id = arena_printf(&arena, "%s/keys/%s%s%s", key.vault, key.name,
                                  *key.version ? "/" : "", key.version);
    buffer_printf(&body, "{\"alg\":\"%s\",\"value\":\"", vault->algorithm);
    text_base64url_encode(wrapped, &body);
    buffer_puts(&body, "\"}");
    HttpCall call = {.method = "POST",
                     .url = arena_printf(&arena, "%s/unwrapkey?api-version=" API_VERSION, id),
                     .headers = "Content-Type: application/json\n",
                     .body = buffer_slice(&body)};
    ok = (bearer_send(vault->bearer, NULL, NULL, call, &answer, err) &&
          (answer.status == 200 || explain(&answer, err))) ||
         WRAP(err, "Key Vault key %s", id);
done:
    *reply = answer.body;
    buffer_free(&body);
    arena_free(&arena);
    return ok;
}
