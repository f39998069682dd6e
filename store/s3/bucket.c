#include "store/s3/bucket.h"

#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/aws/endpoint.h"
#include "store/url.h"

/* sluice hands its URL to gocloud.dev. Those of the second group do not concern a reader. */
static const char *const parameters[] = {
    "endpoint",
    "region",
    "profile",
    "prefix",
    "anonymous",
    "use_path_style",
    "s3ForcePathStyle",
    "hostname_immutable",
    "disable_https",
    "dualstack",
    "fips",
    "accelerate",

    "awssdk",
    "ssetype",
    "kmskeyid",
    "rate_limiter_capacity",
    "request_checksum_calculation",
    "response_checksum_validation",
};

static bool check_parameters(const char *query, Error *err)
{
    for (Slice rest = slice_of(query); rest.size;) {
        Slice parameter = scan_until(&rest, '&');
        Slice name = scan_until(&parameter, '=');
        bool known = name.size == 0;
        for (size_t i = 0; i < ARRAY_LEN(parameters); i++)
            known |= slice_is(name, parameters[i]);
        if (!known)
            return FAIL(err, ERROR_USAGE,
                        "use endpoint, region, use_path_style, profile or anonymous; write a ? in "
                        "a prefix as %3F",
                        "unknown parameter \"%.*s\" in the store's URL", (int)name.size, name.data);
    }
    return true;
}

/* NULL if it is absent or empty. */
static const char *parameter(Bucket *bucket, const char *query, const char *name)
{
    Buffer value = {0};

    return url_query_value(query, name, &value) && value.size ? arena_take(&bucket->arena, &value)
                                                              : NULL;
}

/* Leaves out as it is if the parameter is absent. */
static bool read_switch(Bucket *bucket, const char *query, const char *name, bool *out, Error *err)
{
    const char *value = parameter(bucket, query, name);

    if (!value)
        return true;
    *out = !strcasecmp(value, "true") || !strcasecmp(value, "t") || text_equal(value, "1");
    return *out || !strcasecmp(value, "false") || !strcasecmp(value, "f") ||
           text_equal(value, "0") ||
           FAIL(err, ERROR_USAGE, "write true or false", "%s has a value that is not a boolean",
                name);
}

static bool read_path(const char *path, const char *query, Bucket *bucket, Error *err)
{
    size_t name_size = strcspn(path, "/?");
    Slice folder = {path + name_size + (path[name_size] == '/'), 0};
    const char *outer = parameter(bucket, query, "prefix");
    Buffer text = {0};

    bucket->name = arena_strndup(&bucket->arena, path, name_size);
    if (strpbrk(bucket->name, ":@"))
        return FAIL(err, ERROR_USAGE,
                    "write s3://bucket/prefix; give the server with --endpoint, and keys in "
                    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    "an s3:// URL takes no keys, host or port");
    if (!url_is_word(bucket->name) || *bucket->name == '.')
        return FAIL(err, ERROR_USAGE, "write s3://bucket/prefix",
                    "\"%s\" is not the name of a bucket", bucket->name);
    folder.size = strcspn(folder.data, "?");
    while (folder.size && folder.data[folder.size - 1] == '/')
        folder.size--;
    buffer_puts(&text, outer ? outer : "");
    url_decode(folder, &text);
    buffer_puts(&text, folder.size ? "/" : "");
    bucket->prefix = arena_take(&bucket->arena, &text);
    buffer_printf(&text, "s3://%s/%s", bucket->name, bucket->prefix);
    buffer_truncate(&text, text.size - text_ends_with(text.data, "/"));
    bucket->display = arena_take(&bucket->arena, &text);
    return true;
}

/* A flag outranks the URL's parameter, and that the AWS setting. NULL if none is given. */
static const char *first_given(Bucket *bucket, const char *flag, const char *in_url,
                               const char *setting)
{
    if (flag && *flag)
        return arena_strdup(&bucket->arena, flag);
    if (in_url)
        return in_url;
    return setting ? arena_strdup(&bucket->arena, setting) : NULL;
}

static bool read_settings(const char *query, const StoreOptions *options, Bucket *bucket,
                          Error *err)
{
    Profile profile;

    bucket->profile = parameter(bucket, query, "profile");
    profile_load(bucket->profile, &profile);
    bucket->region = first_given(bucket, options->region, parameter(bucket, query, "region"),
                                 profile_region(&profile));
    if (!bucket->region)
        bucket->region = AWS_FALLBACK_REGION;
    if (profile_ca_bundle(&profile))
        bucket->ca_bundle = arena_strdup(&bucket->arena, profile_ca_bundle(&profile));
    const char *endpoint =
        first_given(bucket, options->endpoint, parameter(bucket, query, "endpoint"),
                    profile_endpoint(&profile, "s3"));
    profile_free(&profile);
    if (endpoint) {
        char *url = endpoint_parse(endpoint, bucket->plain_http ? "http" : "https", err);
        if (!url)
            return false;
        bucket->endpoint = arena_strdup(&bucket->arena, url);
        free(url);
    }
    return endpoint_check_region(bucket->region, err);
}

/* An address, or a name such as "localhost" or "minio", has no hosts under it. */
static bool has_subdomains(const char *endpoint)
{
    char *host = url_http_host(endpoint);

    if (!host)
        return false;
    bool is_address = strchr(host, ':') || !host[strspn(host, "0123456789.")];
    bool has_dot = strchr(host, '.') != NULL;
    free(host);
    return has_dot && !is_address;
}

static bool choose_style(const char *query, const StoreOptions *options, Bucket *bucket, Error *err)
{
    static const char *const names[] = {"hostname_immutable", "s3ForcePathStyle", "use_path_style"};
    bool path_style = options->path_style;
    bool chosen = false;

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        bool value = false;
        if (!read_switch(bucket, query, names[i], &value, err))
            return false;
        path_style |= value;
        chosen |= parameter(bucket, query, names[i]) != NULL;
    }
    /* A dot would not match the wildcard certificate, and the rest cannot be in a host name. */
    path_style |= bucket->name[strspn(bucket->name, "abcdefghijklmnopqrstuvwxyz0123456789-")] != 0;
    if (path_style)
        bucket->style = STYLE_PATH;
    else if (chosen || !bucket->endpoint)
        bucket->style = STYLE_HOST;
    else
        bucket->style = has_subdomains(bucket->endpoint) ? STYLE_EITHER : STYLE_PATH;
    return true;
}

bool bucket_parse(const char *location, const StoreOptions *options, Bucket *out, Error *err)
{
    const char *path = location + strlen("s3://");
    const char *query = strchr(path, '?') ? strchr(path, '?') + 1 : "";

    *out = (Bucket){0};
    bool ok = read_path(path, query, out, err) && check_parameters(query, err) &&
              read_switch(out, query, "anonymous", &out->anonymous, err) &&
              read_switch(out, query, "disable_https", &out->plain_http, err) &&
              read_switch(out, query, "dualstack", &out->dualstack, err) &&
              read_switch(out, query, "fips", &out->fips, err) &&
              read_switch(out, query, "accelerate", &out->accelerate, err) &&
              read_settings(query, options, out, err) && choose_style(query, options, out, err);
    out->anonymous |= options->anonymous;
    return ok;
}

void bucket_free(Bucket *bucket)
{
    arena_free(&bucket->arena);
}

void bucket_service_url(const Bucket *bucket, const char *region, Buffer *out)
{
    const char *scheme = bucket->plain_http ? "http" : "https";
    const char *stack = bucket->dualstack ? ".dualstack" : "";

    if (bucket->endpoint)
        buffer_puts(out, bucket->endpoint);
    else if (bucket->accelerate && bucket->style == STYLE_HOST)
        buffer_printf(out, "%s://s3-accelerate%s.amazonaws.com", scheme, stack);
    else
        buffer_printf(out, "%s://s3%s%s.%s.%s", scheme, bucket->fips ? "-fips" : "", stack, region,
                      aws_domain(region));
}

void bucket_url(const Bucket *bucket, const char *region, bool path_style, const char *key,
                Buffer *out)
{
    Buffer service = {0};

    bucket_service_url(bucket, region, &service);
    const char *host = url_after_scheme(service.data);
    if (path_style)
        buffer_printf(out, "%s/%s%s", service.data, bucket->name, key ? "/" : "");
    else
        buffer_printf(out, "%.*s%s.%s/", (int)(host - service.data), service.data, bucket->name,
                      host);
    buffer_free(&service);
    if (key) {
        url_encode_path(bucket->prefix, out);
        url_encode_path(key, out);
    }
}
