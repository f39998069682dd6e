#include "base/log.h"
#include "base/stop.h"
#include "broker/listener.h"
#include "broker/loop.h"
#include "broker/notifier.h"
#include "tools/cli/commands/replaying.h"
#include "tools/cli/output/output.h"
#include "tools/cli/signals.h"

static void log_stop(const Broker *broker)
{
    const SeenCursor *seen = broker_seen_cursor(broker);
    Buffer place = {0};

    if (*seen->link_id)
        seen_cursor_describe_place(seen, &place);
    log_info("stopped%s%s", place.size ? " at " : "", buffer_text(&place));
    buffer_free(&place);
}

static bool follow(Run *run, Broker *broker, Error *err)
{
    bool ok = run->options.once ? replaying_once(run, broker, err)
                                : loop_run(broker, run->parts.store, signals_wake_fd(), err);

    if (!ok && err->kind != ERROR_STOPPED)
        return false;
    if (!ok || !run->options.once)
        log_stop(broker);
    if (run->options.json)
        output_json(replaying_report(broker));
    return true;
}

bool follow_run(Run *run, Error *err)
{
    const char *address = run->options.listen;
    Broker *broker = replaying_start(run, err);
    Listener *listener = NULL;
    bool ok = false;

    if (!broker)
        return false;
    Monitor *monitor = broker_monitor(broker);
    if (address) {
        listener = listener_open(address, monitor, run->parts.store, signals_wake_fd(), err);
        if (!listener)
            goto done;
        log_info("listening on %s", listener_url(listener));
    }
    Notifier *notifier = notifier_start(monitor);
    ok = follow(run, broker, err);
    notifier_stop(notifier);
done:
    /* Ends a scrape's read of the store, which closing would wait for. */
    stop_request();
    listener_close(listener);
    replaying_end(run, broker);
    return ok;
}
