/* store/s3/fault.h: what S3's error codes mean, and what to check if one lasts. */
#pragma once

#include "store/store.h"

/* NULL if the code calls for no advice of its own. */
const char *s3_fault_hint(const char *code);
/* Whether other credentials might succeed. */
bool s3_fault_blames_keys(const char *code);
/* A bucket that never answered was mistyped; one that did may come back. Always false. */
bool s3_fail_no_bucket(const char *bucket, bool has_answered, Error *err);
