/* tests/support/http_answer.h: what a sound server says to a request, for http_server.c. */
#pragma once

#include "tests/support/http_server.h"

typedef struct {
    int status;
    Buffer headers;
    Buffer body;
} ServerAnswer;

/* Takes head, and fills in the rest but for the body. */
void server_request_parse(char *head, ServerRequest *out);
void server_request_free(ServerRequest *request);

void server_answer(const char *directory, ServerValidation validation, const ServerRequest *request,
                   const ServerFault *fault, ServerAnswer *out);
