#include "base/stop.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static atomic_bool requested;
static atomic_int event = -1;

static void open_event(void)
{
    event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (requested)
        eventfd_write(event, 1);
}

void stop_request(void)
{
    requested = true;
    if (event >= 0)
        eventfd_write(event, 1);
}

bool stop_requested(void)
{
    return requested;
}

bool stop_check(Error *err)
{
    return !requested || FAIL(err, ERROR_STOPPED, NULL, "stopped by a signal");
}

int stop_fd(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, open_event);
    return event;
}

void stop_reset(void)
{
    eventfd_t count;

    requested = false;
    eventfd_read(stop_fd(), &count);
}
