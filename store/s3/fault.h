/* store/s3/fault.h: what S3's error codes mean, and what to check if one lasts. */
#pragma once

#include "store/address.h"

/* NULL if the fault calls for no advice of its own. message is S3's, and may be empty. */
const char *s3_fault_hint(const char *code, const char *message);
/* Whether it is the key of a bucket under SSE-KMS that was refused. The object is then there. */
bool s3_fault_blames_kms(const char *code, const char *message);
/* Whether other credentials might succeed. */
bool s3_fault_blames_keys(const char *code);
/* Always false. */
bool s3_fail_no_bucket(const Address *address, bool has_answered, Error *err);
