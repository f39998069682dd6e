/* store/s3/libs3_library.h: libs3, loaded when it is first chosen. Linking it would put a second
 * libcurl, libxml2 and ICU in every process, and make the program need a GPL-3 library. */
#pragma once

/* libs3.h declares a function without a prototype. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <libs3.h>
#pragma GCC diagnostic pop

#include "base/error.h"

#define LIBS3_FUNCTIONS(X)                                                                      \
    X(initialize)                                                                               \
    X(get_status_name) X(create_request_context) X(destroy_request_context)                     \
        X(runonce_request_context) X(get_request_context_fdsets) X(get_request_context_timeout) \
            X(get_object) X(head_object) X(list_bucket)

typedef struct {
#define DECLARE(name) __typeof__(S3_##name) *(name);
    LIBS3_FUNCTIONS(DECLARE)
#undef DECLARE
} Libs3Library;

/* Stays loaded until exit. */
const Libs3Library *libs3_library(Error *err);
