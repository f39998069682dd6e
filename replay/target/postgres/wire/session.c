#include "replay/target/postgres/wire/session.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/wire/failure.h"

/* After a stop request, long enough for a commit or a rollback that is under way. */
#define STOP_GRACE_MS 400
#define LONGEST_POLL_MS 60000

/* What the role, the database or the environment could otherwise change. The last four make the
 * server drop a dead follower, and with it the lock. What an older server lacks is left out. */
static const char pin_settings[] =
    "SELECT pg_catalog.set_config(name, value, false) FROM (VALUES"
    " ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'),"
    " ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('xmloption', 'content'),"
    " ('array_nulls', 'on'), ('standard_conforming_strings', 'on'),"
    " ('transform_null_equals', 'off'), ('quote_all_identifiers', 'off'), ('row_security', 'off'),"
    " ('default_transaction_isolation', 'read committed'), ('client_min_messages', 'warning'),"
    " ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),"
    " ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),"
    " ('jit', 'off'), ('plan_cache_mode', 'force_generic_plan'),"
    " ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),"
    " ('tcp_keepalives_count', '3'), ('client_connection_check_interval',"
    "  CASE WHEN pg_catalog.version() ~* 'visual|mingw' THEN '0' ELSE '200' END)"
    ") wanted (name, value) WHERE pg_catalog.current_setting(name, true) IS NOT NULL";

static void drop_statement_names(Session *session)
{
    map_free(&session->statements);
    arena_free(&session->statement_names);
}

void session_close(Session *session)
{
    PQfinish(session->conn);
    session->conn = NULL;
    session->give_up_ms = 0;
    drop_statement_names(session);
}

bool session_in_transaction(const Session *session)
{
    return session->conn && PQtransactionStatus(session->conn) != PQTRANS_IDLE;
}

bool session_ready(Session *session, Error *err)
{
    session->sqlstate[0] = '\0';
    return session->conn ||
           (stop_check(err) && FAIL(err, ERROR_TRANSIENT, NULL, "not connected to PostgreSQL"));
}

bool session_lost(Session *session, Error *err)
{
    pg_failure_lost(PQerrorMessage(session->conn), err);
    session->sqlstate[0] = '\0';
    session_close(session);
    return false;
}

bool session_fail(Session *session, const PGresult *result, Error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    snprintf(session->sqlstate, sizeof session->sqlstate, "%s", sqlstate ? sqlstate : "");
    pg_failure_reported(result, err);
    return false;
}

bool session_failed_with(const Session *session, const char *prefix)
{
    return session->sqlstate[0] && text_starts_with(session->sqlstate, prefix);
}

/* Waits for the socket, or until deadline_ms unless that is 0. */
static bool await(Session *session, short events, int64_t deadline_ms, Error *err)
{
    for (;;) {
        bool stopping = stop_requested();
        int64_t now = clock_real_ms();

        if (!stopping)
            session->give_up_ms = 0;
        else if (!session->give_up_ms)
            session->give_up_ms = now + STOP_GRACE_MS;
        int64_t until_ms = stopping ? session->give_up_ms : deadline_ms;
        if (until_ms && now >= until_ms)
            break;
        struct pollfd fds[] = {{.fd = PQsocket(session->conn), .events = events},
                               {.fd = stop_fd(), .events = POLLIN}};
        if (fds[0].fd < 0)
            return session_lost(session, err);
        int64_t wait_ms = until_ms ? MIN(until_ms - now, LONGEST_POLL_MS) : LONGEST_POLL_MS;
        if (poll(fds, stopping ? 1 : 2, (int)wait_ms) < 0 && errno != EINTR)
            return session_lost(session, err);
        if (fds[0].revents)
            return true;
    }
    session->sqlstate[0] = '\0';
    session_close(session);
    return stop_check(err) &&
           FAIL(err, ERROR_TRANSIENT, "check the host, the port and any firewall between",
                "cannot connect to PostgreSQL: no answer in time");
}

bool session_flush(Session *session, Error *err)
{
    int unsent;

    /* The server stops reading while its own answers are not read. */
    while ((unsent = PQflush(session->conn)) == 1) {
        if (!await(session, POLLIN | POLLOUT, 0, err))
            return false;
        if (!PQconsumeInput(session->conn))
            return session_lost(session, err);
    }
    return unsent == 0 || session_lost(session, err);
}

bool session_result(Session *session, PGresult **out, Error *err)
{
    *out = NULL;
    while (PQisBusy(session->conn)) {
        if (!await(session, POLLIN, 0, err))
            return false;
        if (!PQconsumeInput(session->conn))
            return session_lost(session, err);
    }
    *out = PQgetResult(session->conn);
    return true;
}

static Answer copy_answer(PGresult *result, Arena *arena)
{
    Answer answer = {.count = PQntuples(result), .width = PQnfields(result)};
    const char **values = arena_alloc(arena, answer.count * answer.width, sizeof *values);

    for (size_t i = 0; i < answer.count * answer.width; i++)
        values[i] = arena_strdup(
            arena, PQgetvalue(result, (int)(i / answer.width), (int)(i % answer.width)));
    answer.values = values;
    return answer;
}

Names answer_copy_cells(const Answer *answer, Arena *arena)
{
    size_t count = answer->count * answer->width;
    const char **cells = arena_alloc(arena, count, sizeof *cells);

    for (size_t i = 0; i < count; i++)
        cells[i] = arena_strdup(arena, answer->values[i]);
    return (Names){cells, count};
}

bool session_collect(Session *session, Answer *out, Error *err)
{
    bool ok = true;
    Error later;
    PGresult *result;

    if (!session_flush(session, err))
        return false;
    /* A server's last words say more than the closed socket that follows them. */
    while (session_result(session, &result, ok ? err : &later)) {
        if (!result)
            return ok;
        ExecStatusType status = PQresultStatus(result);
        if (ok && status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            ok = session_fail(session, result, err);
        else if (ok && out)
            *out = copy_answer(result, &session->scratch);
        PQclear(result);
    }
    return false;
}

static bool answer_sent(Session *session, int sent, Answer *out, Error *err)
{
    return sent ? session_collect(session, out, err) : session_lost(session, err);
}

bool session_query(Session *session, const char *sql, Names args, Answer *out, Error *err)
{
    return session_ready(session, err) &&
           answer_sent(session,
                       PQsendQueryParams(session->conn, sql, (int)args.count, NULL, args.items,
                                         NULL, NULL, 0),
                       out, err);
}

bool session_script(Session *session, const char *sql, Error *err)
{
    return session_ready(session, err) &&
           answer_sent(session, PQsendQuery(session->conn, sql), NULL, err);
}

const char *session_statement(const Session *session, Slice sql)
{
    return map_get(&session->statements, sql);
}

const char *session_name_statement(Session *session, Slice sql)
{
    char *name = arena_printf(&session->statement_names, "s%" PRIu64, ++session->statements_named);

    map_put(&session->statements, sql, name);
    return name;
}

bool session_forget_statements(Session *session, Error *err)
{
    drop_statement_names(session);
    return session_script(session, "DEALLOCATE ALL", err);
}

bool session_query_often(Session *session, const char *sql, Names args, Answer *out, Error *err)
{
    if (!session_ready(session, err))
        return false;
    const char *name = session_statement(session, slice_of(sql));
    if (!name) {
        name = session_name_statement(session, slice_of(sql));
        if (!answer_sent(session, PQsendPrepare(session->conn, name, sql, 0, NULL), NULL, err)) {
            map_put(&session->statements, slice_of(sql), NULL);
            return false;
        }
    }
    return answer_sent(
        session,
        PQsendQueryPrepared(session->conn, name, (int)args.count, args.items, NULL, NULL, 0), out,
        err);
}

static void log_notice(void *context, const PGresult *notice)
{
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

    (void)context;
    log_debug("PostgreSQL: %s", message ? message : "");
}

static bool finish_connecting(Session *session, int64_t deadline_ms, Error *err)
{
    PostgresPollingStatusType status =
        PQstatus(session->conn) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;

    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED) {
            pg_failure_connecting(session->conn, session->was_open, err);
            return false;
        }
        if (!await(session, status == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline_ms, err))
            return false;
        status = PQconnectPoll(session->conn);
    }
    return PQsetnonblocking(session->conn, 1) == 0 || session_lost(session, err);
}

bool session_open(Session *session, const PgUrl *url, Error *err)
{
    session->conn = PQconnectStartParams(url->keywords, url->values, 0);
    if (!session->conn)
        return session_lost(session, err);
    PQsetNoticeReceiver(session->conn, log_notice, NULL);
    /* Only the verbose message gives the SQLSTATE of a refused connection. */
    PQsetErrorVerbosity(session->conn, PQERRORS_VERBOSE);
    if (!finish_connecting(session, clock_real_ms() + url->connect_timeout_ms, err) ||
        !session_script(session, pin_settings, err)) {
        session_close(session);
        return false;
    }
    PQsetErrorVerbosity(session->conn, PQERRORS_TERSE);
    session->was_open = true;
    return true;
}
