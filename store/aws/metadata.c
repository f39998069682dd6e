/* Keys from a container's agent, or from an instance's metadata service. */
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/address.h"
#include "store/aws/sources.h"
#include "store/http/object.h"
#include "store/url.h"

/* Off EC2 nothing answers, so the wait is short. */
enum { INSTANCE_TIMEOUT_MS = 1000, CONTAINER_TIMEOUT_MS = 5000 };

bool keys_container_url_allowed(const char *url)
{
    static const char *const hosts[] = {"169.254.170.2", "169.254.170.23", "fd00:ec2::23"};
    char *host = url_http_host(url);

    if (!host)
        return false;
    bool allowed = endpoint_is_private(url);
    for (size_t i = 0; i < ARRAY_LEN(hosts); i++)
        allowed |= text_equal(host, hosts[i]);
    free(host);
    return allowed;
}

static bool write_authorization(Buffer *header, Error *err)
{
    const char *file = variable_value("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const char *token = variable_value("AWS_CONTAINER_AUTHORIZATION_TOKEN");

    if (!file && !token)
        return true;
    buffer_printf(header, "Authorization: %s", file ? "" : token);
    if (file && !credential_read_file(file, header, err))
        return false;
    return !strpbrk(header->data, "\r\n") ||
           FAIL(err, ERROR_USAGE, "put the token on one line", "the token holds a line break");
}

static bool fetch(HttpClient *client, const HttpCall *call, HttpReply *reply, Error *err)
{
    return http_send(client, call, reply, err) &&
           (reply->status == 200 || http_fail(reply, "", "check the role that is attached", err));
}

bool keys_from_container(HttpClient *client, AwsKeys *out, Error *err)
{
    const char *relative = variable_value("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *full = variable_value("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    Buffer header = {0};
    HttpReply reply = {0};

    if (!relative && !full)
        return true;
    char *url = relative ? mem_printf("http://169.254.170.2%s", relative) : mem_strdup(full);
    bool ok = keys_container_url_allowed(url) ||
              FAIL(err, ERROR_USAGE, "use https://, or a loopback address",
                   "AWS_CONTAINER_CREDENTIALS_FULL_URI names a host that is not local");
    ok = ok && write_authorization(&header, err);
    HttpCall call = {
        .url = url, .headers = header.data, .timeout_ms = CONTAINER_TIMEOUT_MS, .direct = true};
    ok = ok && fetch(client, &call, &reply, err) &&
         keys_from_json(buffer_slice(&reply.body), out, err);
    http_reply_free(&reply);
    buffer_free(&header);
    free(url);
    return ok || WRAP(err, "the container's credentials");
}

/* Frees url, and what reply held before. */
static bool ask_instance(HttpClient *client, const char *method, char *url, const char *headers,
                         HttpReply *reply, Error *err)
{
    HttpCall call = {.method = method,
                     .url = url,
                     .headers = headers,
                     .timeout_ms = INSTANCE_TIMEOUT_MS,
                     .direct = true};

    http_reply_free(reply);
    bool ok = fetch(client, &call, reply, err);
    free(url);
    return ok;
}

static const char *first_line(HttpReply *reply)
{
    buffer_truncate(&reply->body, strcspn(buffer_text(&reply->body), "\r\n"));
    return buffer_text(&reply->body);
}

static bool ask_for_keys(HttpClient *client, const char *base, AwsKeys *out, Error *err)
{
    static const char roles[] = "/latest/meta-data/iam/security-credentials/";
    Buffer header = {0};
    Buffer role = {0};
    HttpReply reply = {0};
    bool ok = true;

    if (ask_instance(client, "PUT", mem_printf("%s/latest/api/token", base),
                     "X-aws-ec2-metadata-token-ttl-seconds: 60\n", &reply, err))
        buffer_printf(&header, "X-aws-ec2-metadata-token: %s\n", first_line(&reply));
    /* A service that refuses the token request may still speak its first version. */
    if (reply.status &&
        ask_instance(client, NULL, mem_printf("%s%s", base, roles), header.data, &reply, err)) {
        url_encode(first_line(&reply), &role);
        ok = ask_instance(client, NULL, mem_printf("%s%s%s", base, roles, buffer_text(&role)),
                          header.data, &reply, err) &&
             keys_from_json(buffer_slice(&reply.body), out, err);
    } else {
        /* Silence or a refusal means that this is no instance, or that it has no role. */
        ok = err->kind != ERROR_STOPPED && reply.status < 500 && reply.status != 429;
    }
    http_reply_free(&reply);
    buffer_free(&role);
    buffer_free(&header);
    return ok;
}

bool keys_from_instance(HttpClient *client, AwsKeys *out, Error *err)
{
    const char *disabled = variable_value("AWS_EC2_METADATA_DISABLED");
    const char *endpoint = variable_value("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    Error fault = {0};

    if (disabled && strcasecmp(disabled, "true") == 0)
        return true;
    char *base = endpoint_parse(endpoint ? endpoint : "169.254.169.254", "http", &fault);
    bool ok = base && ask_for_keys(client, base, out, &fault);
    free(base);
    if (!ok)
        *err = fault;
    return ok || WRAP(err, "the instance's role");
}
