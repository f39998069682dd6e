/* store/http/client.h: blocking HTTP requests over kept-alive connections, safe from several
 * threads. Each has a time-out and a size cap, and ends soon after stop_request(). */
#pragma once

#include "store/http/reply.h"

typedef struct HttpClient HttpClient;
typedef struct HttpCall HttpCall;

struct HttpCall {
    const char *method; /* NULL for GET */
    const char *url;
    const char *headers; /* "Name: value" lines, each ending in LF; may be NULL */
    Slice body;          /* for POST and PUT */
    const Request
        *limit; /* its limit and gate apply to the body of a 200 or 206; NULL allows 16 MiB */
    int64_t timeout_ms;         /* 0 for the client's */
    int64_t connect_timeout_ms; /* a shorter one for connecting alone; 0 for none */
    bool follow_redirects;
    bool decode; /* undoes a Content-Encoding */
    bool direct; /* uses no proxy */
    /* Appends to headers, which hold call's, those that depend on all the rest. May be NULL. */
    void (*sign)(const HttpCall *call, Buffer *headers);
    const void *signer; /* for sign */
};

/* timeout_ms is the longest silence, or 0 for the default. ca_bundle (may be NULL) names a file
 * that replaces the system's authorities. Fails only if that file cannot be read. */
HttpClient *http_client_new(int64_t timeout_ms, const char *ca_bundle, Error *err);
void http_client_free(HttpClient *client); /* accepts NULL */

/* Succeeds if a whole answer came, whatever its status. Free out either way: after a failure it
 * holds the status and headers that did arrive. */
bool http_send(HttpClient *client, const HttpCall *call, HttpReply *out, Error *err);
