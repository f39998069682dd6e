/* base/jsonout.h: values for the JSON that we print. Each returns a new reference, never NULL. */
#pragma once

#include <stdint.h>

#include <jansson.h>

#include "base/buffer.h"

/* A byte that is not UTF-8 becomes U+FFFD. */
json_t *jsonout_slice(Slice text);
/* null if text is NULL or empty. */
json_t *jsonout_text(const char *text);
/* null if negative. */
json_t *jsonout_count(int64_t count);
json_t *jsonout_seconds(int64_t ms);
/* RFC 3339 in UTC; null if 0. */
json_t *jsonout_time(int64_t unix_ns);

/* Appends value on one line, or indented, and releases it. */
void jsonout_write(json_t *value, bool indented, Buffer *out);
