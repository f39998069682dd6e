/* Keys for a role, from STS. */
#include <stdlib.h>

#include "store/aws/endpoint.h"
#include "store/aws/sources.h"
#include "store/http/object.h"
#include "store/url.h"
#include "store/xml.h"

static const char form_type[] = "application/x-www-form-urlencoded";

static bool write_form(const Role *role, Buffer *form, Error *err)
{
    Buffer token = {0};
    /* Read each time: the cluster replaces the file before its token expires. */
    bool ok = !role->token_file || credential_read_file(role->token_file, &token, err);

    buffer_printf(form, "Action=AssumeRole%s&Version=2011-06-15",
                  role->token_file ? "WithWebIdentity" : "");
    url_add_parameter(form, "RoleArn", role->arn);
    url_add_parameter(form, "RoleSessionName",
                      role->session_name ? role->session_name : "tailrace");
    url_add_parameter(form, "ExternalId", role->token_file ? NULL : role->external_id);
    url_add_parameter(form, "WebIdentityToken", token.data);
    buffer_free(&token);
    return ok;
}

static bool take_keys(const HttpReply *reply, AwsKeys *out, Error *err)
{
    Slice body = buffer_slice(&reply->body);
    Buffer access = {0}, secret = {0}, token = {0}, expiration = {0};

    if (reply->status != 200)
        return http_fail(reply, xml_find_word(body, "Code").text,
                         "check the role's ARN and trust policy, and the token or source keys",
                         err);
    xml_find(body, "AccessKeyId", &access);
    xml_find(body, "SecretAccessKey", &secret);
    xml_find(body, "SessionToken", &token);
    xml_find(body, "Expiration", &expiration);
    bool ok = keys_set(access.data, secret.data, token.data, expiration.data, out, err) ||
              FAIL(err, ERROR_TRANSIENT, "check AWS_ENDPOINT_URL_STS", "%s", err->message);
    buffer_free(&access);
    buffer_wipe(&secret);
    buffer_wipe(&token);
    buffer_free(&expiration);
    return ok;
}

bool keys_from_role(HttpClient *client, Clock *clock, const Profile *profile, const Role *role,
                    AwsKeys *out, Error *err)
{
    const char *region = profile_region(profile) ? profile_region(profile) : AWS_FALLBACK_REGION;
    char *url = endpoint_of_service(profile, "sts", region, err);
    Buffer form = {0};
    Buffer headers = {0};
    HttpReply reply = {0};
    bool ok = false;

    if (!url || !write_form(role, &form, err))
        goto done;
    SignedRequest request = {.method = "POST",
                             .url = url,
                             .region = region,
                             .service = "sts",
                             .content_type = form_type,
                             .payload = buffer_slice(&form),
                             .unix_ms = clock->unix_ms(clock)};
    if (role->source)
        sigv4_sign(role->source, &request, &headers);
    else
        buffer_printf(&headers, "Content-Type: %s\n", form_type);
    HttpCall call = {
        .method = "POST", .url = url, .headers = headers.data, .body = request.payload};
    ok = http_send(client, &call, &reply, err) && take_keys(&reply, out, err);
done:
    http_reply_free(&reply);
    buffer_free(&headers);
    buffer_free(&form);
    free(url);
    return ok || WRAP(err, "assuming the role %s", role->arn);
}
