#include "replay/target/postgres/wire/failure.h"

#include <sys/param.h>

#include "base/mem.h"
#include "base/text.h"

/* In bytes, to leave room for the context that callers add. */
enum { MESSAGE_LIMIT = 400, DETAIL_LIMIT = 300 };

static const char server_hint[] = "check that PostgreSQL is running and can be reached";

/* The first match wins. */
static const struct {
    const char *sqlstate;
    ErrorKind kind;
    const char *hint;
} causes[] = {
    {"08", ERROR_TRANSIENT, server_hint},
    {"22", ERROR_REFUSED,
     "the column cannot hold this value: widen it in the target, or use --exclude-table"},
    {"23", ERROR_DIVERGED, "find the difference with tailrace audit, or use --reseed --yes"},
    {"25006", ERROR_TRANSIENT, "the target is read-only: name a primary that has disk space"},
    {"25P0", ERROR_TRANSIENT, NULL},
    {"40", ERROR_TRANSIENT, "if this repeats, look for another writer on the target"},
    {"42501", ERROR_REFUSED, "connect as a role that owns the database and its tables"},
    {"53100", ERROR_TRANSIENT, "free some disk space on the target"},
    {"53200", ERROR_TRANSIENT,
     "give the server more memory; with many tables, raise max_locks_per_transaction"},
    {"53", ERROR_TRANSIENT, "the server is short of a resource: see its log"},
    {"55P03", ERROR_TRANSIENT, "another session holds a lock: see pg_stat_activity"},
    {"57", ERROR_TRANSIENT, server_hint},
    {"58", ERROR_TRANSIENT, "see the server's log"},
    {"XX", ERROR_FAILED, "see the server's log"},
    {"", ERROR_REFUSED, "tailrace check STORE TARGET lists what this target cannot hold"},
};

static int first_line(const char *text)
{
    return (int)strcspn(text, "\n");
}

void pg_failure_lost(const char *libpq_message, Error *err)
{
    error_set(err, ERROR_TRANSIENT, server_hint, "lost the connection to PostgreSQL: %.*s",
              first_line(libpq_message), libpq_message);
}

void pg_failure_reported(const PGresult *result, Error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    size_t i = 0;

    if (!sqlstate || !message) {
        pg_failure_lost(PQresultErrorMessage(result), err);
        return;
    }
    while (i + 1 < ARRAY_LEN(causes) && !text_starts_with(sqlstate, causes[i].sqlstate))
        i++;
    detail = detail ? detail : "";
    error_set(err, causes[i].kind, causes[i].hint, "%.*s%s%.*s", MESSAGE_LIMIT, message,
              *detail ? ": " : "", MIN(first_line(detail), DETAIL_LIMIT), detail);
}

/* Finds the "28P01: " in "...FATAL:  28P01: password authentication failed". */
static const char *find_sqlstate(const char *message)
{
    for (const char *at = message; (at = strstr(at, ":  ")); at++)
        if (strspn(at + 3, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 5 &&
            text_starts_with(at + 8, ": "))
            return at + 3;
    return NULL;
}

void pg_failure_connecting(const PGconn *conn, bool worked_before, Error *err)
{
    const char *message = PQerrorMessage(conn);
    const char *sqlstate = find_sqlstate(message);
    const char *mistake = NULL;

    if (sqlstate)
        message = sqlstate + strlen("28P01: ");
    if (sqlstate && text_starts_with(sqlstate, "3D"))
        mistake = "create the database, or correct its name in the URL";
    else if (sqlstate ? text_starts_with(sqlstate, "28") : PQconnectionNeedsPassword(conn))
        mistake = "check the user and password in the URL, and the server's pg_hba.conf";
    else if (sqlstate ? text_starts_with(sqlstate, "42") || text_starts_with(sqlstate, "22")
                      : text_starts_with(message, "invalid "))
        mistake = "check the URL's parameters, and that the role may connect to the database";
    error_set(err, mistake && !worked_before ? ERROR_USAGE : ERROR_TRANSIENT,
              mistake ? mistake : server_hint, "cannot connect to PostgreSQL: %.*s",
              first_line(message), message);
}

bool pg_failure_is_refusal(const PGconn *conn)
{
    return conn && find_sqlstate(PQerrorMessage(conn));
}
