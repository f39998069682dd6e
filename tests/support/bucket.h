/* tests/support/bucket.h: a bucket of a test's own, on the server that TEST_S3_ENDPOINT names.
 * Each function skips the test if there is none. */
#pragma once

#include "base/buffer.h"

/* Makes an empty bucket, which is dropped at exit, and returns its name. */
const char *test_bucket_new(void);
void test_bucket_put(const char *bucket, const char *key, Slice content);
void test_bucket_delete(const char *bucket, const char *key);
/* Copies every file under directory to prefix, which is "" or ends in a slash. */
void test_bucket_upload(const char *bucket, const char *prefix, const char *directory);
/* s3://bucket/prefix with its endpoint. Lasts until exit. */
const char *test_bucket_url(const char *bucket, const char *prefix);

/* Puts keys that can only read and list the bucket in AWS_ACCESS_KEY_ID and
 * AWS_SECRET_ACCESS_KEY, for this process and its children. On MinIO this needs mc; another server
 * gives them in TEST_S3_READER_ACCESS_KEY and TEST_S3_READER_SECRET_KEY, and TEST_S3_GRANT_COMMAND
 * is run with the bucket's name. */
void test_bucket_use_reader(const char *bucket);
/* The status of a request that is signed with the keys now in the environment. */
long test_bucket_try(const char *method, const char *bucket, const char *key);
/* Removes every setting for a cloud or a proxy, and turns off the clouds' files in the home
 * directory and their metadata services. */
void test_aws_reset(void);
