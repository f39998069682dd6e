#include "chain/crypto/services.h"

#include <stdlib.h>

#include "base/command.h"
#include "base/text.h"
#include "chain/rawjson.h"
#include "chain/scan.h"

/* Services answer with the key's bytes, or with them in base64 or hex. */
static bool take_key(Slice answer, Secret *out)
{
    Buffer decoded = {0};

    buffer_reserve(&decoded, answer.size);
    if (answer.size == KEY_BYTES) {
        buffer_append(&decoded, answer.data, answer.size);
    } else {
        while (answer.size && memchr(" \t\r\n", answer.data[answer.size - 1], 4))
            answer.size--;
        if (!(answer.size == 2 * KEY_BYTES ? text_hex_decode : text_base64_decode)(answer,
                                                                                   &decoded))
            buffer_truncate(&decoded, 0);
    }
    bool ok = decoded.size == KEY_BYTES;
    if (ok)
        memcpy(out->bytes, decoded.data, KEY_BYTES);
    secret_buffer_free(&decoded);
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
    secret_buffer_free(&answer);
    free(mode);
    free(ref);
    free(binding);
    return ok || WRAP(err, "--unwrap-command");
}

bool unwrap_by_aws_kms(const char *endpoint, const WrappedKey *wrap, Secret *out, Error *err)
{
    (void)endpoint;
    (void)out;
    return FAIL(err, ERROR_USAGE, "give --unwrap-command", "this build cannot call AWS KMS for %s",
                wrap->key->kek_ref);
}
