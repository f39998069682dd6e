#include "replay/target/postgres/wire/connect.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/wire/failure.h"

enum { POOLER_TRIALS = 5, POOLER_TRIAL_WAIT_MS = 2000 };

/* What the role, the database or the environment could otherwise change. The last four make the
 * server drop a dead follower, and with it the lock. What an older server lacks is left out.
 *
 * Trying is the only test for the replica role that holds on managed services, which grant it in
 * ways of their own. Both %s say whether the settings end with the transaction. */
#define PIN_SETTINGS                                                                             \
    "SELECT pg_catalog.set_config(name, value, %s) FROM (VALUES ('client_encoding', 'UTF8'),"    \
    " ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'),"            \
    " ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('xmloption', 'content'),"           \
    " ('array_nulls', 'on'), ('standard_conforming_strings', 'on'),"                             \
    " ('transform_null_equals', 'off'), ('quote_all_identifiers', 'off'),"                       \
    " ('row_security', 'off'), ('default_transaction_isolation', 'read committed'),"             \
    " ('client_min_messages', 'warning'), ('statement_timeout', '0'), ('lock_timeout', '0'),"    \
    " ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),"               \
    " ('idle_session_timeout', '0'), ('jit', 'off'), ('plan_cache_mode', 'force_generic_plan')," \
    " ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),"                         \
    " ('tcp_keepalives_count', '3'), ('client_connection_check_interval',"                       \
    "  CASE WHEN pg_catalog.version() ~* 'visual|mingw' THEN '0' ELSE '200' END)"                \
    ") wanted (name, value) WHERE pg_catalog.current_setting(name, true) IS NOT NULL;"           \
    "DO $$BEGIN PERFORM pg_catalog.set_config('session_replication_role', 'replica', %s);"       \
    " EXCEPTION WHEN insufficient_privilege THEN NULL; END$$"

/* The settings that the text of a value depends on, as they must read back. */
static const char *const value_settings[][2] = {
    {"client_encoding", "UTF8"},      {"TimeZone", "UTC"},
    {"DateStyle", "ISO, YMD"},        {"IntervalStyle", "postgres"},
    {"extra_float_digits", "3"},      {"bytea_output", "hex"},
    {"xmloption", "content"},         {"array_nulls", "on"},
    {"transform_null_equals", "off"}, {"standard_conforming_strings", "on"},
};

static const char *const host_keywords[] = {"host", "hostaddr", "port"};

/* libpq's lists of hosts, addresses and ports, in the order of host_keywords. NULL leaves one as
 * the URL has it. */
typedef struct {
    const char *lists[ARRAY_LEN(host_keywords)];
} Hosts;

static void log_notice(void *context, const PGresult *notice)
{
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

    (void)context;
    log_debug("PostgreSQL: %s", message ? message : "");
}

static PGconn *start_connecting(const PgUrl *url, Hosts hosts, Arena *arena)
{
    size_t count = 0;

    while (url->keywords[count])
        count++;
    const char **keywords = arena_alloc(arena, count + ARRAY_LEN(hosts.lists) + 1, sizeof(char *));
    const char **values = arena_alloc(arena, count + ARRAY_LEN(hosts.lists) + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        keywords[i] = url->keywords[i];
        values[i] = url->values[i];
    }
    /* libpq takes the last value of a keyword that is not NULL. */
    for (size_t i = 0; i < ARRAY_LEN(hosts.lists); i++) {
        keywords[count + i] = host_keywords[i];
        values[count + i] = hosts.lists[i];
    }
    return PQconnectStartParams(keywords, values, 0);
}

/* As libpq has them, so with what the environment and a service file gave. */
static Hosts hosts_of(PGconn *conn, Arena *arena)
{
    PQconninfoOption *options = PQconninfo(conn);
    Hosts hosts = {{"", "", ""}};

    for (const PQconninfoOption *o = options; o && o->keyword; o++)
        for (size_t i = 0; i < ARRAY_LEN(host_keywords); i++)
            if (o->val && text_equal(o->keyword, host_keywords[i]))
                hosts.lists[i] = arena_strdup(arena, o->val);
    PQconninfoFree(options);
    return hosts;
}

/* Takes the host that conn is at out of its lists. False if no other is left. A list of one entry
 * stands for every host. */
static bool hosts_without_current(PGconn *conn, Arena *arena, Hosts *out)
{
    Hosts all = hosts_of(conn, arena);
    Slice rest[ARRAY_LEN(all.lists)], entry[ARRAY_LEN(all.lists)];
    Buffer kept[ARRAY_LEN(all.lists)] = {0};
    size_t kept_count = 0;
    bool dropped = false;

    for (size_t i = 0; i < ARRAY_LEN(rest); i++)
        rest[i] = slice_of(all.lists[i]);
    while (rest[0].size > 0 || rest[1].size > 0) {
        for (size_t i = 0; i < ARRAY_LEN(rest); i++)
            entry[i] = scan_until(&rest[i], ',');
        if (!dropped && slice_is(entry[0].size ? entry[0] : entry[1], PQhost(conn)) &&
            (entry[2].size == 0 || slice_is(entry[2], PQport(conn)))) {
            dropped = true;
            continue;
        }
        for (size_t i = 0; i < ARRAY_LEN(rest); i++)
            buffer_printf(&kept[i], "%s%.*s", kept_count ? "," : "", (int)entry[i].size,
                          entry[i].data);
        kept_count++;
    }
    for (size_t i = 0; i < ARRAY_LEN(rest); i++) {
        const char *list = arena_take(arena, &kept[i]);

        /* An empty value would not override the URL's list. */
        if (i == 2 && !*list)
            list = "5432";
        out->lists[i] = strchr(all.lists[i], ',') ? list : NULL;
    }
    return dropped && kept_count > 0;
}

typedef enum { HOST_CONNECTED, HOST_SILENT, HOST_FAILED } HostOutcome;

/* libpq moves on from a host that refuses, but only its blocking calls move on from a silent one.
 * Each host that it comes to gets wait_ms. */
static HostOutcome finish_connecting(Session *session, int64_t wait_ms, Error *err)
{
    PGconn *conn = session->conn;
    PostgresPollingStatusType status =
        PQstatus(conn) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    const char *host = "";
    int64_t deadline_ms = 0;

    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED) {
            pg_failure_connecting(conn, session->was_open, err);
            return HOST_FAILED;
        }
        const char *now_at = arena_printf(&session->scratch, "%s:%s", PQhost(conn), PQport(conn));
        if (!text_equal(host, now_at))
            deadline_ms = clock_real_ms() + wait_ms;
        host = now_at;
        if (!session_poll(session, status == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                          deadline_ms)) {
            if (!stop_check(err))
                return HOST_FAILED;
            error_set(err, ERROR_TRANSIENT, "check the host, the port and any firewall between",
                      "cannot connect to PostgreSQL: no answer in time from %s", host);
            return HOST_SILENT;
        }
        status = PQconnectPoll(conn);
    }
    return PQsetnonblocking(conn, 1) == 0 || session_lost(session, err) ? HOST_CONNECTED
                                                                        : HOST_FAILED;
}

static HostOutcome try_hosts(Session *session, Hosts hosts, int64_t wait_ms, Error *err)
{
    session->conn = start_connecting(session->url, hosts, &session->scratch);
    if (!session->conn) {
        session_lost(session, err);
        return HOST_FAILED;
    }
    PQsetNoticeReceiver(session->conn, log_notice, NULL);
    /* Only the verbose message gives the SQLSTATE of a refused connection. */
    PQsetErrorVerbosity(session->conn, PQERRORS_VERBOSE);
    HostOutcome outcome = finish_connecting(session, wait_ms, err);
    if (outcome == HOST_CONNECTED)
        PQsetErrorVerbosity(session->conn, PQERRORS_TERSE);
    return outcome;
}

/* A second connection to the very server that session is on, for a question or two. Each of its
 * waits ends after wait_ms. End it with close_aside, whatever the outcome. */
static HostOutcome open_aside(const Session *session, int64_t wait_ms, Session *aside, Error *err)
{
    Hosts hosts = {{PQhost(session->conn), PQhostaddr(session->conn), PQport(session->conn)}};

    *aside = (Session){.url = session->url, .timeout_ms = wait_ms, .is_aside = true};
    return try_hosts(aside, hosts, wait_ms, err);
}

static void close_aside(Session *aside)
{
    session_close(aside);
    arena_free(&aside->scratch);
}

bool session_server_is_working(const Session *session, int64_t wait_ms)
{
    Session aside;
    Answer found = {0};
    Error err;
    bool working = false;

    switch (open_aside(session, wait_ms, &aside, &err)) {
    case HOST_CONNECTED:
        /* A process that waits for its client, while we wait for it, is cut off from us. A pooler
         * with no connection to spare leaves the question open, and has time-outs of its own. */
        working = session_query(&aside,
                                "SELECT FROM pg_catalog.pg_stat_activity WHERE pid = $1::int"
                                " AND wait_event_type IS DISTINCT FROM 'Client'",
                                PG_ARGS(session->process.pid), &found, &err)
                      ? found.count > 0
                      : aside.sqlstate[0] || session->route != ROUTE_DIRECT;
        break;
    case HOST_FAILED:
        /* A server that has no room for one more connection is alive. */
        working = pg_failure_is_refusal(aside.conn);
        break;
    case HOST_SILENT:
        break;
    }
    close_aside(&aside);
    return working;
}

static bool identify_process(Session *session, ServerProcess *out, Error *err)
{
    Answer answer;

    if (!session_query(session,
                       "SELECT pg_catalog.pg_backend_pid(), (SELECT extract(epoch FROM"
                       " backend_start) FROM pg_catalog.pg_stat_get_activity("
                       "pg_catalog.pg_backend_pid()))",
                       PG_NO_ARGS, &answer, err))
        return false;
    snprintf(out->pid, sizeof out->pid, "%s", answer_at(&answer, 0, 0));
    snprintf(out->started, sizeof out->started, "%s", answer_at(&answer, 0, 1));
    return true;
}

static bool pin_settings(Session *session, bool for_transaction, Error *err)
{
    const char *local = for_transaction ? "true" : "false";
    Buffer sql = {0};
    Answer now;

    buffer_puts(&sql, "SELECT ");
    for (size_t i = 0; i < ARRAY_LEN(value_settings); i++)
        buffer_printf(&sql, "pg_catalog.current_setting('%s'), ", value_settings[i][0]);
    buffer_puts(&sql, "pg_catalog.current_setting('session_replication_role') = 'replica'");
    const char *read_back = arena_take(&session->scratch, &sql);
    if (!session_script(session, arena_printf(&session->scratch, PIN_SETTINGS, local, local),
                        err) ||
        !session_query(session, read_back, PG_NO_ARGS, &now, err))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(value_settings); i++)
        if (!text_equal(answer_at(&now, 0, i), value_settings[i][1]))
            return FAIL(err, ERROR_REFUSED, "connect to PostgreSQL itself, not through a proxy",
                        "the setting %s stays \"%s\", and values are only right with \"%s\"",
                        value_settings[i][0], answer_at(&now, 0, i), value_settings[i][1]);
    session->is_replica = answer_is_true(&now, 0, ARRAY_LEN(value_settings));
    return true;
}

static bool refuse_pooler(const char *mode, Error *err)
{
    return FAIL(err, ERROR_REFUSED,
                "connect to PostgreSQL directly, or through a pool with pool_mode = session",
                "the target is behind a connection pooler in %s mode, such as pgbouncer, and "
                "replay needs a session of its own",
                mode);
}

bool session_begin(Session *session, const char *begin, Error *err)
{
    if (!session_script(session, begin, err))
        return session->route == ROUTE_POOLED && strstr(err->message, "statement pooling") &&
               refuse_pooler("statement", err);
    return session->route != ROUTE_POOLED ||
           (pin_settings(session, true, err) && identify_process(session, &session->process, err));
}

/* A pooler that lends server connections by the transaction gives ours to a second client as soon
 * as we are idle, or else gives us another next time. One in session mode does neither. */
static bool find_whether_lent(Session *session, bool *out, Error *err)
{
    ServerProcess first, theirs, ours;
    Session aside;
    Error ignored;
    bool has_second = open_aside(session, POOLER_TRIAL_WAIT_MS, &aside, &ignored) == HOST_CONNECTED;
    bool ok = identify_process(session, &first, err);

    *out = false;
    for (int trial = 0; ok && !*out && trial < POOLER_TRIALS; trial++) {
        has_second = has_second && session_script(&aside, "BEGIN", &ignored) &&
                     identify_process(&aside, &theirs, &ignored);
        *out = has_second && text_equal(theirs.pid, first.pid);
        ok = *out || identify_process(session, &ours, err);
        *out = *out || (ok && !text_equal(ours.pid, first.pid));
        has_second = has_second && session_script(&aside, "ROLLBACK", &ignored);
    }
    close_aside(&aside);
    session->process = first;
    return ok;
}

bool session_claim_server(Session *session, Error *err)
{
    bool lent;

    if (session->route != ROUTE_POOLED)
        return true;
    if (!find_whether_lent(session, &lent, err))
        return false;
    if (lent)
        return refuse_pooler("transaction", err);
    session->route = ROUTE_POOLED_SESSION;
    return pin_settings(session, false, err);
}

static bool end_abandoned_process(Session *session, Error *err)
{
    ServerProcess old = session->abandoned;

    if (*old.started &&
        !session_query(session,
                       "SELECT pg_catalog.pg_terminate_backend(pid) FROM"
                       " pg_catalog.pg_stat_activity WHERE pid = $1::int"
                       " AND extract(epoch FROM backend_start)::text = $2",
                       PG_ARGS(old.pid, old.started), NULL, err) &&
        !session->conn)
        return false;
    session->abandoned = (ServerProcess){0};
    return true;
}

/* A pooler greets its client with a process id of its own making. */
static bool settle_in(Session *session, Error *err)
{
    session->route = ROUTE_POOLED;
    if (!identify_process(session, &session->process, err))
        return false;
    if (strtol(session->process.pid, NULL, 10) == PQbackendPID(session->conn))
        session->route = ROUTE_DIRECT;
    else if (session->trusts_pooler)
        session->route = ROUTE_POOLED_SESSION;
    if (session->route != ROUTE_POOLED)
        return pin_settings(session, false, err) && end_abandoned_process(session, err);
    /* This finds out whether the role may be a replica. */
    return session_begin(session, "BEGIN", err) && session_script(session, "ROLLBACK", err);
}

bool session_open(Session *session, Error *err)
{
    int64_t wait_ms = MIN(session->url->connect_timeout_ms, session->timeout_ms);
    Hosts hosts = {0};
    HostOutcome outcome;

    session->process = (ServerProcess){.pid = "0"};
    while ((outcome = try_hosts(session, hosts, wait_ms, err)) == HOST_SILENT &&
           hosts_without_current(session->conn, &session->scratch, &hosts)) {
        log_warn("%s; trying the next host", err->message);
        session_close(session);
    }
    if (outcome != HOST_CONNECTED || !settle_in(session, err)) {
        session_close(session);
        return false;
    }
    session->was_open = true;
    return true;
}
