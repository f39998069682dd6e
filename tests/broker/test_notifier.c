#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"
#include "broker/notifier.h"
#include "tests/broker/stage.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

enum { PATIENCE_MS = 60000, SEVERAL_PINGS_MS = 200 };

static int socket_fd;

/* Empty if none comes in time. */
static const char *receive(int timeout_ms)
{
    char text[2048];
    bool arrived = poll(&(struct pollfd){.fd = socket_fd, .events = POLLIN}, 1, timeout_ms) > 0;
    ssize_t size = arrived ? recv(socket_fd, text, sizeof text, 0) : 0;

    require(size >= 0);
    return env_text("%.*s", (int)size, text);
}

static const char *await(const char *part)
{
    int64_t deadline_ms = clock_real_ms() + PATIENCE_MS;

    while (clock_real_ms() < deadline_ms) {
        const char *text = receive(PATIENCE_MS);

        if (strstr(text, part))
            return text;
    }
    stop_test("no message has %s", part);
}

static int play_systemd(void **state)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    (void)state;
    snprintf(address.sun_path, sizeof address.sun_path, "%s/notify", env_temp_dir());
    socket_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    require(socket_fd >= 0 && bind(socket_fd, (struct sockaddr *)&address, sizeof address) == 0);
    setenv("NOTIFY_SOCKET", address.sun_path, 1);
    setenv("WATCHDOG_USEC", "30000", 1);
    unsetenv("WATCHDOG_PID");
    return 0;
}

static int close_socket(void **state)
{
    (void)state;
    return close(socket_fd);
}

static void it_reports_readiness_state_and_life(void **state)
{
    Stage *stage = stage_new((BrokerOptions){0});
    Notifier *notifier = notifier_start(broker_monitor(stage->broker));

    (void)state;
    assert_string_equal(receive(SEVERAL_PINGS_MS), "");
    stage_run(stage, 0);
    assert_contains(await("STATUS="), "READY=1\n");
    await("WATCHDOG=1");
    stage->store_fault = ERROR_TRANSIENT;
    stage_run(stage, MINUTE_MS);
    assert_contains(await("the store is down"), "STATUS=behind");

    stage->clock.now_ms += HOUR_MS;
    for (int queued = 0; *receive(SEVERAL_PINGS_MS); queued++)
        require(queued < 600);
    notifier_stop(notifier);
    assert_string_equal(receive(PATIENCE_MS), "STOPPING=1\n");
    stage_free(stage);
}

static bool take_a_day_to_seed(void *context, MemoryStore *memory, const MemoryRead *read,
                               Error *err)
{
    Stage *stage = context;

    (void)memory;
    (void)err;
    if (!strstr(read->key, "chunks/public__t"))
        return true;
    assert_contains(await("READY=1"), "STATUS=seeding");
    stage->clock.now_ms += 24 * HOUR_MS;
    /* More than the socket can have queued from before. */
    for (int i = 0; i < 30; i++)
        await("WATCHDOG=1");
    return true;
}

static void a_long_seed_keeps_the_watchdog_fed(void **state)
{
    Stage *stage = stage_new((BrokerOptions){0});
    Notifier *notifier = notifier_start(broker_monitor(stage->broker));
    int64_t started_ms = stage->clock.now_ms;
    ReplayOutcome outcome;
    Error err;

    (void)state;
    memory_store_set_hook(stage->memory, take_a_day_to_seed, stage);
    require_ok(broker_tick(stage->broker, &outcome, &err), err);
    assert_int_equal(stage->clock.now_ms - started_ms, 24 * HOUR_MS);
    notifier_stop(notifier);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_reports_readiness_state_and_life, play_systemd,
                                        close_socket),
        cmocka_unit_test_setup_teardown(a_long_seed_keeps_the_watchdog_fed, play_systemd,
                                        close_socket),
    };

    log_configure(LOG_SILENT, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
