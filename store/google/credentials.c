#include "store/google/credentials.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <jansson.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/file.h"
#include "base/jsonout.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/variable.h"
#include "store/http/object.h"
#include "store/url.h"
#include "store/xml.h"

#define SCOPE "https://www.googleapis.com/auth/cloud-platform"
#define GCLOUD_FILE "application_default_credentials.json"
#define HINT_FILE "use the key file as Google wrote it"

enum { LONGEST_FILE_BYTES = 1 << 20, ASSERTION_LIFE_SECONDS = 3600, CLOCK_SLACK_SECONDS = 10 };

static const char *member(const json_t *file, const char *name)
{
    const char *text = json_string_value(json_object_get(file, name));

    return text && *text ? text : NULL;
}

static bool require_members(const json_t *file, const char *const *names, Error *err)
{
    for (; *names; names++)
        if (!member(file, *names))
            return FAIL(err, ERROR_USAGE, HINT_FILE, "it has no %s", *names);
    return true;
}

static const char *token_endpoint(const json_t *file)
{
    return member(file, "token_uri") ? member(file, "token_uri")
                                     : "https://oauth2.googleapis.com/token";
}

/* Takes value. */
static void add_jwt_part(json_t *value, Buffer *jwt)
{
    Buffer text = {0};

    jsonout_write(value, false, &text);
    text_base64url_encode(scan_trim_end(buffer_slice(&text)), jwt);
    buffer_free(&text);
}

static bool add_signature(const char *private_key, Buffer *jwt)
{
    BIO *source = BIO_new_mem_buf(private_key, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    EVP_MD_CTX *signing = EVP_MD_CTX_new();
    unsigned char signature[1024];
    size_t size = sizeof signature;
    bool ok = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA &&
              EVP_DigestSignInit(signing, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestSign(signing, signature, &size, (unsigned char *)jwt->data, jwt->size) == 1;

    if (ok) {
        buffer_putc(jwt, '.');
        text_base64url_encode((Slice){(const char *)signature, size}, jwt);
    }
    EVP_MD_CTX_free(signing);
    EVP_PKEY_free(key);
    BIO_free(source);
    ERR_clear_error();
    return ok;
}

/* It trades a JWT, signed with its private key, for a token (RFC 7523). */
static bool from_service_account(const TokenRequest *request, const json_t *file, Credential *out,
                                 Error *err)
{
    json_int_t issued = request->clock->unix_ms(request->clock) / 1000 - CLOCK_SLACK_SECONDS;
    Buffer jwt = {0}, form = {0};

    if (!require_members(file, (const char *const[]){"client_email", "private_key", NULL}, err))
        return false;
    add_jwt_part(json_pack("{s:s,s:s,s:s*}", "alg", "RS256", "typ", "JWT", "kid",
                           member(file, "private_key_id")),
                 &jwt);
    buffer_putc(&jwt, '.');
    add_jwt_part(json_pack("{s:s,s:s,s:s,s:I,s:I}", "iss", member(file, "client_email"), "scope",
                           SCOPE, "aud", token_endpoint(file), "iat", issued, "exp",
                           issued + ASSERTION_LIFE_SECONDS),
                 &jwt);
    bool ok = add_signature(member(file, "private_key"), &jwt) ||
              FAIL(err, ERROR_USAGE, HINT_FILE, "its private_key is not an RSA key in PEM form");
    url_add_parameter(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    url_add_parameter(&form, "assertion", jwt.data);
    ok = ok && token_from_form(request, token_endpoint(file), buffer_slice(&form), jwt.data,
                               "check that the account and its key still exist, and this machine's "
                               "clock",
                               out, err);
    buffer_wipe(&jwt);
    buffer_wipe(&form);
    return ok;
}

static bool from_user(const TokenRequest *request, const json_t *file, Credential *out, Error *err)
{
    static const char *const fields[] = {"client_id", "client_secret", "refresh_token", NULL};
    Buffer form = {0};

    if (!require_members(file, fields, err))
        return false;
    url_add_parameter(&form, "grant_type", "refresh_token");
    for (const char *const *field = fields; *field; field++)
        url_add_parameter(&form, *field, member(file, *field));
    bool ok = token_from_form(request, token_endpoint(file), buffer_slice(&form),
                              member(file, "refresh_token"),
                              "log in again, with gcloud auth application-default login", out, err);
    buffer_wipe(&form);
    return ok;
}

/* Read for each token, so that a key that is replaced needs no restart. */
static bool from_file(const TokenRequest *request, const char *path, Credential *out, Error *err)
{
    Buffer text = {0};

    if (!file_read(path, LONGEST_FILE_BYTES, &text)) {
        error_set(err, ERROR_USAGE, "give the path of a key file that this user may read",
                  "cannot read %s: %s", path, strerror(errno));
        buffer_wipe(&text);
        return false;
    }
    Slice json = buffer_slice(&text);
    scan_skip(&json, UTF8_BYTE_ORDER_MARK);
    json_error_t fault;
    json_t *file = json_loadb(json.data, json.size, 0, &fault);
    const char *type = member(file, "type");
    bool ok;

    if (!file) /* the fault's own text may quote the key */
        ok = FAIL(err, ERROR_USAGE, HINT_FILE, "it is not JSON in UTF-8: see line %d", fault.line);
    else if (!type)
        ok = FAIL(err, ERROR_USAGE, HINT_FILE, "it has no type");
    else if (text_equal(type, "service_account"))
        ok = from_service_account(request, file, out, err);
    else if (text_equal(type, "authorized_user"))
        ok = from_user(request, file, out, err);
    else
        ok = FAIL(err, ERROR_USAGE,
                  "give --token-command 'gcloud auth application-default print-access-token'",
                  "tailrace cannot itself use credentials of the type %.40s", type);
    json_decref(file);
    buffer_wipe(&text);
    return ok || WRAP(err, "%s", path);
}

static bool from_metadata_server(const TokenRequest *request, Credential *out, Error *err)
{
    const char *host = variable_value("GCE_METADATA_HOST");

    if (!host && variable_means_true(variable_value("NO_GCE_CHECK")))
        return true;
    /* By its address, since outside Google a name could be anybody's. */
    char *url = mem_printf("http://%s/computeMetadata/v1/instance/service-accounts/default/token",
                           host ? url_after_scheme(host) : "169.254.169.254");
    bool ok = token_from_metadata(request, url, "Metadata-Flavor: Google\n", false, out, err);
    free(url);
    return ok;
}

static bool search(const TokenRequest *request, Credential *out, Error *err)
{
    const char *named = variable_value("GOOGLE_APPLICATION_CREDENTIALS");
    const char *folder = variable_value("CLOUDSDK_CONFIG");

    /* A file's content is not repeated as if it were its name. */
    if (named && strpbrk(named, "{\n"))
        return FAIL(err, ERROR_USAGE, "save it to a file, and give that file's path",
                    "GOOGLE_APPLICATION_CREDENTIALS holds a key, and not the path of one");
    if (named)
        return from_file(request, named, out, err);
    char *path = folder ? mem_printf("%s/" GCLOUD_FILE, folder)
                        : variable_home_path(".config/gcloud/" GCLOUD_FILE);
    bool ok = access(path, F_OK) == 0 ? from_file(request, path, out, err)
                                      : from_metadata_server(request, out, err);
    free(path);
    return ok;
}

TokenRequest google_token_request(const char *command, Clock *clock)
{
    return (TokenRequest){
        .cloud = "Google", .resource = SCOPE, .command = command, .search = search, .clock = clock};
}

void google_quote(const HttpReply *reply, Error *err)
{
    Slice body = {buffer_text(&reply->body), reply->body.size};
    json_t *answer = json_loadb(body.data, body.size, 0, NULL);
    Buffer message = {0};

    /* In XML it is the details that name the account and the permission. */
    if (answer)
        http_quote(member(json_object_get(answer, "error"), "message"), err);
    else if (xml_find(body, "Details", &message) || xml_find(body, "Message", &message))
        http_quote(message.data, err);
    buffer_free(&message);
    json_decref(answer);
}
