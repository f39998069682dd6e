#include "store/s3/libs3_library.h"

#include <dlfcn.h>
#include <pthread.h>

static Libs3Library library;
static Error failure;

static bool find(void *handle, const char *name, void **out)
{
    *out = dlsym(handle, name);
    return *out || FAIL(&failure, ERROR_USAGE, "install libs3 2.0", "libs3 has no %s", name);
}

static void load(void)
{
    /* Later versions have other signatures, and another soname. */
    void *handle = dlopen("libs3.so.2", RTLD_NOW | RTLD_LOCAL);
    bool ok = handle || FAIL(&failure, ERROR_USAGE, "install libs3-2, or leave out --s3-client",
                             "cannot load libs3: %s", dlerror());

#define FIND(name) find(handle, "S3_" #name, (void **)&library.name)
    ok = ok && FIND(initialize) && FIND(get_status_name) && FIND(create_request_context) &&
         FIND(destroy_request_context) && FIND(runonce_request_context) &&
         FIND(get_request_context_fdsets) && FIND(get_request_context_timeout) &&
         FIND(get_object) && FIND(head_object) && FIND(list_bucket);
#undef FIND
    S3Status status = ok ? library.initialize("tailrace", S3_INIT_ALL, NULL) : S3StatusOK;
    if (status != S3StatusOK)
        error_set(&failure, ERROR_FAILED, "leave out --s3-client", "libs3 did not start: %s",
                  library.get_status_name(status));
}

const Libs3Library *libs3_library(Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    if (failure.kind == ERROR_NONE)
        return &library;
    *err = failure;
    return NULL;
}
