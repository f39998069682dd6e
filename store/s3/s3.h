/* store/s3/s3.h: a bucket, read with libcurl and signed with SigV4. */
#pragma once

#include "store/store.h"

Store *s3_open(const char *location, const StoreOptions *options, Error *err);
