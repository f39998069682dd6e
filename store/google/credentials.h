/* store/google/credentials.h: Google's application default credentials. It tries the file that
 * GOOGLE_APPLICATION_CREDENTIALS names, gcloud's own file and the metadata server, in that order.
 */
#pragma once

#include "store/auth/bearer.h"

#define HINT_GOOGLE_LOGIN                                                                     \
    "set GOOGLE_APPLICATION_CREDENTIALS, run gcloud auth application-default login, or give " \
    "--token-command"

/* command may be NULL. Borrows clock. */
TokenRequest google_token_request(const char *command, Clock *clock);
/* Adds the message of one of Google's faults, in JSON or XML, to err. */
void google_quote(const HttpReply *reply, Error *err);
