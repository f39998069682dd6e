/* store/s3/libs3_library.h: libs3, loaded when it is first chosen. Linking it would put a second
 * libcurl, libxml2 and ICU in every process, and make the program need a GPL-3 library. */
#pragma once

/* libs3.h declares a function without a prototype. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <libs3.h>
#pragma GCC diagnostic pop

#include "base/error.h"

typedef struct {
    __typeof__(S3_initialize) *initialize;
    __typeof__(S3_get_status_name) *get_status_name;
    __typeof__(S3_create_request_context) *create_request_context;
    __typeof__(S3_destroy_request_context) *destroy_request_context;
    __typeof__(S3_runonce_request_context) *runonce_request_context;
    __typeof__(S3_get_request_context_fdsets) *get_request_context_fdsets;
    __typeof__(S3_get_request_context_timeout) *get_request_context_timeout;
    __typeof__(S3_get_object) *get_object;
    __typeof__(S3_head_object) *head_object;
    __typeof__(S3_list_bucket) *list_bucket;
} Libs3Library;

/* Stays loaded until exit. */
const Libs3Library *libs3_library(Error *err);
