#include "tests/e2e/cutter.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const char *marker;
    CutMoment moment;
    enum { WATCHING, ARMED, SPENT } state;
} Trap;

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static bool springs(Trap *trap, const char *data, size_t size)
{
    if (trap->state == WATCHING && memmem(data, size, trap->marker, strlen(trap->marker)))
        trap->state = ARMED;
    if (trap->state != ARMED ||
        (trap->moment != CUT_INTO_SILENCE && !memmem(data, size, "COMMIT", strlen("COMMIT"))))
        return false;
    trap->state = SPENT;
    return true;
}

static void relay(Trap *trap, int client, int server)
{
    struct pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
    char data[65536];

    while (poll(ends, 2, -1) > 0) {
        size_t from = ends[0].revents ? 0 : 1;
        ssize_t size = read(ends[from].fd, data, sizeof data);
        bool cut = size > 0 && from == 0 && springs(trap, data, size);

        while (cut && trap->moment == CUT_INTO_SILENCE)
            pause();
        if (size <= 0 || (cut && trap->moment == CUT_BEFORE_COMMIT) ||
            send(ends[1 - from].fd, data, size, MSG_NOSIGNAL) != size)
            return;
        if (cut) {
            poll(&ends[1], 1, -1); /* the answer that the client never gets */
            return;
        }
    }
}

/* A process for each connection, which all share the trap. */
_Noreturn static void serve(int listener, unsigned port, Trap first)
{
    struct sockaddr_in address = loopback(port);
    Trap *trap =
        mmap(NULL, sizeof *trap, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (trap == MAP_FAILED)
        _exit(1);
    *trap = first;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        if (fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (server >= 0 && connect(server, (struct sockaddr *)&address, sizeof address) == 0)
            relay(trap, client, server);
        _exit(0);
    }
    _exit(1);
}

Cutter cutter_start(const char *url, const char *marker, CutMoment moment)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    const char *host = strstr(url, "@127.0.0.1:");
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    char *rest;

    if (!host)
        env_skip("a database on 127.0.0.1");
    unsigned port = (unsigned)strtoul(strchr(host, ':') + 1, &rest, 10);
    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
            listen(listener, 8) == 0 &&
            getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    const char *plain =
        env_text("%c%s", strchr(rest, '?') ? '&' : '?',
                 text_starts_with(url, "postgres") ? "sslmode=disable" : "ssl-mode=disabled");
    Cutter cutter = {fork(), env_text("%.*s@127.0.0.1:%u%s%s", (int)(host - url), url,
                                      ntohs(address.sin_port), rest, plain)};
    require(cutter.pid >= 0);
    if (cutter.pid == 0)
        serve(listener, port, (Trap){.marker = marker, .moment = moment, .state = WATCHING});
    close(listener);
    return cutter;
}

void cutter_stop(const Cutter *cutter)
{
    kill(cutter->pid, SIGKILL);
    waitpid(cutter->pid, NULL, 0);
}
