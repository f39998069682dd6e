/* store/directory.h: a store on a local or mounted file system. It gives no validator, since a
 * file can change and keep its size and mtime: callers compare bytes. */
#pragma once

#include "store/store.h"

Store *directory_open(const char *path, const StoreOptions *options, Error *err);
