#include "chain/crypto/services.h"

#include <stdlib.h>

#include "base/command.h"
#include "base/scan.h"
#include "base/text.h"
#include "chain/rawjson.h"
#include "store/aws/service.h"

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

bool unwrap_by_command(const char *command, const WrappedKey *wrap, Secret *out, Error *err)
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

/* Read from the text, since a tree would leave copies of the key behind. */
static bool take_plaintext(Slice reply, Secret *out, Error *err)
{
    Slice escaped = rawjson_string(reply, "Plaintext");
    Buffer base64 = {0};

    buffer_reserve(&base64, escaped.size);
    for (size_t i = 0; i < escaped.size; i++)
        if (escaped.data[i] != '\\')
            buffer_putc(&base64, escaped.data[i]);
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

bool unwrap_by_aws_kms(const char *endpoint, const WrappedKey *wrap, Secret *out, Error *err)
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
              (status == 200 ? take_plaintext(buffer_slice(&reply), out, err)
                             : explain_refusal(status, buffer_slice(&reply), err));
    buffer_wipe(&reply);
    buffer_free(&region);
    free(request);
    return ok || WRAP(err, "KMS key %s", wrap->key->kek_ref);
}
