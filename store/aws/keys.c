/* Keys, from the forms in which sources give them. */
#include <ctype.h>
#include <stdio.h>

#include <jansson.h>

#include "base/timefmt.h"
#include "store/aws/sources.h"

/* A key goes into a header, so it may hold no line break. */
static bool copy_key(const char *text, char *out, size_t size)
{
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return false;
    return (size_t)snprintf(out, size, "%s", text) < size;
}

bool keys_set(const char *access_key, const char *secret_key, const char *token,
              const char *expiration, AwsKeys *out, Error *err)
{
    static const char hint[] = "give both an access key and a secret key, each on one line";
    int64_t expires_ns = 0;

    if (!access_key || !*access_key || !secret_key || !*secret_key)
        return FAIL(err, ERROR_USAGE, hint, "the %s key is missing",
                    access_key && *access_key ? "secret" : "access");
    if (!copy_key(access_key, out->access_key, sizeof out->access_key) ||
        !copy_key(secret_key, out->secret_key, sizeof out->secret_key) ||
        !copy_key(token ? token : "", out->session_token, sizeof out->session_token))
        return FAIL(err, ERROR_USAGE, hint, "a key is too long, or holds a control character");
    if (expiration && *expiration && !time_parse(expiration, &expires_ns))
        return FAIL(err, ERROR_USAGE, "write it like 2030-01-02T03:04:05Z",
                    "the expiration is not an RFC 3339 time");
    out->expires_ms = expires_ns / NS_PER_MS;
    return true;
}

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool keys_from_json(Slice json, AwsKeys *out, Error *err)
{
    json_t *root = json_loadb(json.data, json.size, 0, NULL);
    const char *token = member(root, "SessionToken");
    bool ok =
        json_is_object(root)
            ? keys_set(member(root, "AccessKeyId"), member(root, "SecretAccessKey"),
                       token ? token : member(root, "Token"), member(root, "Expiration"), out, err)
            : FAIL(err, ERROR_USAGE, "it must give AccessKeyId and SecretAccessKey",
                   "the answer is not a JSON object");

    json_decref(root);
    /* The next answer may be better. */
    if (!ok)
        err->kind = ERROR_TRANSIENT;
    return ok;
}
