#include "store/s3/bucket.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/aws/endpoint.h"
#include "store/url.h"

/* sluice hands its URL to gocloud.dev. Those of the second group do not concern a reader. */
static const char *const parameters[] = {
    "endpoint",
    "region",
    "profile",
    "role",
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
    NULL,
};

static const AddressForm form = {
    .scheme = "s3",
    .noun = "bucket",
    .parameters = parameters,
    .parameter_hint = "use endpoint, region, use_path_style, profile or anonymous",
    .login_hint = "write s3://bucket/prefix; give the server with --endpoint, and keys in "
                  "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
};

/* A flag outranks the URL's parameter. NULL if neither is given. */
static const char *flag_or_parameter(Address *address, const char *flag, const char *name)
{
    return flag && *flag ? arena_strdup(&address->arena, flag) : address_parameter(address, name);
}

static bool read_settings(const StoreOptions *options, Bucket *bucket, Error *err)
{
    Address *address = &bucket->address;
    Profile profile;

    bucket->choices = (AwsChoices){.profile = address_parameter(address, "profile"),
                                   .region = flag_or_parameter(address, options->region, "region"),
                                   .role = address_parameter(address, "role"),
                                   .fips = address_parameter(address, "fips"),
                                   .dualstack = address_parameter(address, "dualstack")};
    profile_load(bucket->choices.profile, &bucket->choices, &profile);
    const char *region = profile_region(&profile), *ca_bundle = profile_ca_bundle(&profile);
    bucket->region = arena_strdup(&address->arena, region ? region : AWS_FALLBACK_REGION);
    bucket->ca_bundle = ca_bundle ? arena_strdup(&address->arena, ca_bundle) : NULL;
    bucket->fips = profile_wants_fips(&profile);
    bucket->dualstack = profile_wants_dualstack(&profile);

    const char *endpoint = flag_or_parameter(address, options->endpoint, "endpoint");
    if (!endpoint)
        endpoint = profile_endpoint(&profile, "s3");
    char *url =
        endpoint ? endpoint_parse(endpoint, bucket->plain_http ? "http" : "https", err) : NULL;
    bool ok = url || !endpoint;
    bucket->endpoint = url ? arena_strdup(&address->arena, url) : NULL;
    free(url);
    profile_free(&profile);
    return ok && endpoint_check_region(bucket->region, err);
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

static bool choose_style(const StoreOptions *options, Bucket *bucket, Error *err)
{
    static const char *const names[] = {"hostname_immutable", "s3ForcePathStyle", "use_path_style"};
    bool path_style = options->path_style;
    bool chosen = false;

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        bool value = false;
        if (!address_switch(&bucket->address, names[i], &value, err))
            return false;
        path_style |= value;
        chosen |= address_parameter(&bucket->address, names[i]) != NULL;
    }
    /* A dot would not match the wildcard certificate, and the rest cannot be in a host name. */
    path_style |=
        bucket->address
            .name[strspn(bucket->address.name, "abcdefghijklmnopqrstuvwxyz0123456789-")] != 0;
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
    Address *address = &out->address;

    *out = (Bucket){.requester_pays = options->requester_pays};
    bool ok = address_parse(location, &form, address, err) &&
              address_switch(address, "anonymous", &out->anonymous, err) &&
              address_switch(address, "disable_https", &out->plain_http, err) &&
              address_switch(address, "dualstack", &out->dualstack, err) &&
              address_switch(address, "fips", &out->fips, err) &&
              address_switch(address, "accelerate", &out->accelerate, err) &&
              read_settings(options, out, err) && choose_style(options, out, err);
    out->anonymous |= options->anonymous;
    return ok;
}

void bucket_free(Bucket *bucket)
{
    address_free(&bucket->address);
}

void bucket_service_url(const Bucket *bucket, const char *region, Buffer *out)
{
    const char *scheme = bucket->plain_http ? "http" : "https";
    const char *stack = bucket->dualstack ? ".dualstack" : "";

    if (bucket->endpoint)
        buffer_puts(out, bucket->endpoint);
    else if (bucket->accelerate && !bucket->fips && bucket->style == STYLE_HOST)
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
        buffer_printf(out, "%s/%s%s", service.data, bucket->address.name, key ? "/" : "");
    else
        buffer_printf(out, "%.*s%s.%s/", (int)(host - service.data), service.data,
                      bucket->address.name, host);
    buffer_free(&service);
    if (key) {
        url_encode_path(bucket->address.prefix, out);
        url_encode_path(key, out);
    }
}
