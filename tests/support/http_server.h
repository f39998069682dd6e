/* tests/support/http_server.h: serves a directory on loopback, as plain HTTP and as "bucket" in
 * S3, GCS and Azure. It counts requests, and injects faults and latency. It checks no signature.
 * It runs on threads of the test's process, and every function is safe while it serves. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef struct HttpServer HttpServer;

typedef struct {
    char *method;
    char *key;   /* decoded, from the directory; the whole path if it is outside the bucket */
    char *query; /* as sent */
    char *head;  /* the request line and the headers, as sent */
    char *body;
    bool conditional;
    bool listing;
    int status; /* of the answer; 0 inside the hook */
    size_t body_bytes;
    int64_t at_ms; /* by the system's monotonic clock */
} ServerRequest;

/* How to depart from the right answer. A zeroed ServerFault changes nothing. */
typedef struct {
    int status;
    const char *code;    /* the body is an S3 error with this code */
    const char *body;    /* or is this */
    const char *headers; /* added; each line ends in CRLF */
    int64_t delay_ms;
    enum {
        SEND_ALL,
        SEND_NOTHING,      /* hangs up */
        SEND_HALF,         /* announces the whole body, and hangs up in its middle */
        SEND_HEADERS_ONLY, /* then stays silent until the client leaves */
        SEND_TRICKLE,      /* a byte every 20 ms */
        SEND_UNSIZED,      /* with no Content-Length */
    } send;
} ServerFault;

/* Runs for each request, one at a time. What it points fault at must last. It may not assert. */
typedef void ServerHook(void *context, const ServerRequest *request, ServerFault *fault);

typedef enum {
    VALIDATE_ETAG, /* strong, from the content; the default */
    VALIDATE_WEAK_ETAG,
    VALIDATE_MTIME_ETAG, /* nginx's */
    VALIDATE_DATE,       /* only Last-Modified */
    VALIDATE_NEVER,      /* gives an ETag, but always answers 200, whatever the range */
} ServerValidation;

HttpServer *http_server_start(const char *directory);
void http_server_stop(HttpServer *server); /* accepts NULL */

/* These last until exit. */
const char *http_server_endpoint(const HttpServer *server); /* http://127.0.0.1:PORT */
const char *http_server_http_url(const HttpServer *server);
const char *http_server_s3_url(const HttpServer *server); /* with its endpoint; needs no keys */

/* Strikes the next count requests (-1: all, until healed) whose key contains part. */
void http_server_inject(HttpServer *server, const char *part, int count, ServerFault fault);
void http_server_heal(HttpServer *server);
void http_server_set_hook(HttpServer *server, ServerHook *hook, void *context);
void http_server_set_latency(HttpServer *server, int64_t latency_ms);
void http_server_set_validation(HttpServer *server, ServerValidation validation);

typedef struct {
    size_t requests;
    size_t gets; /* of objects */
    size_t conditional;
    size_t listings;
    size_t bodies;    /* GETs of objects that were answered 200 */
    size_t unchanged; /* 304 */
    size_t missing;   /* 404 */
    size_t body_bytes;
    size_t connections;
    size_t most_at_once;
} ServerCounts;

/* Since the last reset. A request is counted before it is answered. */
ServerCounts http_server_counts(HttpServer *server);
/* The first 20,000 of them, oldest first; NULL past the last. Valid until the next reset. */
const ServerRequest *http_server_request(HttpServer *server, size_t index);
void http_server_reset(HttpServer *server);

/* Whether the request has the header; its value is appended to out, unless that is NULL. */
bool server_request_header(const ServerRequest *request, const char *name, Buffer *out);
