#include "broker/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

static const char form_hint[] = "--listen 9464 for loopback, or --listen 0.0.0.0:9464";

typedef struct {
    char host[NI_MAXHOST], port[NI_MAXSERV];
} Endpoint;

static bool split(const char *address, Endpoint *out, Error *err)
{
    const char *text = address + (text_starts_with(address, "http://") ? strlen("http://") : 0);
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    size_t digits = strspn(port, "0123456789");
    Slice host = colon ? (Slice){text, (size_t)(colon - text)} : slice_of("127.0.0.1");

    if (digits == 0 || digits > 5 || strtol(port, NULL, 10) > 65535 ||
        (port[digits] && !text_equal(port + digits, "/")))
        return FAIL(err, ERROR_USAGE, form_hint, "--listen: \"%s\" does not end in a port",
                    address);
    if (host.size >= 2 && host.data[0] == '[' && host.data[host.size - 1] == ']')
        host = (Slice){host.data + 1, host.size - 2};
    else if (memchr(host.data, ':', host.size))
        return FAIL(err, ERROR_USAGE, "brackets, as in [::1]:9464",
                    "--listen: in \"%s\" the port cannot be told from the address", address);
    if (host.size == 0 || slice_is(host, "*"))
        host = slice_of("0.0.0.0");
    else if (slice_is(host, "localhost"))
        host = slice_of("127.0.0.1");
    snprintf(out->host, sizeof out->host, "%.*s", (int)host.size, host.data);
    snprintf(out->port, sizeof out->port, "%.*s", (int)digits, port);
    return true;
}

static void describe(int fd, Buffer *url)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    Endpoint endpoint = {0};

    getsockname(fd, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, endpoint.host, sizeof endpoint.host, endpoint.port,
                sizeof endpoint.port, NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(url, bound.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s",
                  endpoint.host, endpoint.port);
}

int address_listen(const char *address, Buffer *url, Error *err)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    Endpoint endpoint;

    if (!split(address, &endpoint, err))
        return -1;
    int code = getaddrinfo(endpoint.host, endpoint.port, &wanted, &found);
    if (code != 0) {
        error_set(err, ERROR_USAGE, form_hint, "--listen: %s: %s", endpoint.host,
                  gai_strerror(code));
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) {
        describe(fd, url);
    } else {
        error_set(err, ERROR_FAILED, "another address or port for --listen",
                  "cannot listen on %s: %s", address, strerror(errno));
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}
