/* store/auth/bearer.h: sends requests with an OAuth bearer token, as Google and Azure want them.
 * Safe from several threads. */
#pragma once

#include "store/auth/cache.h"
#include "store/http/client.h"

typedef struct TokenRequest TokenRequest;

/* Where tokens come from, and what they are for. */
struct TokenRequest {
    const char *cloud;    /* "Google" or "Azure", for messages */
    const char *resource; /* the URL that names what the token must open */
    const char *command;  /* prints a token, and outranks search; may be NULL */
    /* Leaves the secret empty if there are no credentials. NULL sends no token at all. */
    bool (*search)(const TokenRequest *request, Credential *out, Error *err);
    Clock *clock;
    HttpClient *client; /* bearer_new sets it */
};

typedef struct Bearer Bearer;

/* Copies request, but borrows its cloud and clock. timeout_ms is as for http_client_new. */
Bearer *bearer_new(TokenRequest request, int64_t timeout_ms);
void bearer_free(Bearer *bearer); /* accepts NULL */

/* One attempt, but a token that is refused is replaced at once if there is a newer one. It is sent
 * as http_object_send does if there is a request, as http_counted_send if only a store, and else as
 * http_send. Free out either way. */
bool bearer_send(Bearer *bearer, Store *store, const Request *request, HttpCall call,
                 HttpReply *out, Error *err);
/* Sets found to whether there is a token to send, looking for one if need be. */
bool bearer_find(Bearer *bearer, bool *found, Error *err);

/* For the searches. */

/* Posts a form to a token endpoint, and takes its answer. No message repeats secret. */
bool token_from_form(const TokenRequest *request, const char *url, Slice form, const char *secret,
                     const char *hint, Credential *out, Error *err);
/* Asks a machine's own metadata service. Where none answers, or it has no identity to give, this
 * succeeds and leaves out empty, unless one is expected. */
bool token_from_metadata(const TokenRequest *request, const char *url, const char *headers,
                         bool expected, Credential *out, Error *err);
