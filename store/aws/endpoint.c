#include "store/aws/endpoint.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/url.h"

enum { LONGEST_REGION = 63 };

char *endpoint_parse(const char *text, const char *default_scheme, Error *err)
{
    char *url =
        strstr(text, "://") ? mem_strdup(text) : mem_printf("%s://%s", default_scheme, text);
    char *host = strpbrk(url, "@?# ") ? NULL : url_http_host(url);

    if (!host) {
        char *shown = url_without_secrets(text);
        error_set(err, ERROR_USAGE, "write it like https://host:port, with no user or query",
                  "the endpoint %s is not a plain http(s) URL", shown);
        free(shown);
        free(url);
        return NULL;
    }
    free(host);
    for (size_t size = strlen(url); url[size - 1] == '/'; size--)
        url[size - 1] = '\0';
    return url;
}

bool endpoint_check_region(const char *region, Error *err)
{
    return (url_is_word(region) && strlen(region) <= LONGEST_REGION) ||
           FAIL(err, ERROR_USAGE, "give one like eu-west-1, with --region or AWS_REGION",
                "\"%s\" is not the name of a region", region);
}

char *endpoint_of_service(const Profile *profile, const char *service, const char *region,
                          Error *err)
{
    const char *configured = profile_endpoint(profile, service);

    if (!endpoint_check_region(region, err))
        return NULL;
    return configured ? endpoint_parse(configured, "https", err)
                      : mem_printf("https://%s.%s.%s", service, region, aws_domain(region));
}
