/* store/aws/sources.h: the places that hand out AWS keys. No message repeats what one sent. */
#pragma once

#include "store/auth/cache.h"
#include "store/aws/profile.h"
#include "store/aws/sigv4.h"
#include "store/http/client.h"

/* token and expiration (RFC 3339) may be NULL. Fails if a key is absent or malformed. */
bool keys_set(const char *access_key, const char *secret_key, const char *token,
              const char *expiration, AwsKeys *out, Error *err);
/* The JSON of a credential process, a container or an instance. */
bool keys_from_json(Slice json, AwsKeys *out, Error *err);

bool keys_from_process(const char *command, AwsKeys *out, Error *err);

typedef struct {
    const char *arn;
    const char *session_name; /* may be NULL */
    const char *external_id;  /* may be NULL */
    const char *token_file;   /* for a web identity; or else: */
    const AwsKeys *source;
} Role;

/* Asks STS. The profile gives its region and endpoint. */
bool keys_from_role(HttpClient *client, Clock *clock, const Profile *profile, const Role *role,
                    AwsKeys *out, Error *err);

/* These two succeed with an empty access key if this is no container, or no instance. */
bool keys_from_container(HttpClient *client, AwsKeys *out, Error *err);
bool keys_from_instance(HttpClient *client, AwsKeys *out, Error *err);
/* Whether a container's token may be sent to url: by HTTPS, to loopback, or to ECS or EKS. */
bool keys_container_url_allowed(const char *url);
