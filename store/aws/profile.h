/* store/aws/profile.h: settings as the AWS tools find them, in the environment and in the shared
 * credentials and config files. */
#pragma once

#include "base/error.h"
#include "base/map.h"

#define AWS_FALLBACK_REGION "us-east-1"

/* NULL if the variable is not set, or is empty. */
const char *aws_env(const char *name);

typedef struct {
    const char *name;
    bool named; /* by the user, rather than being the default */
    bool found;
    Map values;
    Arena arena;
} Profile;

/* Reads the files anew. name may be NULL, for $AWS_PROFILE or else "default". */
void profile_load(const char *name, Profile *out);
/* NULL if it is not set, or is empty. */
const char *profile_get(const Profile *profile, const char *key);
void profile_free(Profile *profile);

/* These look in the environment and then in the profile, and give NULL if neither says. */
const char *profile_region(const Profile *profile);
const char *profile_ca_bundle(const Profile *profile);
/* service is like "s3". */
const char *profile_endpoint(const Profile *profile, const char *service);
/* "amazonaws.com", but for the regions that have a domain of their own. */
const char *aws_domain(const char *region);
