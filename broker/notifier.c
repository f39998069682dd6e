#include "broker/notifier.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/task.h"
#include "base/text.h"

enum {
    STARTING_MS = 20, /* between looks at whether the follower has started */
    LEAST_PING_MS = 10,
    REPORT_MS = 1000,
    /* A first walk or request can outlast systemd's start time-out. */
    READY_AT_LATEST_MS = 20000,
};

struct Notifier {
    Monitor *monitor;
    int socket_fd, quit_fd;
    struct sockaddr_un address;
    socklen_t address_size;
    int watchdog_ms; /* between pings; 0 for none */
    pthread_t thread;
    bool ready;
    Buffer status; /* as last sent */
};

static bool send_text(const Notifier *n, const char *text)
{
    return sendto(n->socket_fd, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT,
                  (const struct sockaddr *)&n->address, n->address_size) >= 0;
}

static void report(Notifier *n)
{
    Buffer summary = {0}, status = {0}, message = {0};

    monitor_summarise(n->monitor, &summary);
    text_printable(buffer_slice(&summary), &status);
    if (!n->ready)
        buffer_puts(&message, "READY=1\n");
    if (!slice_equal(buffer_slice(&status), buffer_slice(&n->status)))
        buffer_printf(&message, "STATUS=%s\n", buffer_text(&status));
    if (n->watchdog_ms && monitor_is_alive(n->monitor))
        buffer_puts(&message, "WATCHDOG=1\n");
    if (message.size && send_text(n, message.data)) {
        n->ready = true;
        buffer_truncate(&n->status, 0);
        buffer_puts(&n->status, buffer_text(&status));
    }
    buffer_free(&summary);
    buffer_free(&status);
    buffer_free(&message);
}

static void *run(void *context)
{
    Notifier *n = context;
    struct pollfd quit = {.fd = n->quit_fd, .events = POLLIN};

    for (int waited_ms = 0; waited_ms < READY_AT_LATEST_MS && !monitor_has_started(n->monitor);
         waited_ms += STARTING_MS)
        if (poll(&quit, 1, STARTING_MS) > 0)
            return NULL;
    do
        report(n);
    while (poll(&quit, 1, n->watchdog_ms ? n->watchdog_ms : REPORT_MS) <= 0);
    return NULL;
}

static int watchdog_period_ms(void)
{
    const char *limit_us = getenv("WATCHDOG_USEC"), *pid = getenv("WATCHDOG_PID");

    if (!limit_us || (pid && strtol(pid, NULL, 10) != getpid()))
        return 0;
    long long third_ms = strtoll(limit_us, NULL, 10) / 1000 / 3;
    return (int)MIN(MAX(third_ms, LEAST_PING_MS), REPORT_MS);
}

Notifier *notifier_start(Monitor *monitor)
{
    const char *path = getenv("NOTIFY_SOCKET");

    if (!path || !*path)
        return NULL;
    Notifier *n = mem_alloc(1, sizeof *n);
    size_t size = MIN(strlen(path), sizeof n->address.sun_path);

    n->monitor = monitor;
    n->address.sun_family = AF_UNIX;
    memcpy(n->address.sun_path, path, size);
    /* A leading @ names a socket in the abstract namespace. */
    if (*path == '@')
        n->address.sun_path[0] = '\0';
    n->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
    n->watchdog_ms = watchdog_period_ms();
    n->socket_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    n->quit_fd = eventfd(0, EFD_CLOEXEC);
    if (n->socket_fd >= 0 && n->quit_fd >= 0) {
        n->thread = thread_start(run, n);
        return n;
    }
    log_warn("cannot report to systemd: out of file descriptors");
    close(n->socket_fd);
    close(n->quit_fd);
    free(n);
    return NULL;
}

void notifier_stop(Notifier *n)
{
    if (!n)
        return;
    eventfd_write(n->quit_fd, 1);
    pthread_join(n->thread, NULL);
    send_text(n, "STOPPING=1\n");
    close(n->socket_fd);
    close(n->quit_fd);
    buffer_free(&n->status);
    free(n);
}
