#include "tests/support/http_server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/http_answer.h"
#include "tests/support/unit.h"

enum { MOST_LOGGED = 20000, TRICKLE_MS = 20, RECEIVE_BYTES = 4096 };

typedef struct Peer Peer;

struct HttpServer {
    char *directory;
    const char *endpoint;
    int listener;
    int stopping; /* readable from the stop on */
    pthread_t acceptor;
    Peer *peers;          /* the acceptor's own */
    pthread_mutex_t lock; /* guards all below; recursive, so that the hook may call back */
    const char *part;
    int strikes_left;
    ServerFault fault;
    ServerHook *hook;
    void *context;
    int64_t latency_ms;
    ServerValidation validation;
    ServerCounts counts;
    size_t at_once;
    ServerRequest **log;
    size_t log_count;
};

struct Peer {
    HttpServer *server;
    int fd;
    Buffer input;
    pthread_t thread;
    _Atomic bool ended;
    Peer *next;
};

/* False if the server stops first. With fd at -1 it only waits. */
static bool wait_for(const HttpServer *server, int fd, short events, int64_t timeout_ms)
{
    struct pollfd fds[] = {{server->stopping, POLLIN, 0}, {fd, events, 0}};

    poll(fds, ARRAY_LEN(fds), (int)timeout_ms);
    return !fds[0].revents;
}

static bool receive(Peer *peer)
{
    if (!wait_for(peer->server, peer->fd, POLLIN, -1))
        return false;
    ssize_t size = read(peer->fd, buffer_reserve(&peer->input, RECEIVE_BYTES), RECEIVE_BYTES);
    buffer_advance(&peer->input, size > 0 ? (size_t)size : 0);
    return size > 0;
}

static bool transmit(const HttpServer *server, int fd, Slice data)
{
    while (data.size) {
        if (!wait_for(server, fd, POLLOUT, -1))
            return false;
        ssize_t size = send(fd, data.data, data.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (size < 0)
            return false;
        data = (Slice){data.data + size, data.size - (size_t)size};
    }
    return true;
}

static char *take_input(Peer *peer, size_t size)
{
    char *text = mem_strndup(peer->input.data, size);

    memmove(peer->input.data, peer->input.data + size, peer->input.size - size);
    buffer_truncate(&peer->input, peer->input.size - size);
    return text;
}

static ServerRequest *read_request(Peer *peer)
{
    Buffer length = {0};
    const char *end;

    while (!(end = strstr(buffer_text(&peer->input), "\r\n\r\n")))
        if (!receive(peer))
            return NULL;
    ServerRequest *request = mem_alloc(1, sizeof *request);
    server_request_parse(take_input(peer, (size_t)(end - peer->input.data) + 4), request);
    server_request_header(request, "Content-Length", &length);
    size_t size = strtoul(buffer_text(&length), NULL, 10);
    buffer_free(&length);
    while (peer->input.size < size && receive(peer))
        continue;
    request->body = take_input(peer, size < peer->input.size ? size : peer->input.size);
    request->at_ms = clock_real_ms();
    return request;
}

static void free_request(ServerRequest *request)
{
    server_request_free(request);
    free(request);
}

static ServerFault choose_fault(HttpServer *server, const ServerRequest *request,
                                ServerValidation *validation)
{
    ServerFault fault = {0};

    pthread_mutex_lock(&server->lock);
    if (server->strikes_left && strstr(request->key, server->part)) {
        fault = server->fault;
        server->strikes_left -= server->strikes_left > 0;
    }
    if (server->hook)
        server->hook(server->context, request, &fault);
    fault.delay_ms += server->latency_ms;
    *validation = server->validation;
    if (++server->at_once > server->counts.most_at_once)
        server->counts.most_at_once = server->at_once;
    pthread_mutex_unlock(&server->lock);
    return fault;
}

/* Takes the request. */
static void record(HttpServer *server, ServerRequest *request)
{
    ServerCounts *counts = &server->counts;
    bool get = text_equal(request->method, "GET") && !request->listing;

    pthread_mutex_lock(&server->lock);
    server->at_once--;
    counts->requests++;
    counts->gets += get;
    counts->conditional += request->conditional;
    counts->listings += request->listing;
    counts->bodies += get && request->status == 200;
    counts->unchanged += request->status == 304;
    counts->missing += request->status == 404;
    counts->body_bytes += request->body_bytes;
    if (server->log_count < MOST_LOGGED)
        ARRAY_PUSH(server->log, server->log_count, request);
    else
        free_request(request);
    pthread_mutex_unlock(&server->lock);
}

/* These return whether the connection stays open. */
static bool send_body(Peer *peer, const ServerFault *fault, Slice body)
{
    switch (fault->send) {
    case SEND_HALF:
        transmit(peer->server, peer->fd, (Slice){body.data, body.size / 2});
        return false;
    case SEND_HEADERS_ONLY:
        receive(peer);
        return false;
    case SEND_TRICKLE:
        for (size_t i = 0; i < body.size; i++)
            if (!wait_for(peer->server, -1, 0, TRICKLE_MS) ||
                !transmit(peer->server, peer->fd, (Slice){body.data + i, 1}))
                return false;
        return true;
    default:
        return transmit(peer->server, peer->fd, body) && fault->send != SEND_UNSIZED;
    }
}

static bool send_answer(Peer *peer, const ServerFault *fault, const ServerAnswer *answer,
                        bool head_only)
{
    Buffer head = {0};

    buffer_printf(&head, "HTTP/1.1 %d Status\r\n%s", answer->status, answer->headers.data);
    if (fault->send == SEND_UNSIZED)
        buffer_puts(&head, "Connection: close\r\n");
    else if (answer->status != 304)
        buffer_printf(&head, "Content-Length: %zu\r\n", answer->body.size);
    buffer_puts(&head, "\r\n");
    bool open = fault->send != SEND_NOTHING &&
                transmit(peer->server, peer->fd, buffer_slice(&head)) &&
                send_body(peer, fault, head_only ? slice_of("") : buffer_slice(&answer->body));
    buffer_free(&head);
    return open;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* Acts as a proxy's tunnel, to that port on loopback whatever host was named. */
static void tunnel(Peer *peer, uint16_t port)
{
    struct sockaddr_in address = loopback(port);
    int far = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct pollfd fds[] = {
        {peer->fd, POLLIN, 0}, {far, POLLIN, 0}, {peer->server->stopping, POLLIN, 0}};
    char data[RECEIVE_BYTES];
    bool open = connect(far, (struct sockaddr *)&address, sizeof address) == 0 &&
                transmit(peer->server, peer->fd, slice_of("HTTP/1.1 200 OK\r\n\r\n"));

    while (open && poll(fds, ARRAY_LEN(fds), -1) > 0 && !fds[2].revents) {
        size_t from = fds[0].revents ? 0 : 1;
        ssize_t size = read(fds[from].fd, data, sizeof data);
        open = size > 0 && transmit(peer->server, fds[1 - from].fd, (Slice){data, (size_t)size});
    }
    close(far);
}

static bool serve(Peer *peer, ServerRequest *request)
{
    HttpServer *server = peer->server;
    ServerValidation validation;
    ServerFault fault = choose_fault(server, request, &validation);
    bool head_only = text_equal(request->method, "HEAD");
    ServerAnswer answer;

    if (text_equal(request->method, "CONNECT") && strchr(request->key, ':')) {
        uint16_t port = (uint16_t)strtoul(strrchr(request->key, ':') + 1, NULL, 10);
        record(server, request);
        tunnel(peer, port);
        return false;
    }
    if (fault.delay_ms)
        wait_for(server, -1, 0, fault.delay_ms);
    server_answer(server->directory, validation, request, &fault, &answer);
    request->status = answer.status;
    request->body_bytes = head_only ? 0 : answer.body.size;
    record(server, request);
    bool open = send_answer(peer, &fault, &answer, head_only);
    buffer_free(&answer.headers);
    buffer_free(&answer.body);
    return open;
}

static void *serve_peer(void *context)
{
    Peer *peer = context;
    ServerRequest *request;

    while ((request = read_request(peer)) && serve(peer, request))
        continue;
    close(peer->fd);
    buffer_free(&peer->input);
    peer->ended = true;
    return NULL;
}

static void join_peers(HttpServer *server, bool all)
{
    for (Peer **link = &server->peers; *link;) {
        Peer *peer = *link;
        if (!all && !peer->ended) {
            link = &peer->next;
            continue;
        }
        pthread_join(peer->thread, NULL);
        *link = peer->next;
        free(peer);
    }
}

static void *accept_peers(void *context)
{
    HttpServer *server = context;

    while (wait_for(server, server->listener, POLLIN, -1)) {
        int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            continue;
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        pthread_mutex_lock(&server->lock);
        server->counts.connections++;
        pthread_mutex_unlock(&server->lock);
        join_peers(server, false);
        Peer *peer = mem_alloc(1, sizeof *peer);
        *peer = (Peer){.server = server, .fd = fd, .next = server->peers};
        server->peers = peer;
        if (pthread_create(&peer->thread, NULL, serve_peer, peer) != 0)
            abort();
    }
    join_peers(server, true);
    return NULL;
}

HttpServer *http_server_start(const char *directory)
{
    HttpServer *server = mem_alloc(1, sizeof *server);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;

    server->directory = mem_strdup(directory);
    server->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    server->stopping = eventfd(0, EFD_CLOEXEC);
    server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    require(server->listener >= 0);
    require(bind(server->listener, (struct sockaddr *)&address, size) == 0);
    require(listen(server->listener, 256) == 0);
    require(getsockname(server->listener, (struct sockaddr *)&address, &size) == 0);
    server->endpoint = env_text("http://127.0.0.1:%u", ntohs(address.sin_port));
    require(pthread_create(&server->acceptor, NULL, accept_peers, server) == 0);
    return server;
}

void http_server_stop(HttpServer *server)
{
    if (!server)
        return;
    eventfd_write(server->stopping, 1);
    pthread_join(server->acceptor, NULL);
    close(server->listener);
    close(server->stopping);
    http_server_reset(server);
    pthread_mutex_destroy(&server->lock);
    free(server->directory);
    free(server);
}

const char *http_server_endpoint(const HttpServer *server)
{
    return server->endpoint;
}

const char *http_server_http_url(const HttpServer *server)
{
    return env_text("%s/bucket", server->endpoint);
}

const char *http_server_s3_url(const HttpServer *server)
{
    return env_text("s3://bucket?endpoint=%s&anonymous=true", server->endpoint);
}

void http_server_inject(HttpServer *server, const char *part, int count, ServerFault fault)
{
    pthread_mutex_lock(&server->lock);
    server->part = part;
    server->strikes_left = count;
    server->fault = fault;
    pthread_mutex_unlock(&server->lock);
}

void http_server_heal(HttpServer *server)
{
    http_server_inject(server, "", 0, (ServerFault){0});
}

void http_server_set_hook(HttpServer *server, ServerHook *hook, void *context)
{
    pthread_mutex_lock(&server->lock);
    server->hook = hook;
    server->context = context;
    pthread_mutex_unlock(&server->lock);
}

void http_server_set_latency(HttpServer *server, int64_t latency_ms)
{
    pthread_mutex_lock(&server->lock);
    server->latency_ms = latency_ms;
    pthread_mutex_unlock(&server->lock);
}

void http_server_set_validation(HttpServer *server, ServerValidation validation)
{
    pthread_mutex_lock(&server->lock);
    server->validation = validation;
    pthread_mutex_unlock(&server->lock);
}

ServerCounts http_server_counts(HttpServer *server)
{
    pthread_mutex_lock(&server->lock);
    ServerCounts counts = server->counts;
    pthread_mutex_unlock(&server->lock);
    return counts;
}

const ServerRequest *http_server_request(HttpServer *server, size_t index)
{
    pthread_mutex_lock(&server->lock);
    const ServerRequest *request = index < server->log_count ? server->log[index] : NULL;
    pthread_mutex_unlock(&server->lock);
    return request;
}

void http_server_reset(HttpServer *server)
{
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < server->log_count; i++)
        free_request(server->log[i]);
    free(server->log);
    server->log = NULL;
    server->log_count = 0;
    server->counts = (ServerCounts){0};
    pthread_mutex_unlock(&server->lock);
}
