#include "broker/ticker.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"

/* Sleeps until a tick is due or asked for. False if the following should end. */
static bool await(const Ticker *ticker, Store *store, Pace *pace, int64_t due_ms)
{
    for (int64_t now_ms; (now_ms = clock_real_ms()) < due_ms && !stop_requested();) {
        struct pollfd watched[] = {{.fd = ticker->wake_fd, .events = POLLIN},
                                   {.fd = store->watch_fd, .events = POLLIN},
                                   {.fd = ticker->out_fd},
                                   {.fd = stop_fd(), .events = POLLIN}};
        eventfd_t count;

        if (poll(watched, ARRAY_LEN(watched), (int)MIN(due_ms - now_ms, INT32_MAX)) <= 0)
            continue;
        if (watched[2].revents)
            return false;
        bool asked = watched[0].revents && eventfd_read(ticker->wake_fd, &count) == 0;
        if ((watched[1].revents && store_drain_watch(store)) || asked) {
            int64_t woken_ms = pace_wake(pace, clock_real_ms());

            due_ms = MIN(due_ms, woken_ms);
        }
    }
    return !stop_requested();
}

bool ticker_run(const Ticker *ticker, const ReplayParts *parts, Error *err)
{
    bool is_behind = true, done = false;
    Pace pace;

    pace_init(&pace, &ticker->pace, random_from_system());
    for (;;) {
        int64_t started_ms = clock_real_ms();
        uint64_t requests = parts->store->counts.requests;
        TokenNews news;
        bool ok = chain_cache_poll(parts->cache, &news, err);

        is_behind |= ok && news.changed;
        if (ok && is_behind) {
            ok = ticker->catch_up(ticker->context, &done, err);
            is_behind = !ok;
        }
        if (ok ? done : !error_may_pass(err))
            return ok || err->kind == ERROR_STOPPED;
        if (!ok)
            log_failure(LOG_WARN, err, "it will be tried again");
        /* Compaction or a prune may have moved what the chain named. */
        if (!ok && err->kind == ERROR_UNSETTLED)
            chain_cache_drop(parts->cache);
        log_debug("tick: %d requests", (int)(parts->store->counts.requests - requests));

        PacePlan plan = pace_next(&pace, &(PaceTick){.started_ms = started_ms,
                                                     .ended_ms = clock_real_ms(),
                                                     .failed = !ok,
                                                     .progressed = ok && news.changed,
                                                     .new_links = news.changed,
                                                     .fresh_ms = news.fresh_ms,
                                                     .hold_until_ms = parts->store->hold_until_ms});
        if (!await(ticker, parts->store, &pace, plan.due_ms))
            return true;
    }
}
