/* store/google/gcs.h: a bucket in Google Cloud Storage. Objects are read through its XML API, as
 * sluice does, and listed through its JSON API. */
#pragma once

#include "store/store.h"

Store *gcs_open(const char *location, const StoreOptions *options, Error *err);
