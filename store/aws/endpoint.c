#include "store/aws/endpoint.h"

#include "base/mem.h"
#include "base/text.h"
#include "store/url.h"

enum { LONGEST_REGION = 63 };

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
    if (configured)
        return endpoint_parse(configured, "https", err);
    bool dualstack = profile_wants_dualstack(profile);
    /* GovCloud's ordinary STS is its FIPS one, and has no other name. */
    bool fips = profile_wants_fips(profile) &&
                (dualstack || !text_equal(service, "sts") || !text_starts_with(region, "us-gov-"));
    const char *domain = aws_domain(region);
    if (dualstack)
        domain = text_starts_with(region, "cn-") ? "api.amazonwebservices.com.cn" : "api.aws";
    return mem_printf("https://%s%s.%s.%s", service, fips ? "-fips" : "", region, domain);
}
