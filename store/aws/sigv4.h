/* store/aws/sigv4.h: AWS Signature Version 4. libcurl can sign too, but how it treats the path,
 * the query and the payload's hash differs between its versions, and it signs every header. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef struct {
    char access_key[256];
    char secret_key[256];
    char session_token[8192]; /* may be empty */
    int64_t expires_ms;       /* Unix time; 0 if they are not known to expire */
} AwsKeys;

typedef struct {
    const char *method;
    /* Its path is encoded once, and its query is encoded and sorted by name. */
    const char *url;
    const char *region;
    const char *service;
    const char *content_type; /* may be NULL */
    const char *target;       /* X-Amz-Target; may be NULL */
    bool requester_pays;
    Slice payload;
    int64_t unix_ms;
} SignedRequest;

/* Appends the signed headers and Authorization, one a line. Whatever else is sent stays unsigned,
 * so a proxy may rewrite it. */
void sigv4_sign(const AwsKeys *keys, const SignedRequest *request, Buffer *headers);
