/* replay/target/postgres/wire/session.h: one connection, which never blocks past a stop request.
 * A failure of the connection itself closes it, and so does silence. connect.h opens it. */
#pragma once

#include <libpq-fe.h>

#include "base/map.h"
#include "chain/schema.h"
#include "replay/target/postgres/wire/url.h"

#define SQLSTATE_BROKEN_CONSTRAINT "23" /* the whole class */
#define SQLSTATE_UNIQUE_VIOLATION "23505"
#define SQLSTATE_EXCLUSION_VIOLATION "23P01"
#define SQLSTATE_UNDEFINED_OBJECT "42704"
#define SQLSTATE_DUPLICATE_OBJECT "42710"
#define SQLSTATE_DATATYPE_MISMATCH "42804"
#define SQLSTATE_WRONG_OBJECT_TYPE "42809"
#define SQLSTATE_INVALID_TABLE_DEFINITION "42P16"
#define SQLSTATE_UNDEFINED_FUNCTION "42883"
#define SQLSTATE_UNDEFINED_TABLE "42P01"
#define SQLSTATE_DUPLICATE_TABLE "42P07"
#define SQLSTATE_DEADLOCK "40P01"
#define SQLSTATE_LOCK_NOT_AVAILABLE "55P03"
#define SQLSTATE_UNDEFINED_FILE "58P01"

/* What lies between us and the server. A session opens as DIRECT or POOLED, and
 * session_claim_server takes it from POOLED to POOLED_SESSION. */
typedef enum {
    ROUTE_DIRECT,
    /* A pooler, which may lend the server connection to others between our transactions. So nothing
     * may outlast a transaction: no setting, lock or prepared statement. */
    ROUTE_POOLED,
    ROUTE_POOLED_SESSION, /* a pooler that keeps one server connection for us */
} Route;

/* As pg_stat_activity has it; the start tells it from a later one with the same id. */
typedef struct {
    char pid[12], started[24];
} ServerProcess;

/* A zeroed Session is closed. Set url and timeout_ms before opening it. */
typedef struct {
    const PgUrl *url;
    int64_t timeout_ms;
    bool trusts_pooler; /* another session has found it to be in session mode */
    bool is_aside;      /* it only asks about another session, and nobody asks about it */

    PGconn *conn;
    Route route;
    bool is_replica; /* session_replication_role is replica, so triggers and foreign keys sleep */
    ServerProcess process;
    ServerProcess abandoned; /* that of a connection which we gave up, if any */
    Arena scratch;           /* holds answers and SQL text until the owner frees it */
    Map statements;          /* SQL text to the name that it is prepared under */
    Arena statement_names;
    uint64_t statements_named;
    int64_t give_up_ms; /* once a stop is requested */
    bool was_open;
    char sqlstate[6]; /* of the last failure; empty if the server reported none */
} Session;

/* NULL reads as the empty string. */
typedef struct {
    const char *const *values;
    size_t count, width;
} Answer;

#define PG_ARGS(...)                             \
    ((Names){(const char *const[]){__VA_ARGS__}, \
             sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)})
#define PG_NO_ARGS ((Names){0})

static inline const char *answer_at(const Answer *answer, size_t row, size_t column)
{
    return row < answer->count ? answer->values[row * answer->width + column] : "";
}

static inline bool answer_is_true(const Answer *answer, size_t row, size_t column)
{
    return answer_at(answer, row, column)[0] == 't';
}

/* One row after another. */
Names answer_copy_cells(const Answer *answer, Arena *arena);

/* Keeps scratch. */
void session_close(Session *session);
bool session_in_transaction(const Session *session);

/* Runs one statement; the server refuses more, so sql may hold a chain's expressions. out may be
 * NULL. */
bool session_query(Session *session, const char *sql, Names args, Answer *out, Error *err);
/* The same, planned once for the connection. */
bool session_query_often(Session *session, const char *sql, Names args, Answer *out, Error *err);
/* Has the server parse one statement, and runs nothing. */
bool session_parse(Session *session, const char *sql, Error *err);
/* Runs several statements of our own in one round trip. */
bool session_script(Session *session, const char *sql, Error *err);
/* Whether the last failure's SQLSTATE starts with prefix. */
bool session_failed_with(const Session *session, const char *prefix);

/* For code that calls libpq itself. */

/* Fails if the connection is closed. */
bool session_ready(Session *session, Error *err);
/* Reports that a libpq call failed, and closes the connection. Always false. */
bool session_lost(Session *session, Error *err);
/* Whether the socket got ready before the deadline, or soon enough after a stop request. */
bool session_poll(Session *session, short events, int64_t deadline_ms);
/* Waits until all that is queued has been sent. */
bool session_flush(Session *session, Error *err);
/* Waits for PQgetResult's next answer, which may be NULL. */
bool session_result(Session *session, PGresult **out, Error *err);
/* Waits for the next line of a COPY TO. out is NULL after the last, and else is for PQfreemem. */
bool session_copy_line(Session *session, char **out, size_t *size, Error *err);
/* Takes every result of what was sent, and fails with the first error. out may be NULL. */
bool session_collect(Session *session, Answer *out, Error *err);
/* Fills err and sqlstate from a failed result. Always false. */
bool session_fail(Session *session, const PGresult *result, Error *err);
/* The name that sql is prepared under, or NULL. */
const char *session_statement(const Session *session, Slice sql);
/* Gives sql a name; the caller prepares it, or else calls session_forget_statements. */
const char *session_name_statement(Session *session, Slice sql);
bool session_forget_statements(Session *session, Error *err);
