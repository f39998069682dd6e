/* store/http/http_store.h: a chain on a static web server or CDN. It cannot list. A user and
 * password in the URL are sent as basic authentication, and its query goes with every request. */
#pragma once

#include "store/store.h"

Store *http_store_open(const char *location, const StoreOptions *options, Error *err);
