/* store/aws/credentials.h: finds AWS keys and keeps them fresh. Safe from several threads.
 * It tries the environment, the profile (keys, a role or credential_process), a web identity, the
 * container and the instance, in that order. */
#pragma once

#include "store/aws/profile.h"
#include "store/aws/sigv4.h"
#include "store/http/client.h"

typedef struct Credentials Credentials;

/* Borrows client, clock and choices. A profile that is named there outranks the environment's keys,
 * and a role is assumed with whatever keys are found. Looks for nothing until it is asked. */
Credentials *credentials_new(HttpClient *client, Clock *clock, const AwsChoices *choices);
void credentials_free(Credentials *credentials); /* accepts NULL */

/* Leaves the access key empty if no source has any. */
bool credentials_get(Credentials *credentials, AwsKeys *out, Error *err);
/* Looks again, after a server refused these keys. True if there are others to try now. */
bool credentials_replace(Credentials *credentials, const AwsKeys *refused);
