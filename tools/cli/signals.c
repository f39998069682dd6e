#include "tools/cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/timefmt.h"

enum { GRACE_MS = 800 };

static int wake_fd = -1;
static int exit_code;
static timer_t grace_timer;

static void on_signal(int number)
{
    int saved_errno = errno;

    if (number == SIGALRM)
        _exit(exit_code);
    if (number == SIGUSR1) {
        eventfd_write(wake_fd, 1);
    } else if (!stop_requested()) {
        const struct itimerspec grace = {.it_value.tv_nsec = GRACE_MS * NS_PER_MS};

        stop_request();
        timer_settime(grace_timer, 0, &grace, NULL);
    }
    errno = saved_errno;
}

void signals_install(int stop_exit_code)
{
    const struct sigaction handle = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    const struct sigaction ignore = {.sa_handler = SIG_IGN};

    exit_code = stop_exit_code;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    timer_create(CLOCK_MONOTONIC, NULL, &grace_timer);
    sigaction(SIGALRM, &handle, NULL);
    sigaction(SIGTERM, &handle, NULL);
    sigaction(SIGINT, &handle, NULL);
    sigaction(SIGUSR1, &handle, NULL);
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
}

int signals_wake_fd(void)
{
    return wake_fd;
}
