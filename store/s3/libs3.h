/* store/s3/libs3.h: a bucket, read with libs3 for servers that take only SigV2. It gives no
 * validator, because libs3 reports a 304 just as it does a 429 or a 502: callers compare bytes. */
#pragma once

#include "store/store.h"

Store *libs3_open(const char *location, const StoreOptions *options, Error *err);
