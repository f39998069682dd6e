/* replay/target/postgres/wire/failure.h: libpq's and the server's complaints as errors. */
#pragma once

#include <libpq-fe.h>

#include "base/error.h"

/* The kind and the hint follow the SQLSTATE. */
void pg_failure_reported(const PGresult *result, Error *err);
void pg_failure_lost(const char *libpq_message, Error *err);
/* A wrong password or database is the user's mistake, unless the same URL worked before. */
void pg_failure_connecting(const PGconn *conn, bool worked_before, Error *err);
/* Whether it was the server itself that turned a connection down. conn may be NULL. */
bool pg_failure_is_refusal(const PGconn *conn);
