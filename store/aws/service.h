/* store/aws/service.h: one signed call to an AWS service that speaks JSON, such as KMS. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    const char *service;  /* "kms"; $AWS_ENDPOINT_URL_KMS or $AWS_ENDPOINT_URL may move it */
    const char *region;   /* NULL for the environment's or the profile's */
    const char *endpoint; /* outranks those variables; may be NULL */
    const char *target;   /* "TrentService.Decrypt" */
    Slice body;
} AwsCall;

/* Finds credentials as the S3 store does. Succeeds if the service gave a verdict, with its HTTP
 * status and its body, which the caller wipes and frees. An outage, throttling or a 5xx is
 * ERROR_TRANSIENT; having no credentials or no region is ERROR_USAGE. */
bool aws_call(const AwsCall *call, long *status, Buffer *reply, Error *err);
