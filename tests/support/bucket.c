#include "tests/support/bucket.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "base/variable.h"
#include "store/aws/profile.h"
#include "store/aws/sources.h"
#include "store/driver.h"
#include "store/url.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const char *name;
    KeyList keys;
    char reader[32]; /* the access key of a reader that was made for it */
} TestBucket;

static HttpClient *client;
static TestBucket buckets[256];
static size_t bucket_count;
static pid_t owner;

static long send_as(const char *access_key, const char *secret_key, const char *method,
                    const char *bucket, const char *key, Slice body)
{
    const char *region = variable_value("TEST_S3_REGION");
    Buffer url = {0};
    Buffer headers = {0};
    HttpReply reply = {0};
    AwsKeys keys;
    Error err;

    buffer_printf(&url, "%s/%s%s", getenv("TEST_S3_ENDPOINT"), bucket, *key ? "/" : "");
    url_encode_path(key, &url);
    if (keys_set(access_key, secret_key, NULL, NULL, &keys, &err)) {
        sigv4_sign(&keys,
                   &(SignedRequest){.method = method,
                                    .url = url.data,
                                    .region = region ? region : AWS_FALLBACK_REGION,
                                    .service = "s3",
                                    .content_type = "application/octet-stream",
                                    .payload = body,
                                    .unix_ms = clock_system()->unix_ms(clock_system())},
                   &headers);
        HttpCall call = {.method = method,
                         .url = url.data,
                         .headers = headers.data,
                         .body = body,
                         .direct = true};
        http_send(client, &call, &reply, &err);
    }
    long status = reply.status;
    http_reply_free(&reply);
    buffer_free(&headers);
    buffer_free(&url);
    return status;
}

static long send_as_owner(const char *method, const char *bucket, const char *key, Slice body)
{
    return send_as(getenv("TEST_S3_ACCESS_KEY"), getenv("TEST_S3_SECRET_KEY"), method, bucket, key,
                   body);
}

/* The start of an mc command line, with the server as "test". */
static const char *mc(void)
{
    static const char *start;
    const char *endpoint = env_need("TEST_S3_ENDPOINT");
    const char *host = url_after_scheme(endpoint);

    if (!start)
        start = env_text("MC_HOST_test='%.*s%s:%s@%s' mc --config-dir '%s'", (int)(host - endpoint),
                         endpoint, getenv("TEST_S3_ACCESS_KEY"), getenv("TEST_S3_SECRET_KEY"), host,
                         env_temp_dir());
    return start;
}

static void drop_buckets(void)
{
    for (size_t i = 0; getpid() == owner && i < bucket_count; i++) {
        TestBucket *bucket = &buckets[i];
        for (size_t k = 0; k < bucket->keys.count; k++)
            send_as_owner("DELETE", bucket->name, bucket->keys.keys[k], (Slice){0});
        /* It is not empty if another program wrote to it. */
        if (send_as_owner("DELETE", bucket->name, "", (Slice){0}) == 409)
            env_shell(NULL, "%s rb --force test/%s", mc(), bucket->name);
        if (*bucket->reader)
            env_shell(NULL, "%s admin user svcacct rm test %s", mc(), bucket->reader);
        key_list_free(&bucket->keys);
    }
    http_client_free(client);
}

static TestBucket *find(const char *name)
{
    for (size_t i = 0; i < bucket_count; i++)
        if (text_equal(buckets[i].name, name))
            return &buckets[i];
    stop_test("%s did not come from test_bucket_new", name);
}

const char *test_bucket_new(void)
{
    Random random = random_from_system();
    Error err;

    env_need("TEST_S3_ACCESS_KEY");
    env_need("TEST_S3_SECRET_KEY");
    /* First, so that its directory is removed after the buckets. */
    mc();
    if (!client) {
        client = http_client_new(0, NULL, &err);
        owner = getpid();
        atexit(drop_buckets);
    }
    require(bucket_count < ARRAY_LEN(buckets));
    const char *name = env_text("tailrace-test-%016" PRIx64, random_next(&random));
    assert_int_equal(send_as_owner("PUT", name, "", (Slice){0}), 200);
    buckets[bucket_count++].name = name;
    return name;
}

void test_bucket_put(const char *bucket, const char *key, Slice content)
{
    KeyList *keys = &find(bucket)->keys;

    assert_int_equal(send_as_owner("PUT", bucket, key, content), 200);
    key_list_add(keys, mem_strdup(key));
}

void test_bucket_delete(const char *bucket, const char *key)
{
    assert_int_equal(send_as_owner("DELETE", bucket, key, (Slice){0}), 204);
}

typedef struct {
    const char *bucket, *prefix;
} Upload;

static void upload_file(void *context, const char *key, Slice content)
{
    const Upload *upload = context;

    test_bucket_put(upload->bucket, env_text("%s%s", upload->prefix, key), content);
}

void test_bucket_upload(const char *bucket, const char *prefix, const char *directory)
{
    env_each_file(directory, upload_file, &(Upload){.bucket = bucket, .prefix = prefix});
}

const char *test_bucket_url(const char *bucket, const char *prefix)
{
    return env_text("s3://%s/%s?endpoint=%s&use_path_style=true", bucket, prefix,
                    env_need("TEST_S3_ENDPOINT"));
}

static const char reader_secret[] = "the-readers-secret";

static void add_reader(TestBucket *bucket)
{
    const char *policy = env_text("%s/policy.json", env_temp_dir());
    const char *access_key = env_text("r%s", bucket->name + strlen("tailrace-test-"));
    Buffer output = {0};

    if (env_shell(NULL, "%s --version | grep -qi minio", mc()) != 0)
        env_skip("MinIO's mc");
    env_write_file(policy, slice_of(env_text(
                               "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\","
                               "\"Action\":[\"s3:GetObject\",\"s3:ListBucket\"],"
                               "\"Resource\":[\"arn:aws:s3:::%s\",\"arn:aws:s3:::%s/*\"]}]}",
                               bucket->name, bucket->name)));
    if (env_shell(&output,
                  "%s admin user svcacct add test '%s' --access-key %s --secret-key %s "
                  "--policy '%s'",
                  mc(), getenv("TEST_S3_ACCESS_KEY"), access_key, reader_secret, policy) != 0)
        stop_test("cannot add a reader: %s", buffer_text(&output));
    buffer_free(&output);
    snprintf(bucket->reader, sizeof bucket->reader, "%s", access_key);
}

void test_bucket_use_reader(const char *bucket)
{
    const char *given = variable_value("TEST_S3_READER_ACCESS_KEY");
    const char *grant = variable_value("TEST_S3_GRANT_COMMAND");
    TestBucket *known = find(bucket);

    if (given && grant)
        require(env_shell(NULL, "%s %s", grant, bucket) == 0);
    if (!given && !*known->reader)
        add_reader(known);
    setenv("AWS_ACCESS_KEY_ID", given ? given : known->reader, 1);
    setenv("AWS_SECRET_ACCESS_KEY", given ? env_need("TEST_S3_READER_SECRET_KEY") : reader_secret,
           1);
}

long test_bucket_try(const char *method, const char *bucket, const char *key)
{
    return send_as(getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"), method, bucket,
                   key, (Slice){0});
}

void test_aws_reset(void)
{
    static const char *const prefixes[] = {"AWS_",      "AZURE_", "IDENTITY_",        "GOOGLE_",
                                           "CLOUDSDK_", "GCE_",   "STORAGE_EMULATOR_"};

    for (size_t i = 0; environ[i];) {
        char *name = mem_strndup(environ[i], strcspn(environ[i], "="));
        bool ours = strcasestr(name, "_proxy") != NULL;
        for (size_t k = 0; k < ARRAY_LEN(prefixes); k++)
            ours |= text_starts_with(name, prefixes[k]);
        if (!ours || unsetenv(name) != 0)
            i++;
        free(name);
    }
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", 1);
    setenv("CLOUDSDK_CONFIG", "/dev/null", 1);
    setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
}
