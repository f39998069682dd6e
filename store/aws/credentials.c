#include "store/aws/credentials.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/aws/sources.h"

enum { MOST_SOURCE_PROFILES = 5 };

struct Credentials {
    HttpClient *client;
    Clock *clock;
    const AwsChoices *choices;
    CredentialCache *cache; /* its secret is the bytes of an AwsKeys */
    bool costly;            /* the search under way has called a service or a program */
};

static bool has_keys(const AwsKeys *keys)
{
    return *keys->access_key != '\0';
}

/* Each from_ function succeeds, and leaves out empty, where its source is not set up. */
static bool from_environment(AwsKeys *out, Error *err)
{
    const char *access_key = variable_value("AWS_ACCESS_KEY_ID");
    const char *secret_key = variable_value("AWS_SECRET_ACCESS_KEY");

    return (!access_key && !secret_key) ||
           keys_set(access_key, secret_key, variable_value("AWS_SESSION_TOKEN"), NULL, out, err) ||
           WRAP(err, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

static bool from_profile_itself(Credentials *credentials, const Profile *profile, AwsKeys *out,
                                Error *err)
{
    const char *access_key = profile_get(profile, "aws_access_key_id");
    const char *secret_key = profile_get(profile, "aws_secret_access_key");
    const char *command = profile_get(profile, "credential_process");

    if (access_key || secret_key)
        return keys_set(access_key, secret_key, profile_get(profile, "aws_session_token"), NULL,
                        out, err);
    if (command) {
        credentials->costly = true;
        return keys_from_process(command, out, err);
    }
    if (profile_get(profile, "sso_session") || profile_get(profile, "sso_start_url"))
        return FAIL(err, ERROR_USAGE,
                    "use a profile with credential_process = aws configure export-credentials "
                    "--profile NAME",
                    "single sign-on is not supported");
    return true;
}

static bool from_profile(Credentials *credentials, const Profile *profile, unsigned depth,
                         AwsKeys *out, Error *err);

static bool find_role_source(Credentials *credentials, const Profile *profile, unsigned depth,
                             AwsKeys *out, Error *err)
{
    const char *name = profile_get(profile, "source_profile");
    const char *kind = profile_get(profile, "credential_source");
    Profile source;

    if (name && text_equal(name, profile->name))
        return from_profile_itself(credentials, profile, out, err);
    if (name && depth == MOST_SOURCE_PROFILES)
        return FAIL(err, ERROR_USAGE, "end it at a profile with keys", "source_profile loops");
    if (name) {
        profile_load(name, credentials->choices, &source);
        bool ok = from_profile(credentials, &source, depth + 1, out, err);
        profile_free(&source);
        return ok;
    }
    if (kind && text_equal(kind, "Environment"))
        return from_environment(out, err);
    if (kind && text_equal(kind, "EcsContainer"))
        return keys_from_container(credentials->client, out, err);
    if (kind && text_equal(kind, "Ec2InstanceMetadata"))
        return keys_from_instance(credentials->client, out, err);
    return true;
}

static bool from_profile(Credentials *credentials, const Profile *profile, unsigned depth,
                         AwsKeys *out, Error *err)
{
    Role role = {.arn = profile_get(profile, "role_arn"),
                 .session_name = profile_get(profile, "role_session_name"),
                 .external_id = profile_get(profile, "external_id"),
                 .token_file = profile_get(profile, "web_identity_token_file")};

    if (profile->named && !profile->found)
        return FAIL(err, ERROR_USAGE, "check AWS_PROFILE, ~/.aws/credentials and ~/.aws/config",
                    "there is no profile \"%s\"", profile->name);
    if (!role.arn)
        return from_profile_itself(credentials, profile, out, err) ||
               WRAP(err, "profile %s", profile->name);
    credentials->costly = true;
    if (!role.token_file) {
        if (!find_role_source(credentials, profile, depth, out, err))
            return false;
        if (!has_keys(out))
            return FAIL(err, ERROR_USAGE, "give it a source_profile or a credential_source",
                        "profile %s has no keys with which to assume its role", profile->name);
        role.source = out;
    }
    return keys_from_role(credentials->client, credentials->clock, profile, &role, out, err);
}

static bool from_platform(Credentials *credentials, const Profile *profile, AwsKeys *out,
                          Error *err)
{
    Role role = {.arn = variable_value("AWS_ROLE_ARN"),
                 .session_name = variable_value("AWS_ROLE_SESSION_NAME"),
                 .token_file = variable_value("AWS_WEB_IDENTITY_TOKEN_FILE")};

    if (role.token_file && !role.arn)
        return FAIL(err, ERROR_USAGE, "set both, or neither",
                    "AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
    bool ok = role.token_file ? keys_from_role(credentials->client, credentials->clock, profile,
                                               &role, out, err)
                              : keys_from_container(credentials->client, out, err);
    if (ok && !has_keys(out))
        ok = keys_from_instance(credentials->client, out, err);
    credentials->costly = !ok || has_keys(out);
    return ok;
}

static bool search(void *context, Credential *out, Error *err)
{
    Credentials *credentials = context;
    const AwsChoices *choices = credentials->choices;
    AwsKeys keys = {0};
    Profile profile;

    credentials->costly = false;
    profile_load(choices->profile, choices, &profile);
    bool ok = choices->profile || from_environment(&keys, err);
    if (ok && !has_keys(&keys))
        ok = from_profile(credentials, &profile, 0, &keys, err);
    if (ok && !has_keys(&keys))
        ok = from_platform(credentials, &profile, &keys, err);
    if (ok && has_keys(&keys) && choices->role) {
        credentials->costly = true;
        ok = keys_from_role(credentials->client, credentials->clock, &profile,
                            &(Role){.arn = choices->role, .source = &keys}, &keys, err);
    }
    if (ok && has_keys(&keys))
        buffer_append(&out->secret, &keys, sizeof keys);
    out->expires_ms = keys.expires_ms;
    out->costly = credentials->costly;
    explicit_bzero(&keys, sizeof keys);
    profile_free(&profile);
    return ok;
}

bool credentials_get(Credentials *credentials, AwsKeys *out, Error *err)
{
    Buffer secret = {0};
    bool ok = credential_cache_get(credentials->cache, &secret, err);

    assert(secret.size == 0 || secret.size == sizeof *out);
    memset(out, 0, sizeof *out);
    memcpy(out, buffer_text(&secret), secret.size);
    buffer_wipe(&secret);
    return ok || WRAP(err, "AWS credentials");
}

bool credentials_replace(Credentials *credentials, const AwsKeys *refused)
{
    return credential_cache_replace(
        credentials->cache,
        (Slice){(const char *)refused, has_keys(refused) ? sizeof *refused : 0});
}

Credentials *credentials_new(HttpClient *client, Clock *clock, const AwsChoices *choices)
{
    Credentials *credentials = mem_alloc(1, sizeof *credentials);

    *credentials = (Credentials){.client = client,
                                 .clock = clock,
                                 .choices = choices,
                                 .cache = credential_cache_new(clock, search, credentials)};
    return credentials;
}

void credentials_free(Credentials *credentials)
{
    if (credentials)
        credential_cache_free(credentials->cache);
    free(credentials);
}
