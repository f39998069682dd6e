#include "chain/crypto/services.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/command.h"
#include "base/scan.h"
#include "base/text.h"
#include "chain/rawjson.h"
#include "store/aws/service.h"
#include "store/azure/vault.h"
#include "store/google/credentials.h"
#include "store/google/kms.h"
#include "store/retry.h"

#define KEK_GOOGLE_KMS "gcp-kms"
#define KEK_AZURE_VAULT "azure-kms"

struct KeyServices {
    const char *command, *kms_endpoint, *google_key, *token_command; /* each may be NULL */
    RetryPolicy retry;
    Vault *vault;         /* NULL unless one was named */
    pthread_mutex_t lock; /* guards google, which is made when it is first needed */
    Bearer *google;
    Arena strings;
};

static const char *keep(KeyServices *services, const char *text)
{
    return text ? arena_strdup(&services->strings, text) : NULL;
}

KeyServices *key_services_open(const KeyOptions *options, Error *err)
{
    KeyServices *services = mem_alloc(1, sizeof *services);

    services->command = keep(services, options->unwrap_command);
    services->kms_endpoint = keep(services, options->kms_endpoint);
    services->google_key = keep(services, options->google_key);
    services->token_command = keep(services, options->token_command);
    services->retry = options->retry.attempts ? options->retry : retry_policy_of_single_run();
    pthread_mutex_init(&services->lock, NULL);
    bool ok = !options->google_key || google_kms_key_size(options->google_key) ||
              FAIL(err, ERROR_USAGE, "write projects/P/locations/L/keyRings/R/cryptoKeys/K",
                   "--gcp-kms-key-resource is not the name of a key");
    if (ok && options->azure_vault) {
        services->vault =
            vault_open(options->azure_vault, options->azure_algorithm, options->token_command, err);
        ok = services->vault != NULL;
    }
    if (ok)
        return services;
    key_services_close(services);
    return NULL;
}

void key_services_close(KeyServices *services)
{
    if (!services)
        return;
    vault_close(services->vault);
    bearer_free(services->google);
    pthread_mutex_destroy(&services->lock);
    arena_free(&services->strings);
    free(services);
}

bool key_services_named(const KeyServices *services)
{
    return services->command || services->google_key || services->vault;
}

bool key_services_reach(const KeyServices *services, const ChainKey *key, bool has_passphrase)
{
    if (services->command)
        return true;
    /* A vault's host is in the chain too. Whoever wrote that would get our token if we called it.
     */
    if (text_equal(key->kek_mode, KEK_AZURE_VAULT))
        return services->vault != NULL;
    if (text_equal(key->kek_mode, KEK_GOOGLE_KMS))
        return services->google_key || !has_passphrase;
    return text_equal(key->kek_mode, KEK_AWS_KMS) && !has_passphrase;
}

bool key_services_refuse(const ChainKey *key, Error *err)
{
    const char *hint = "give a program that calls that service, with --unwrap-command";

    if (text_equal(key->kek_mode, KEK_AWS_KMS))
        hint = "leave the passphrase out, and give AWS credentials that may use the key";
    else if (text_equal(key->kek_mode, KEK_GOOGLE_KMS))
        hint = "leave any passphrase out, and " HINT_GOOGLE_LOGIN " or --unwrap-command";
    else if (text_equal(key->kek_mode, KEK_AZURE_VAULT))
        hint = "if that vault is yours, name it with --azure-key-vault-id URL; or give "
               "--unwrap-command";
    return FAIL(err, ERROR_UNTRUSTED, hint, "the chain is encrypted under the %s key %s",
                key->kek_mode, key->kek_ref);
}

/* Services answer with the key's bytes, or with them in base64 or hex. */
static bool take_key(Slice answer, Secret *out)
{
    Buffer decoded = {0};

    buffer_reserve(&decoded, answer.size);
    if (answer.size == KEY_BYTES) {
        buffer_append(&decoded, answer.data, answer.size);
    } else {
        answer = scan_trim_end(answer);
        bool is_hex = answer.size == 2 * KEY_BYTES;
        if (!(is_hex ? text_hex_decode(answer, &decoded) : text_base64_decode(answer, &decoded)))
            buffer_truncate(&decoded, 0);
    }
    bool ok = decoded.size == KEY_BYTES;
    if (ok)
        memcpy(out->bytes, decoded.data, KEY_BYTES);
    buffer_wipe(&decoded);
    return ok;
}

/* As docs/encryption.md describes. */
static bool unwrap_by_command(const char *command, const WrappedKey *wrap, Secret *out, Error *err)
{
    char *mode = mem_printf("TAILRACE_KEK_MODE=%s", wrap->key->kek_mode);
    char *ref = mem_printf("TAILRACE_KEK_REF=%s", wrap->key->kek_ref);
    char *binding = mem_printf("TAILRACE_KEK_BINDING=%s", wrap->binding);
    ShellCommand call = {.line = command,
                         .input = wrap->bytes,
                         .variables = (const char *const[]){mode, ref, binding, NULL},
                         .hint = "check that it may use the key, and passes the binding on"};
    Buffer answer = {0};

    bool ok = command_run(&call, &answer, err) &&
              (take_key(buffer_slice(&answer), out) ||
               FAIL(err, ERROR_USAGE, "have it print the 32-byte key alone: raw, base64 or hex",
                    "it printed %zu bytes that are not a key", answer.size));
    buffer_wipe(&answer);
    free(mode);
    free(ref);
    free(binding);
    return ok || WRAP(err, "--unwrap-command");
}

/* From "arn:aws:kms:REGION:...". It becomes part of a host's name, and the chain chose it. */
static bool read_region(const char *key_name, Buffer *region, Error *err)
{
    Slice rest = slice_of(key_name);

    if (!scan_skip(&rest, "arn:"))
        return true;
    scan_until(&rest, ':');
    scan_until(&rest, ':');
    Slice name = scan_until(&rest, ':');
    buffer_append(region, name.data, name.size);
    return strspn(buffer_text(region), "abcdefghijklmnopqrstuvwxyz0123456789-") == region->size ||
           FAIL(err, ERROR_DAMAGED, HINT_DISTRUST, "it names no region");
}

static char *decrypt_request(const WrappedKey *wrap)
{
    Buffer blob = {0};

    text_base64_encode(wrap->bytes, &blob);
    json_t *json = json_pack("{s:s}", "CiphertextBlob", buffer_text(&blob));
    if (*wrap->key->kek_ref)
        json_object_set_new(json, "KeyId", json_string(wrap->key->kek_ref));
    if (*wrap->binding)
        json_object_set_new(json, "EncryptionContext",
                            json_pack("{s:s}", "sluice_cek_binding", wrap->binding));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    buffer_free(&blob);
    return text ? text : mem_strdup("");
}

/* Read from the text, since a tree would leave copies of the key behind. Azure writes base64 in
 * the alphabet for URLs, with no padding. */
static bool take_plaintext(Slice reply, const char *member, Secret *out, Error *err)
{
    Slice escaped = rawjson_string(reply, member);
    Buffer base64 = {0};

    buffer_reserve(&base64, escaped.size + 3);
    for (size_t i = 0; i < escaped.size; i++) {
        char c = escaped.data[i];
        if (c == '-' || c == '_')
            buffer_putc(&base64, c == '-' ? '+' : '/');
        else if (c != '\\')
            buffer_putc(&base64, c);
    }
    while (base64.size % 4)
        buffer_putc(&base64, '=');
    bool ok = base64.size != KEY_BYTES && take_key(buffer_slice(&base64), out);
    buffer_wipe(&base64);
    return ok || FAIL(err, ERROR_UNTRUSTED, HINT_RESTORE, "what it unwrapped is not a 32-byte key");
}

static bool explain_refusal(long status, Slice reply, Error *err)
{
    Slice type = rawjson_string(reply, "__type");
    char *name = type.data ? mem_strndup(type.data, type.size) : mem_printf("HTTP %ld", status);

    if (strstr(name, "InvalidCiphertext") || strstr(name, "IncorrectKey"))
        error_set(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                  "%s: the manifest that holds the wrapped key was changed", name);
    else /* A grant or a credential can come back, as it can for the store. */
        error_set(err, ERROR_TRANSIENT,
                  "check the region, that the key is enabled, and that kms:Decrypt is allowed",
                  "refused: %s", name);
    free(name);
    return false;
}

static bool unwrap_by_aws_kms(const char *endpoint, const WrappedKey *wrap, Secret *out, Error *err)
{
    char *request = decrypt_request(wrap);
    Buffer region = {0}, reply = {0};
    long status = 0;

    bool ok = read_region(wrap->key->kek_ref, &region, err) &&
              aws_call(&(AwsCall){.service = "kms",
                                  .region = region.data,
                                  .endpoint = endpoint,
                                  .target = "TrentService.Decrypt",
                                  .body = slice_of(request)},
                       &status, &reply, err) &&
              (status == 200 ? take_plaintext(buffer_slice(&reply), "Plaintext", out, err)
                             : explain_refusal(status, buffer_slice(&reply), err));
    buffer_wipe(&reply);
    buffer_free(&region);
    free(request);
    return ok || WRAP(err, "KMS key %s", wrap->key->kek_ref);
}

static bool unwrap_by_google_kms(KeyServices *services, const WrappedKey *wrap, Secret *out,
                                 Error *err)
{
    const char *name = services->google_key ? services->google_key : wrap->key->kek_ref;
    Buffer reply = {0};
    bool has_token;

    pthread_mutex_lock(&services->lock);
    if (!services->google)
        services->google =
            bearer_new(google_token_request(services->token_command, clock_system()), 0);
    pthread_mutex_unlock(&services->lock);
    if (!bearer_find(services->google, &has_token, err))
        return false;
    if (!has_token)
        return key_services_refuse(wrap->key, err);
    bool ok = (google_kms_key_size(name) ||
               FAIL(err, ERROR_DAMAGED, HINT_DISTRUST, "that is not the name of a key")) &&
              google_kms_decrypt(services->google, services->kms_endpoint, name, wrap->bytes,
                                 wrap->binding, &reply, err) &&
              take_plaintext(buffer_slice(&reply), "plaintext", out, err);
    buffer_wipe(&reply);
    return ok || WRAP(err, "Cloud KMS key %s", name);
}

static bool unwrap_by_vault(Vault *vault, const WrappedKey *wrap, Secret *out, Error *err)
{
    Buffer reply = {0};
    bool ok = vault_unwrap(vault, wrap->key->kek_ref, wrap->bytes, &reply, err) &&
              take_plaintext(buffer_slice(&reply), "value", out, err);

    buffer_wipe(&reply);
    return ok;
}

bool key_services_unwrap(KeyServices *services, const WrappedKey *wrap, Secret *out, Error *err)
{
    const char *mode = wrap->key->kek_mode;
    Error fault = {0};
    bool ok = false;

    assert(key_services_reach(services, wrap->key, false));
    if (services->command)
        return unwrap_by_command(services->command, wrap, out, err);
    for (Retry retry = {.policy = services->retry}; !ok && retry_next(&retry, &fault);) {
        if (text_equal(mode, KEK_AWS_KMS))
            ok = unwrap_by_aws_kms(services->kms_endpoint, wrap, out, &fault);
        else if (text_equal(mode, KEK_GOOGLE_KMS))
            ok = unwrap_by_google_kms(services, wrap, out, &fault);
        else
            ok = unwrap_by_vault(services->vault, wrap, out, &fault);
    }
    if (!ok)
        *err = fault;
    return ok;
}
