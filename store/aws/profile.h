/* store/aws/profile.h: settings as the AWS tools find them, in the environment and in the shared
 * credentials and config files. */
#pragma once

#include "base/error.h"
#include "base/map.h"

#define AWS_FALLBACK_REGION "us-east-1"

/* What a store's flags and URL say, which outranks the environment and the files. NULL where they
 * are silent. */
typedef struct {
    const char *profile;
    const char *region;
    const char *role; /* its ARN */
    const char *fips; /* "true" or "false", as is the next */
    const char *dualstack;
} AwsChoices;

typedef struct {
    const char *name;
    bool named; /* by the user, rather than being the default */
    bool found;
    const AwsChoices *choices;
    Map values; /* with those of its [services] section, under keys such as "s3.endpoint_url" */
    Arena arena;
} Profile;

/* Reads the files anew. name may be NULL, for $AWS_PROFILE or else "default". Borrows choices. */
void profile_load(const char *name, const AwsChoices *choices, Profile *out);
/* NULL if it is not set, or is empty. */
const char *profile_get(const Profile *profile, const char *key);
void profile_free(Profile *profile);

/* These look in the choices, the environment and then the profile. They give NULL or false if none
 * says. */
const char *profile_region(const Profile *profile);
const char *profile_ca_bundle(const Profile *profile);
bool profile_wants_fips(const Profile *profile);
bool profile_wants_dualstack(const Profile *profile);
/* service is like "s3". */
const char *profile_endpoint(const Profile *profile, const char *service);
/* "amazonaws.com", but for the regions that have a domain of their own. */
const char *aws_domain(const char *region);
