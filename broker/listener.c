#include "broker/listener.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <microhttpd.h>

#include "base/mem.h"
#include "base/text.h"
#include "broker/address.h"
#include "broker/heartbeat_cache.h"
#include "broker/metrics.h"

enum { MOST_CONNECTIONS = 256, IDLE_SECONDS = 10 };

struct Listener {
    struct MHD_Daemon *daemon;
    Monitor *monitor;
    Store *store;
    HeartbeatCache *heartbeat;
    int wake_fd;
    Buffer url;
};

/* Each fills in the body, and returns the HTTP status. */
typedef unsigned Handler(Listener *listener, Buffer *body);

static unsigned serve_metrics(Listener *listener, Buffer *body)
{
    heartbeat_cache_refresh(listener->heartbeat);
    metrics_write(listener->monitor, &listener->store->counts, body);
    return MHD_HTTP_OK;
}

static unsigned serve_status(Listener *listener, Buffer *body)
{
    heartbeat_cache_refresh(listener->heartbeat);
    jsonout_write(monitor_status_json(listener->monitor), true, body);
    return MHD_HTTP_OK;
}

static unsigned serve_health(Listener *listener, Buffer *body)
{
    bool alive = monitor_is_alive(listener->monitor);

    buffer_puts(body, alive ? "ok" : "the follower's loop has stopped turning");
    return alive ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static unsigned serve_readiness(Listener *listener, Buffer *body)
{
    Buffer why_not = {0};
    bool ready = monitor_is_ready(listener->monitor, &why_not);

    text_printable(ready ? slice_of("ok") : buffer_slice(&why_not), body);
    buffer_free(&why_not);
    return ready ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static unsigned serve_wake(Listener *listener, Buffer *body)
{
    eventfd_write(listener->wake_fd, 1);
    buffer_puts(body, "ok");
    return MHD_HTTP_OK;
}

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const struct Route {
    const char *path, *method, *type;
    Handler *handle;
} routes[] = {
    {"/metrics", "GET", "text/plain; version=0.0.4; charset=utf-8", serve_metrics},
    {"/status", "GET", "application/json", serve_status},
    {"/healthz", "GET", PLAIN_TEXT, serve_health},
    {"/readyz", "GET", PLAIN_TEXT, serve_readiness},
    {"/wake", "POST", PLAIN_TEXT, serve_wake},
};

/* Takes body. allow may be NULL. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
                             const char *allow, Buffer *body)
{
    if (!text_ends_with(buffer_text(body), "\n"))
        buffer_putc(body, '\n');
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_MUST_COPY);

    buffer_free(body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (allow)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, allow);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result route(Listener *listener, struct MHD_Connection *connection,
                             const char *path, const char *method)
{
    Buffer body = {0};

    for (const struct Route *r = routes; r < routes + ARRAY_LEN(routes); r++) {
        if (!text_equal(path, r->path))
            continue;
        if (text_equal(r->method, text_equal(method, "HEAD") ? "GET" : method))
            return reply(connection, r->handle(listener, &body), r->type, NULL, &body);
        buffer_printf(&body, "use %s", r->method);
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, r->method, &body);
    }
    for (size_t i = 0; i < ARRAY_LEN(routes); i++)
        buffer_printf(&body, "%s %s\n", routes[i].method, routes[i].path);
    return reply(connection, text_equal(path, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, PLAIN_TEXT,
                 NULL, &body);
}

/* Called for the headers, for each part of a body, and once more. A bucket's notification comes
 * with a body, which is read and dropped. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **request_state)
{
    (void)version;
    (void)upload;
    if (*request_state && *upload_size == 0)
        return route(context, connection, path, method);
    *request_state = context;
    *upload_size = 0;
    return MHD_YES;
}

Listener *listener_open(const char *address, Monitor *monitor, Store *store, int wake_fd,
                        Error *err)
{
    Listener *listener = mem_alloc(1, sizeof *listener);

    *listener = (Listener){.monitor = monitor,
                           .store = store,
                           .heartbeat = heartbeat_cache_new(store, monitor),
                           .wake_fd = wake_fd};
    int fd = address_listen(address, &listener->url, err);
    if (fd < 0)
        goto failed;
    listener->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        on_request, listener, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, MIB / 2, MHD_OPTION_END);
    if (listener->daemon)
        return listener;
    close(fd);
    error_set(err, ERROR_FAILED, "raise the limits on threads and open files",
              "cannot serve HTTP on %s", address);
failed:
    listener_close(listener);
    return NULL;
}

void listener_close(Listener *listener)
{
    if (!listener)
        return;
    if (listener->daemon)
        MHD_stop_daemon(listener->daemon);
    heartbeat_cache_free(listener->heartbeat);
    buffer_free(&listener->url);
    free(listener);
}

const char *listener_url(const Listener *listener)
{
    return buffer_text(&listener->url);
}
