#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "broker/address.h"
#include "broker/listener.h"
#include "tests/broker/stage.h"
#include "tests/e2e/program.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    Stage *stage;
    Listener *listener;
    int wake_fd;
    const char *in_seed, *in_link; /* what was served in the middle of a replay */
} Served;

static int serve(void **state)
{
    Served *s = mem_alloc(1, sizeof *s);
    Error err;

    s->stage = stage_new((BrokerOptions){0});
    s->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    s->listener = listener_open("0", broker_monitor(s->stage->broker), s->stage->parts.store,
                                s->wake_fd, &err);
    require_ok(s->listener, err);
    *state = s;
    return 0;
}

static int stop_serving(void **state)
{
    Served *s = *state;

    listener_close(s->listener);
    close(s->wake_fd);
    stage_free(s->stage);
    free(s);
    return 0;
}

/* The body, then the HTTP status. */
static const char *fetch(const Served *s, const char *flags, const char *path)
{
    return shell("curl -sS --noproxy '*' -w '%%{http_code}' %s '%s%s'", flags,
                 listener_url(s->listener), path);
}

static void metrics_have_the_documented_names(void **state)
{
    static const char *const lines[] = {
        "\ntailrace_lag_seconds 0\n",
        "\ntailrace_pending_links 0\n",
        "\ntailrace_apply_delay_seconds 0\n",
        "\ntailrace_state{state=\"caught_up\"} 1\n",
        "\ntailrace_state{state=\"behind\"} 0\n",
        "\ntailrace_last_success_timestamp_seconds 1780000002\n",
        "\ntailrace_writer_heartbeat_timestamp_seconds 1780000002\n",
        "\ntailrace_prune_margin_links 1\n",
        "\ntailrace_ticks_total{result=\"applied\"} 1\n",
        "\ntailrace_links_applied_total 2\n",
        "\ntailrace_rows_applied_total{op=\"insert\"} 2\n",
        "\ntailrace_store_requests_total{code=\"304\"} 0\n",
        "\n# TYPE tailrace_store_bytes_total counter\n",
        "\ntailrace_store_retries_total 0\n",
        "\ntailrace_errors_total{kind=\"transient\"} 0\n",
    };
    Served *s = *state;

    synth_heartbeat(s->stage->writer);
    stage_run(s->stage, 0);
    const char *metrics = fetch(s, "", "/metrics");
    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        assert_contains(metrics, lines[i]);
}

static void readiness_follows_the_last_tick(void **state)
{
    Served *s = *state;

    assert_string_equal(fetch(s, "", "/readyz"), "not seeded yet\n503");
    stage_run(s->stage, 0);
    assert_string_equal(fetch(s, "", "/readyz"), "ok\n200");
    s->stage->store_fault = ERROR_TRANSIENT;
    stage_run(s->stage, MINUTE_MS);
    assert_contains(fetch(s, "", "/readyz"), "the store is down\n503");
    assert_string_equal(fetch(s, "", "/healthz"), "ok\n200");
    assert_contains(fetch(s, "", "/status"), "\"lag_seconds\": null");
    assert_contains(fetch(s, "", "/metrics"), "\ntailrace_lag_seconds NaN\n");
}

static bool scrape_at_chunks(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Served *s = context;

    (void)memory;
    (void)err;
    if (text_starts_with(read->key, "chunks/"))
        *(strstr(read->key, "_changes") ? &s->in_link : &s->in_seed) = fetch(s, "", "/status");
    return true;
}

static void it_answers_in_the_middle_of_a_replay(void **state)
{
    Served *s = *state;

    memory_store_set_hook(s->stage->memory, scrape_at_chunks, s);
    stage_run(s->stage, 0);
    assert_contains(s->in_seed, "\"state\": \"seeding\"");
    assert_contains(s->in_link, "\"state\": \"behind\"");
    assert_contains(s->in_link, "\"pending_links\": 1");
}

static void scrapes_share_one_read_of_the_heartbeat(void **state)
{
    Served *s = *state;

    fetch(s, "--parallel --no-progress-meter", "/metrics?[1-40]");
    fetch(s, "", "/status?[1-10]");
    assert_int_equal(stage_requests(s->stage), 1);
    s->stage->clock.now_ms += MINUTE_MS;
    fetch(s, "", "/status?[1-10]");
    assert_int_equal(stage_requests(s->stage), 2);
}

static void only_a_post_wakes_it(void **state)
{
    Served *s = *state;
    eventfd_t count;

    assert_string_equal(fetch(s, "", "/wake"), "use POST\n405");
    assert_contains(fetch(s, "-X POST", "/nowhere"), "POST /wake\n404");
    assert_int_equal(eventfd_read(s->wake_fd, &count), -1);
    assert_string_equal(fetch(s, "-X POST", "/wake"), "ok\n200");
    assert_string_equal(fetch(s, "-d '{\"Records\":[]}'", "/wake"), "ok\n200");
    assert_int_equal(eventfd_read(s->wake_fd, &count), 0);
    assert_int_equal(count, 2);
}

static void addresses_are_taken_as_typed(void **state)
{
    static const char *const loopback[] = {"0", "localhost:0", "127.0.0.1:0",
                                           "http://127.0.0.1:0/"};
    static const char *const wrong[] = {"metrics", "127.0.0.1", "70000", "::1:0", "localhost:"};
    const Served *s = *state;
    Buffer url = {0};
    Error err;

    for (size_t i = 0; i < ARRAY_LEN(loopback); i++) {
        int fd = address_listen(loopback[i], &url, &err);

        require_ok(fd >= 0, err);
        assert_true(text_starts_with(url.data, "http://127.0.0.1:"));
        close(fd);
        buffer_free(&url);
    }
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++) {
        assert_int_equal(address_listen(wrong[i], &url, &err), -1);
        assert_int_equal(err.kind, ERROR_USAGE);
    }
    assert_int_equal(address_listen(listener_url(s->listener), &url, &err), -1);
    assert_contains(err.message, "in use");
}

#define served_test(name) cmocka_unit_test_setup_teardown(name, serve, stop_serving)

int main(void)
{
    const struct CMUnitTest tests[] = {
        served_test(metrics_have_the_documented_names),
        served_test(readiness_follows_the_last_tick),
        served_test(it_answers_in_the_middle_of_a_replay),
        served_test(scrapes_share_one_read_of_the_heartbeat),
        served_test(only_a_post_wakes_it),
        served_test(addresses_are_taken_as_typed),
    };

    log_configure(LOG_SILENT, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
