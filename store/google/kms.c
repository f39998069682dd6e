#include "store/google/kms.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/address.h"
#include "store/google/credentials.h"
#include "store/http/object.h"

/* It becomes the path of a call that carries our token, and the chain chose it. */
size_t google_kms_key_size(const char *name)
{
    static const char *const levels[] = {"projects/", "/locations/", "/keyRings/", "/cryptoKeys/"};
    Slice rest = slice_of(name);

    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        if (!scan_skip(&rest, levels[i]) || !rest.size || *rest.data == '.' || *rest.data == '/')
            return 0;
        /* Old projects are named like example.com:shop. */
        while (rest.size &&
               (isalnum((unsigned char)*rest.data) || strchr(i ? "-_" : "-_.:", *rest.data)))
            rest = slice_from(rest, 1);
    }
    size_t size = (size_t)(rest.data - name);
    return !rest.size || scan_skip(&rest, "/cryptoKeyVersions/") ? size : 0;
}

/* Always false. */
static bool explain(const HttpReply *reply, Error *err)
{
    /* A grant or a disabled key can come back, as the store's permissions can. */
    bool refused = reply->status >= 400 && reply->status <= 404;

    http_fail(reply, "",
              refused
                  ? "check that the key is enabled, and that the account has the role Cloud KMS "
                    "CryptoKey Decrypter on it"
                  : "try again later",
              err);
    google_quote(reply, err);
    if (reply->status == 400 && strstr(buffer_text(&reply->body), "INVALID_ARGUMENT")) {
        err->kind = ERROR_UNTRUSTED;
        error_hint(err,
                   "check that this is the writer's key; if it is, the manifest that holds the "
                   "wrapped key was changed");
    }
    return false;
}

bool google_kms_decrypt(Bearer *bearer, const char *endpoint, const char *name, Slice ciphertext,
                        const char *additional_data, Buffer *reply, Error *err)
{
    /* The service finds the version in the ciphertext, and refuses a name that has one. */
    size_t name_size = google_kms_key_size(name);
    char *base = endpoint_parse(endpoint ? endpoint : "cloudkms.googleapis.com", "https", err);
    Buffer body = {0};
    HttpReply answer;

    assert(name_size > 0);
    if (!base)
        return false;
    buffer_puts(&body, "{\"ciphertext\":\"");
    text_base64_encode(ciphertext, &body);
    if (*additional_data) {
        buffer_puts(&body, "\",\"additionalAuthenticatedData\":\"");
        text_base64_encode(slice_of(additional_data), &body);
    }
    buffer_puts(&body, "\"}");
    char *url = mem_printf("%s/v1/%.*s:decrypt", base, (int)name_size, name);
    HttpCall call = {.method = "POST",
                     .url = url,
                     .headers = "Content-Type: application/json\n",
                     .body = buffer_slice(&body)};
    bool ok = bearer_send(bearer, NULL, NULL, call, &answer, err) &&
              (answer.status == 200 || explain(&answer, err));
    *reply = answer.body;
    buffer_free(&body);
    free(url);
    free(base);
    return ok;
}
