/* store/url.h: the parts of a URL, and percent-encoding as RFC 3986 and AWS's signatures want
 * it. libcurl does the work. */
#pragma once

#include "base/arena.h"

/* A part that the URL leaves out is empty. */
typedef struct {
    const char *scheme; /* in lower case */
    const char *host;   /* an IPv6 address has no brackets */
    int port;           /* -1 if there is none */
    const char *path;   /* still encoded, from its first slash on */
    const char *query;  /* still encoded, without the question mark */
} Url;

/* Takes a URL of any scheme as people type it: a space or a # is part of the path or the query.
 * The parts are kept in arena. False if it is malformed, or has no host. */
bool url_parse(const char *text, Arena *arena, Url *out);
/* The host of an http(s) URL, which the caller frees; NULL if it is no such URL. */
char *url_http_host(const char *url);

/* Leaves only letters, digits and -._~ as they are. */
void url_encode(const char *text, Buffer *out);
/* The same, but keeps slashes. */
void url_encode_path(const char *text, Buffer *out);
/* Appends "name=value" to a query or a form, with an & before it unless it is the first. A NULL
 * value adds nothing. */
void url_add_parameter(Buffer *query, const char *name, const char *value);
/* A % that starts no escape stands for itself, and so does %00. */
void url_decode(Slice text, Buffer *out);
/* Finds name in "a=1&b=2" and appends its decoded value, in which + is a space. */
bool url_query_value(const char *query, const char *name, Buffer *out);
/* What follows "://", or all of url if it has no scheme. */
const char *url_after_scheme(const char *url);
bool url_is_https(const char *url);
/* The URL without its user, password and query, for messages. It takes malformed URLs too, since
 * messages are about those. The caller frees it. */
char *url_without_secrets(const char *url);
/* Not empty, and all letters, digits and -._ so that it is safe in a host name or a path. */
bool url_is_word(const char *text);
