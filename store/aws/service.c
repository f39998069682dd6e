#include "store/aws/service.h"

#include <stdlib.h>

#include "store/aws/credentials.h"
#include "store/aws/endpoint.h"
#include "store/http/object.h"

static const AwsChoices no_choices;

static bool find_keys(HttpClient *client, AwsKeys *keys, Error *err)
{
    Credentials *credentials = credentials_new(client, clock_system(), &no_choices);
    bool ok = credentials_get(credentials, keys, err);

    credentials_free(credentials);
    if (ok && !*keys->access_key)
        return FAIL(err, ERROR_USAGE,
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
                    "no AWS credentials were found");
    return ok;
}

static bool post(HttpClient *client, const AwsCall *call, const char *url, const char *region,
                 HttpReply *reply, Error *err)
{
    AwsKeys keys;
    Buffer headers = {0};

    if (!find_keys(client, &keys, err))
        return false;
    sigv4_sign(&keys,
               &(SignedRequest){.method = "POST",
                                .url = url,
                                .region = region,
                                .service = call->service,
                                .content_type = "application/x-amz-json-1.1",
                                .target = call->target,
                                .payload = call->body,
                                .unix_ms = clock_system()->unix_ms(clock_system())},
               &headers);
    explicit_bzero(&keys, sizeof keys);
    HttpCall http = {.method = "POST", .url = url, .headers = headers.data, .body = call->body};
    bool ok = http_send(client, &http, reply, err);
    buffer_free(&headers);
    /* These services report throttling as a 400. */
    bool throttled = reply->status == 429 ||
                     (reply->status == 400 && strstr(buffer_text(&reply->body), "Throttl"));
    if (ok && (throttled || reply->status >= 500)) {
        ok = http_fail(reply, throttled ? "throttled" : "", "try again later", err);
        err->momentary = true;
    }
    return ok;
}

bool aws_call(const AwsCall *call, long *status, Buffer *reply, Error *err)
{
    HttpReply answer = {0};
    HttpClient *client = NULL;
    char *url = NULL;
    Profile profile;

    profile_load(NULL, &no_choices, &profile);
    const char *region = call->region && *call->region ? call->region : profile_region(&profile);
    if (region && call->endpoint)
        url = endpoint_parse(call->endpoint, "https", err);
    else if (region)
        url = endpoint_of_service(&profile, call->service, region, err);
    else
        error_set(err, ERROR_USAGE, "set AWS_REGION", "no AWS region is known");
    if (url)
        client = http_client_new(0, profile_ca_bundle(&profile), err);
    bool ok = client && post(client, call, url, region, &answer, err);
    *status = answer.status;
    *reply = ok ? answer.body : (Buffer){0};
    if (!ok)
        http_reply_free(&answer);
    http_client_free(client);
    free(url);
    profile_free(&profile);
    return ok || WRAP(err, "AWS %s", call->service);
}
