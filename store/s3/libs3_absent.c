/* Built in place of libs3.c where the library's header is not installed. */
#include "store/s3/libs3.h"

Store *libs3_open(const char *location, const StoreOptions *options, Error *err)
{
    (void)location, (void)options;
    error_set(err, ERROR_USAGE, "leave out --s3-client, or install libs3-dev and build again",
              "this build has no libs3 client");
    return NULL;
}
