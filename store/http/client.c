#include "store/http/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include <curl/curl.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "store/connections.h"
#include "store/transfer.h"
#include "store/url.h"

enum { POLL_MS = 50, ERROR_BODY_BYTES = 64 << 10, RECEIVE_BYTES = 64 << 10, MOST_REDIRECTS = 5 };

struct HttpClient {
    int64_t timeout_ms;
    char *ca_bundle;
    Connections pool;
    _Atomic bool has_reached; /* some server has answered */
};

/* The multi handle keeps the socket alive, and lets a wait heed stop_fd. */
typedef struct {
    CURLM *multi;
    CURL *easy;
} Connection;

/* What libcurl's callbacks share. */
typedef struct {
    Transfer transfer;
    HttpReply *reply;
    bool has_reached; /* the client's, as this request began */
    bool had_enough;  /* of an error's body */
    char detail[CURL_ERROR_SIZE];
} Receiver;

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void close_connection(void *context)
{
    Connection *connection = context;

    curl_easy_cleanup(connection->easy);
    curl_multi_cleanup(connection->multi);
    free(connection);
}

HttpClient *http_client_new(int64_t timeout_ms, const char *ca_bundle, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (ca_bundle && access(ca_bundle, R_OK) != 0) {
        error_set(err, ERROR_USAGE, "point AWS_CA_BUNDLE at a PEM file, or unset it",
                  "cannot read the CA bundle %s: %s", ca_bundle, strerror(errno));
        return NULL;
    }
    pthread_once(&once, start_curl);
    HttpClient *client = mem_alloc(1, sizeof *client);
    client->timeout_ms = timeout_ms;
    client->ca_bundle = ca_bundle ? mem_strdup(ca_bundle) : NULL;
    connections_init(&client->pool, close_connection);
    return client;
}

void http_client_free(HttpClient *client)
{
    if (!client)
        return;
    connections_free(&client->pool);
    free(client->ca_bundle);
    free(client);
}

static size_t on_header(char *data, size_t one, size_t size, void *context)
{
    Receiver *receiver = context;

    (void)one;
    transfer_heard(&receiver->transfer, 0);
    http_reply_add_line(receiver->reply, (Slice){data, size});
    return size;
}

/* Returning 0 ends the transfer. */
static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    Receiver *receiver = context;
    HttpReply *reply = receiver->reply;

    (void)one;
    if (reply->status == 200 || reply->status == 206) {
        uint64_t announced = http_reply_length(reply);
        return transfer_append(&receiver->transfer, &reply->body, (Slice){data, size}, announced)
                   ? size
                   : 0;
    }
    transfer_heard(&receiver->transfer, size);
    receiver->had_enough = reply->body.size > ERROR_BODY_BYTES;
    if (receiver->had_enough)
        return 0;
    buffer_append(&reply->body, data, size);
    return size;
}

/* A credential_process must not inherit our connections. */
static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static void set_trust(CURL *easy, const HttpClient *client)
{
    const char *bundle = client->ca_bundle ? client->ca_bundle : getenv("SSL_CERT_FILE");

    if (bundle && *bundle) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, bundle);
    }
}

static void set_redirects(CURL *easy, const char *url)
{
    bool secure = url_is_https(url);

    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS,
                     (long)(CURLPROTO_HTTPS | (secure ? 0 : CURLPROTO_HTTP)));
#endif
}

static void set_call(CURL *easy, const HttpCall *call)
{
    curl_easy_setopt(easy, CURLOPT_URL, call->url);
    if (call->method && text_equal(call->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (call->method && !text_equal(call->method, "GET")) {
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body.data ? call->body.data : "");
    }
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)call->connect_timeout_ms);
    if (call->follow_redirects)
        set_redirects(easy, call->url);
    if (call->decode)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    if (call->direct)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

static void set_receiver(CURL *easy, Receiver *receiver)
{
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, receiver);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, receiver);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, receiver->detail);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tailrace/" TAILRACE_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* What is sent must be what was signed. */
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise ending a transfer waits for its name look-up, however long that hangs. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
}

static struct curl_slist *header_list(const HttpCall *call)
{
    struct curl_slist *list = curl_slist_append(NULL, "Expect:");
    Buffer all = {0};

    buffer_puts(&all, call->headers ? call->headers : "");
    if (call->sign)
        call->sign(call, &all);
    for (const char *lines = buffer_text(&all); *lines;) {
        size_t size = strcspn(lines, "\n");
        char *line = mem_strndup(lines, size);
        list = curl_slist_append(list, line);
        free(line);
        lines += size + (lines[size] != '\0');
    }
    buffer_wipe(&all);
    return list;
}

static const char *hint_for(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
        return "check the host name, the region and DNS";
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return "check the URL, any redirect, and https_proxy, http_proxy and no_proxy";
    case CURLE_COULDNT_CONNECT:
        return "check that the server is up, and the endpoint's address and port";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return "check the host name and the clock; for a private authority, set SSL_CERT_FILE, or "
               "AWS_CA_BUNDLE for S3";
    case CURLE_SSL_CONNECT_ERROR:
        return "check that the endpoint speaks https://, not http://";
    default:
        return "if this lasts, check the network and any proxy";
    }
}

static bool is_momentary(CURLcode code, bool has_reached)
{
    switch (code) {
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
        return true;
    default:
        /* A name, a port or a certificate that has never worked is more likely a mistake. */
        return has_reached;
    }
}

static bool check_result(const Receiver *receiver, CURLcode code)
{
    const char *detail = receiver->detail;

    if (code == CURLE_OK || receiver->had_enough)
        return true;
    if (receiver->transfer.refused)
        return false;
    /* libcurl may quote a URL, password and all. */
    if (!*detail || strchr(detail, '@') || strstr(detail, "://"))
        detail = curl_easy_strerror(code);
    error_set(receiver->transfer.err, ERROR_TRANSIENT, hint_for(code), "%s%s",
              code == CURLE_PARTIAL_FILE ? "the body ended early: " : "", detail);
    receiver->transfer.err->momentary = is_momentary(code, receiver->has_reached);
    return false;
}

static bool run(CURLM *multi, Receiver *receiver)
{
    struct curl_waitfd stop = {.fd = stop_fd(), .events = CURL_WAIT_POLLIN};
    CURLMcode code;
    int running;

    while ((code = curl_multi_perform(multi, &running)) == CURLM_OK && running) {
        if (!transfer_check(&receiver->transfer))
            return false;
        if ((code = curl_multi_poll(multi, &stop, 1, POLL_MS, NULL)) != CURLM_OK)
            break;
    }
    const CURLMsg *done = code == CURLM_OK ? curl_multi_info_read(multi, &running) : NULL;
    if (!done)
        return FAIL(receiver->transfer.err, ERROR_TRANSIENT, NULL, "libcurl: %s",
                    curl_multi_strerror(code));
    return check_result(receiver, done->data.result);
}

static Connection *take_connection(HttpClient *client)
{
    Connection *connection = connections_take(&client->pool);

    if (connection)
        return connection;
    connection = mem_alloc(1, sizeof *connection);
    *connection = (Connection){.multi = curl_multi_init(), .easy = curl_easy_init()};
    if (connection->multi && connection->easy)
        return connection;
    close_connection(connection);
    return NULL;
}

bool http_send(HttpClient *client, const HttpCall *call, HttpReply *out, Error *err)
{
    static const Request default_limit = {.limit_bytes = 16 * MIB};
    const Request *limit = call->limit ? call->limit : &default_limit;
    int64_t timeout_ms = call->timeout_ms ? call->timeout_ms : client->timeout_ms;
    Receiver receiver = {.transfer = transfer_start(limit, timeout_ms, err),
                         .reply = out,
                         .has_reached = client->has_reached};

    *out = (HttpReply){0};
    Connection *connection = take_connection(client);
    if (!connection)
        return FAIL(err, ERROR_TRANSIENT, "check the limits on memory and open files",
                    "libcurl could not start a transfer");
    struct curl_slist *headers = header_list(call);
    set_receiver(connection->easy, &receiver);
    set_trust(connection->easy, client);
    set_call(connection->easy, call);
    curl_easy_setopt(connection->easy, CURLOPT_HTTPHEADER, headers);
    curl_multi_add_handle(connection->multi, connection->easy);
    bool ok = run(connection->multi, &receiver);
    curl_multi_remove_handle(connection->multi, connection->easy);
    curl_easy_reset(connection->easy);
    curl_slist_free_all(headers);
    connections_give(&client->pool, connection);
    if (out->status)
        client->has_reached = true;
    return ok;
}
