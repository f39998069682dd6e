/* store/aws/endpoint.h: where an AWS service is. */
#pragma once

#include "store/aws/profile.h"

/* Checks an endpoint as people type it, and gives it with a scheme and with no slash at its end.
 * The caller frees it. */
char *endpoint_parse(const char *text, const char *default_scheme, Error *err);
/* The URL to which a service's calls are posted: the configured one, else AWS's for the region. */
char *endpoint_of_service(const Profile *profile, const char *service, const char *region,
                          Error *err);
bool endpoint_check_region(const char *region, Error *err);
