/* store/http/object.h: reading an object over HTTP, as every driver but the directory does. */
#pragma once

#include "store/http/client.h"

/* Sends one of store's requests: checks the hold, counts it, and obeys a Retry-After. */
bool http_counted_send(Store *store, HttpClient *client, const HttpCall *call, HttpReply *out,
                       Error *err);
/* The same for the object at call.url. It adds the method, the limit and any condition to call.
 * A body that is cut short is left in request->partial, and the next attempt asks for the rest. */
bool http_object_send(Store *store, HttpClient *client, HttpCall call, const Request *request,
                      HttpReply *out, Error *err);
/* Fills out, taking the body, if reply says found, unchanged or missing. Otherwise false. */
bool http_object_take(Store *store, const Request *request, HttpReply *reply, Object *out);
/* "HTTP 503", with code (may be empty) and any Retry-After. hint may be NULL. Always false. */
bool http_fail(const HttpReply *reply, const char *code, const char *hint, Error *err);
/* Adds the start of the server's own words about a fault to err. message may be NULL or empty. */
void http_quote(const char *message, Error *err);
