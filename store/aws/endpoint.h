/* store/aws/endpoint.h: where an AWS service is. */
#pragma once

#include "store/address.h"
#include "store/aws/profile.h"

/* The URL to which a service's calls are posted: the configured one, else AWS's for the region. */
char *endpoint_of_service(const Profile *profile, const char *service, const char *region,
                          Error *err);
bool endpoint_check_region(const char *region, Error *err);
