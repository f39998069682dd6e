#include "replay/target/mysql/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/watch.h"

enum {
    CONNECT_LIMIT_MS = 10000,
    STOP_GRACE_MS = 200,
    STOP_GRACE_ROWS = 1000,
    KEEPALIVE_IDLE_SECONDS = 30,
    KEEPALIVE_INTERVAL_SECONDS = 10,
    KEEPALIVE_PROBES = 3,
};

/* How much of what we sent the other side has not acknowledged. */
static int unacknowledged_bytes(int fd)
{
    int size = 0;

    ioctl(fd, TIOCOUTQ, &size);
    return size;
}

/* Waits for what the library asked for, and says what came. It cuts the connection, which ends the
 * call with an error, after a stop request or a silence of limit_ms. A quick answer still gets
 * through after a stop, so that a stop does not cost the connection of a ROLLBACK.
 *
 * A server that works on a long statement is silent too. So while we wait, a second connection asks
 * after the statement, and the silence is counted from the last time that it was seen at work. */
static int await(Mydb *db, int wanted, int64_t limit_ms)
{
    struct pollfd fds[] = {{.fd = mysql_get_socket(db->handle),
                            .events = (short)((wanted & MYSQL_WAIT_READ ? POLLIN : 0) |
                                              (wanted & MYSQL_WAIT_WRITE ? POLLOUT : 0))},
                           {.fd = stop_fd(), .events = POLLIN}};
    int64_t left_ms = limit_ms, deadline_ms = clock_real_ms() + limit_ms;
    MydbWatch *watch = NULL;
    int queued = 0;
    bool ready = false;

    for (;;) {
        int64_t wait_ms = db->is_marked ? MIN(left_ms, mydb_watch_interval_ms(db, watch)) : left_ms;

        if (poll(fds, 2, (int)MAX(0, MIN(wait_ms, INT32_MAX))) < 0 && errno == EINTR)
            continue;
        ready = fds[0].revents || (fds[1].revents && poll(fds, 1, STOP_GRACE_MS) > 0);
        if (ready || fds[1].revents || left_ms <= 0)
            break;
        left_ms = deadline_ms - clock_real_ms();
        /* On a slow link, a large statement may still be on its way. */
        int queued_before = queued;
        queued = unacknowledged_bytes(fds[0].fd);
        if (queued < queued_before ||
            (db->is_marked && left_ms > 0 && mydb_watch_sees_life(db, &watch, left_ms)))
            deadline_ms = clock_real_ms() + limit_ms;
        left_ms = deadline_ms - clock_real_ms();
    }
    mydb_watch_end(watch);
    if (ready)
        return wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
    db->silent_ms = left_ms <= 0 ? limit_ms : 0;
    shutdown(fds[0].fd, SHUT_RDWR);
    return MYSQL_WAIT_TIMEOUT;
}

/* Keeps a firewall from forgetting the connection while a long statement runs. */
static void keep_alive(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
}

static void set_options(MYSQL *handle, const MydbUrl *url)
{
    unsigned protocol = url->socket || !url->host ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;

    mysql_options(handle, MYSQL_OPT_NONBLOCK, &(size_t){MIB});
    mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* Or else the server could ask for any file on this machine. */
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){url->tls == TLS_VERIFIED});
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){url->tls != TLS_DISABLED});
    if (url->tls != TLS_DISABLED)
        mysql_ssl_set(handle, url->tls_key, url->tls_cert, url->tls_ca, NULL, NULL);
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

bool mydb_open_connection(Mydb *db, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const MydbUrl *url = &db->url;
    MYSQL *connected = NULL;

    pthread_once(&once, start_library);
    db->handle = mysql_init(NULL);
    if (!db->handle)
        abort();
    db->multi_statements = false;
    db->silent_ms = 0;
    set_options(db->handle, url);
    /* With found rows, an update that changes nothing still counts its row. */
    for (int wanted = mysql_real_connect_start(
             &connected, db->handle, url->socket ? NULL : url->host, url->user, url->password,
             url->database, url->port, url->socket, CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS);
         wanted;)
        wanted = mysql_real_connect_cont(
            &connected, db->handle,
            await(db, wanted, MIN(db->target.timeout_ms, CONNECT_LIMIT_MS)));
    if (!connected)
        return mydb_fail(db, err);
    int fd = mysql_get_socket(db->handle);
    keep_alive(fd);
    /* The library leaves the socket blocking, and under TLS would then do the waiting itself. */
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    /* The library goes on without TLS where the server offers none. */
    return url->tls < TLS_REQUIRED || mysql_get_ssl_cipher(db->handle) ||
           FAIL(err, ERROR_FAILED, "turn TLS on at the server, or change ssl-mode",
                "%s: the server does not offer TLS", url->shown);
}

void mydb_close_connection(Mydb *db)
{
    db->is_marked = false;
    for (int wanted = db->handle ? mysql_close_start(db->handle) : 0; wanted;)
        wanted = mysql_close_cont(db->handle, await(db, wanted, STOP_GRACE_MS));
    db->handle = NULL;
}

static bool check_connected(Mydb *db, Error *err)
{
    db->last_error = 0;
    return db->handle || (stop_check(err) &&
                          FAIL(err, ERROR_TRANSIENT, NULL, "%s: not connected", db->url.shown));
}

bool mydb_send(Mydb *db, Slice sql, Error *err)
{
    int failed = 0;

    if (!check_connected(db, err))
        return false;
    /* The server would close the connection, and that would pass for an outage. */
    if (db->packet_limit_bytes && sql.size + 2 > db->packet_limit_bytes)
        return FAIL(err, ERROR_REFUSED, "raise max_allowed_packet on the server",
                    "a statement of %zu bytes is over the server's max_allowed_packet of %zu",
                    sql.size, db->packet_limit_bytes);
    for (int wanted = mysql_real_query_start(&failed, db->handle, sql.data, sql.size); wanted;)
        wanted =
            mysql_real_query_cont(&failed, db->handle, await(db, wanted, db->target.timeout_ms));
    return !failed || mydb_fail(db, err);
}

bool mydb_next_answer(Mydb *db, Error *err)
{
    int failed = 0;

    for (int wanted = mysql_next_result_start(&failed, db->handle); wanted;)
        wanted =
            mysql_next_result_cont(&failed, db->handle, await(db, wanted, db->target.timeout_ms));
    return !failed || mydb_fail(db, err);
}

MYSQL_ROW mydb_fetch(Mydb *db, MYSQL_RES *result)
{
    MYSQL_ROW row = NULL;

    for (int wanted = result ? mysql_fetch_row_start(&row, result) : 0; wanted;)
        wanted = mysql_fetch_row_cont(&row, result, await(db, wanted, db->target.timeout_ms));
    return row;
}

bool mydb_end_rows(Mydb *db, MYSQL_RES *result, Error *err)
{
    /* The protocol has no way to pass over the rest but to read it. */
    for (int unread = 0; !mysql_errno(db->handle) && mydb_fetch(db, result); unread++)
        if (unread > STOP_GRACE_ROWS && stop_requested())
            shutdown(mysql_get_socket(db->handle), SHUT_RDWR);
    bool ok = !mysql_errno(db->handle) || mydb_fail(db, err);
    mysql_free_result(result);
    return ok;
}

bool mydb_allow_multi_statements(Mydb *db, bool on, Error *err)
{
    enum enum_mysql_set_option option =
        on ? MYSQL_OPTION_MULTI_STATEMENTS_ON : MYSQL_OPTION_MULTI_STATEMENTS_OFF;
    int failed = 0;

    if (!check_connected(db, err))
        return false;
    if (db->multi_statements == on)
        return true;
    for (int wanted = mysql_set_server_option_start(&failed, db->handle, option); wanted;)
        wanted = mysql_set_server_option_cont(&failed, db->handle,
                                              await(db, wanted, db->target.timeout_ms));
    db->multi_statements = on;
    return !failed || mydb_fail(db, err);
}
