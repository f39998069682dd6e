/* store/url.h: percent-encoding, as RFC 3986 and AWS's signatures want it. */
#pragma once

#include "base/buffer.h"

/* Leaves only letters, digits and -._~ as they are. */
void url_encode(const char *text, Buffer *out);
/* The same, but keeps slashes. */
void url_encode_path(const char *text, Buffer *out);
/* A % that starts no escape stands for itself, and so does %00. */
void url_decode(Slice text, Buffer *out);
/* The same for a query's value, where + is a space. */
void url_decode_form(Slice text, Buffer *out);
/* Finds name in "a=1&b=2" and appends its decoded value. */
bool url_query_value(const char *query, const char *name, Buffer *out);
/* The URL without its user, password and query, for messages. The caller frees it. */
char *url_without_secrets(const char *url);
/* Not empty, and all letters, digits and -._ so that it is safe in a host name or a path. */
bool url_is_word(const char *text);
