#include "broker/loop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/stop.h"

/* Sleeps until the broker is due, or something happens. True if that calls for a tick. */
static bool await(const Broker *broker, Store *store, int wake_fd)
{
    struct pollfd watched[] = {{.fd = wake_fd, .events = POLLIN},
                               {.fd = store->watch_fd, .events = POLLIN},
                               {.fd = stop_fd(), .events = POLLIN}};
    int64_t wait_ms = broker_due_ms(broker) - clock_real_ms();
    eventfd_t count;

    if (poll(watched, ARRAY_LEN(watched), (int)MAX(wait_ms, 0)) <= 0)
        return false;
    bool asked = watched[0].revents && eventfd_read(wake_fd, &count) == 0;
    return (watched[1].revents && store_drain_watch(store)) || asked;
}

bool loop_run(Broker *broker, Store *store, int wake_fd, Error *err)
{
    while (broker_step(broker, err)) {
        if (broker_state(broker) == BROKER_DONE)
            return true;
        if (await(broker, store, wake_fd))
            broker_wake(broker);
    }
    return false;
}
