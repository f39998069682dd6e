/* replay/target/postgres/wire/connect.h: opens a session with the settings that replay relies on,
 * and leaves none of them on a server connection that a pooler lends to others. */
#pragma once

#include "replay/target/postgres/wire/session.h"

/* Connects to the first of session->url's hosts that answers. Ends the server process of an earlier
 * connection that went silent, since it may still hold our locks. */
bool session_open(Session *session, Error *err);
/* For work that needs one server connection throughout. ERROR_REFUSED behind a pooler in
 * transaction or statement mode. Outside a transaction. */
bool session_claim_server(Session *session, Error *err);
/* Starts a transaction with the statement begin. Behind a pooler that may lend the server
 * connection to others, this is where the settings are made, for that transaction alone. */
bool session_begin(Session *session, const char *begin, Error *err);
/* Asks over a second connection, for at most wait_ms, whether the server is still working on what
 * session sent. */
bool session_server_is_working(const Session *session, int64_t wait_ms);
