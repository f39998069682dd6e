#include "replay/target/postgres/wire/session.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/wire/connect.h"
#include "replay/target/postgres/wire/failure.h"

/* After a stop request, long enough for a commit or a rollback that is under way. */
#define STOP_GRACE_MS 400
#define LONGEST_POLL_MS 60000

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

/* The server may not know that the connection is gone. Behind a pooler, its process may be serving
 * someone else by the time we are back. */
static void abandon(Session *session)
{
    if (session->route == ROUTE_DIRECT && *session->process.started)
        session->abandoned = session->process;
    session->sqlstate[0] = '\0';
    session_close(session);
}

bool session_lost(Session *session, Error *err)
{
    pg_failure_lost(PQerrorMessage(session->conn), err);
    abandon(session);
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

bool session_poll(Session *session, short events, int64_t deadline_ms)
{
    for (;;) {
        bool stopping = stop_requested();
        int64_t now = clock_real_ms();

        if (!stopping)
            session->give_up_ms = 0;
        else if (!session->give_up_ms)
            session->give_up_ms = now + STOP_GRACE_MS;
        int64_t wait_ms = MAX((stopping ? session->give_up_ms : deadline_ms) - now, 0);
        struct pollfd fds[] = {{.fd = PQsocket(session->conn), .events = events},
                               {.fd = stop_fd(), .events = POLLIN}};
        /* A broken socket counts as ready, so that libpq gets to say what is wrong with it. */
        if (fds[0].fd < 0 ||
            (poll(fds, stopping ? 1 : 2, (int)MIN(wait_ms, LONGEST_POLL_MS)) < 0 && errno != EINTR))
            return true;
        if (fds[0].revents)
            return !stopping || wait_ms > 0;
        if (wait_ms == 0)
            return false;
    }
}

/* Waits for the socket. A long statement is as silent as a dead connection, so after a third of the
 * time-out a second connection asks the server which it is; that takes up to two more thirds. */
static bool await(Session *session, short events, Error *err)
{
    int64_t timeout_ms = session->timeout_ms, deadline_ms;

    do {
        deadline_ms = clock_real_ms() + timeout_ms;
        if (session_poll(session, events, deadline_ms - 2 * timeout_ms / 3))
            return true;
    } while (!session->is_aside && !stop_requested() &&
             session_server_is_working(session, timeout_ms / 3));
    if (session_poll(session, events, deadline_ms))
        return true;
    abandon(session);
    return stop_check(err) &&
           FAIL(err, ERROR_TRANSIENT, "check the server and the network, or raise --target-timeout",
                "the connection to PostgreSQL went silent: no sign of life for %.3gs",
                (double)timeout_ms / 1000);
}

bool session_flush(Session *session, Error *err)
{
    int unsent;

    /* The server stops reading while its own answers are not read. */
    while ((unsent = PQflush(session->conn)) == 1) {
        if (!await(session, POLLIN | POLLOUT, err))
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
        if (!await(session, POLLIN, err))
            return false;
        if (!PQconsumeInput(session->conn))
            return session_lost(session, err);
    }
    *out = PQgetResult(session->conn);
    return true;
}

bool session_copy_line(Session *session, char **out, size_t *size, Error *err)
{
    int got;

    while ((got = PQgetCopyData(session->conn, out, true)) == 0) {
        if (!await(session, POLLIN, err))
            return false;
        if (!PQconsumeInput(session->conn))
            return session_lost(session, err);
    }
    *size = got > 0 ? (size_t)got : 0;
    return got >= -1 || session_lost(session, err);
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

bool session_parse(Session *session, const char *sql, Error *err)
{
    return session_ready(session, err) &&
           answer_sent(session, PQsendPrepare(session->conn, "", sql, 0, NULL), NULL, err);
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
    if (session->route == ROUTE_POOLED)
        return session_query(session, sql, args, out, err);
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
