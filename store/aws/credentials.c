#include "store/aws/credentials.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/aws/sources.h"

enum {
    EARLY_MS = 5 * 60 * 1000, /* how long before they expire keys are renewed */
    REREAD_MS = 5 * 60 * 1000,
    RETRY_MS = 30 * 1000,
    LEAST_PAUSE_MS = 1000, /* between two calls to a service or a program */
    MOST_SOURCE_PROFILES = 5,
};

struct Credentials {
    HttpClient *client;
    Clock *clock;
    char *profile;
    pthread_mutex_t lock; /* held through a search, so that parallel reads share one */
    AwsKeys keys;
    bool known;
    bool costly;         /* the last search called a service or a program */
    Error failure;       /* of the last search; ERROR_NONE if it worked */
    int64_t searched_ms; /* Unix time, as is the next */
    int64_t renew_ms;
};

static bool has_keys(const AwsKeys *keys)
{
    return *keys->access_key != '\0';
}

/* Each from_ function succeeds, and leaves out empty, where its source is not set up. */
static bool from_environment(AwsKeys *out, Error *err)
{
    const char *access_key = aws_env("AWS_ACCESS_KEY_ID");
    const char *secret_key = aws_env("AWS_SECRET_ACCESS_KEY");

    return (!access_key && !secret_key) ||
           keys_set(access_key, secret_key, aws_env("AWS_SESSION_TOKEN"), NULL, out, err) ||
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
        profile_load(name, &source);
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
    Role role = {.arn = aws_env("AWS_ROLE_ARN"),
                 .session_name = aws_env("AWS_ROLE_SESSION_NAME"),
                 .token_file = aws_env("AWS_WEB_IDENTITY_TOKEN_FILE")};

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

static bool search(Credentials *credentials, AwsKeys *out, Error *err)
{
    Profile profile;

    credentials->costly = false;
    profile_load(credentials->profile, &profile);
    bool ok = credentials->profile || from_environment(out, err);
    if (ok && !has_keys(out))
        ok = from_profile(credentials, &profile, 0, out, err);
    if (ok && !has_keys(out))
        ok = from_platform(credentials, &profile, out, err);
    profile_free(&profile);
    return ok;
}

/* Keys with under ten minutes left are renewed half-way. */
static int64_t renewal_time(const AwsKeys *keys, int64_t now_ms)
{
    int64_t left_ms = keys->expires_ms - now_ms;

    if (!has_keys(keys))
        return INT64_MAX; /* a public bucket needs none, and a refusal starts a search */
    if (!keys->expires_ms)
        return now_ms + REREAD_MS;
    return left_ms > 2 * EARLY_MS ? keys->expires_ms - EARLY_MS : now_ms + left_ms / 2;
}

static void renew(Credentials *credentials)
{
    AwsKeys found = {0};
    Error *failure = &credentials->failure;
    bool had_keys = has_keys(&credentials->keys);
    bool ok = search(credentials, &found, failure);
    int64_t now_ms = credentials->clock->unix_ms(credentials->clock);

    if (ok && had_keys && !has_keys(&found))
        ok = FAIL(failure, ERROR_TRANSIENT, "check the file or service that gave them",
                  "the source of the last keys has no more");
    credentials->searched_ms = now_ms;
    if (ok) {
        *failure = (Error){0};
        credentials->keys = found;
        credentials->known = true;
        credentials->renew_ms = renewal_time(&found, now_ms);
    } else {
        /* What worked once may be half rewritten now, and must not end a follower. */
        if (failure->kind != ERROR_STOPPED && (credentials->known || failure->kind != ERROR_USAGE))
            failure->kind = ERROR_TRANSIENT;
        credentials->renew_ms = now_ms + RETRY_MS;
    }
    explicit_bzero(&found, sizeof found);
}

static bool may_search(const Credentials *credentials, int64_t now_ms)
{
    return !credentials->costly || credentials->failure.kind == ERROR_STOPPED ||
           llabs(now_ms - credentials->searched_ms) >= LEAST_PAUSE_MS;
}

static bool usable(const Credentials *credentials, int64_t now_ms)
{
    const AwsKeys *keys = &credentials->keys;

    return credentials->known && (!keys->expires_ms || now_ms < keys->expires_ms);
}

bool credentials_get(Credentials *credentials, AwsKeys *out, Error *err)
{
    pthread_mutex_lock(&credentials->lock);
    int64_t now_ms = credentials->clock->unix_ms(credentials->clock);
    if ((now_ms >= credentials->renew_ms || !usable(credentials, now_ms)) &&
        may_search(credentials, now_ms))
        renew(credentials);
    /* Keys that have time left outlast a failure to renew them. */
    bool ok = credentials->failure.kind == ERROR_NONE || usable(credentials, now_ms);
    if (ok)
        *out = credentials->keys;
    else
        *err = credentials->failure;
    pthread_mutex_unlock(&credentials->lock);
    return ok || WRAP(err, "AWS credentials");
}

static bool same_keys(const AwsKeys *a, const AwsKeys *b)
{
    return text_equal(a->access_key, b->access_key) && text_equal(a->secret_key, b->secret_key) &&
           text_equal(a->session_token, b->session_token);
}

bool credentials_replace(Credentials *credentials, const AwsKeys *refused)
{
    pthread_mutex_lock(&credentials->lock);
    if (same_keys(&credentials->keys, refused) &&
        may_search(credentials, credentials->clock->unix_ms(credentials->clock)))
        renew(credentials);
    bool replaced = !same_keys(&credentials->keys, refused);
    pthread_mutex_unlock(&credentials->lock);
    return replaced;
}

Credentials *credentials_new(HttpClient *client, Clock *clock, const char *profile)
{
    Credentials *credentials = mem_alloc(1, sizeof *credentials);

    credentials->client = client;
    credentials->clock = clock;
    credentials->profile = profile ? mem_strdup(profile) : NULL;
    pthread_mutex_init(&credentials->lock, NULL);
    return credentials;
}

void credentials_free(Credentials *credentials)
{
    if (!credentials)
        return;
    pthread_mutex_destroy(&credentials->lock);
    explicit_bzero(&credentials->keys, sizeof credentials->keys);
    free(credentials->profile);
    free(credentials);
}
