/* store/url.h: the parts of a URL, and percent-encoding as RFC 3986 and AWS's signatures want
 * it. */
#pragma once

#include "base/buffer.h"

/* Leaves only letters, digits and -._~ as they are. */
void url_encode(const char *text, Buffer *out);
/* The same, but keeps slashes. */
void url_encode_path(const char *text, Buffer *out);
/* A % that starts no escape stands for itself, and so does %00. */
void url_decode(Slice text, Buffer *out);
/* Finds name in "a=1&b=2" and appends its decoded value, in which + is a space. */
bool url_query_value(const char *query, const char *name, Buffer *out);
/* What follows "://", or all of url if it has no scheme. */
const char *url_after_scheme(const char *url);
bool url_is_https(const char *url);
/* The URL without its user, password and query, for messages. The caller frees it. */
char *url_without_secrets(const char *url);
/* Not empty, and all letters, digits and -._ so that it is safe in a host name or a path. */
bool url_is_word(const char *text);
