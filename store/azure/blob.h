/* store/azure/blob.h: a container in Azure Blob Storage. */
#pragma once

#include "store/store.h"

Store *azure_blob_open(const char *location, const StoreOptions *options, Error *err);
