#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/random.h"
#include "store/driver.h"
#include "store/fetcher.h"
#include "tests/store/reading.h"
#include "tests/support/bucket.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

enum { MOST_OBJECTS = 1200 };

/* Object number n has sizes[n] bytes, and fails if that is 0. */
typedef struct {
    Store store;
    size_t sizes[MOST_OBJECTS];
    _Atomic size_t held_bytes;
    _Atomic size_t peak_bytes;
    _Atomic bool threaded;
    pthread_t owner;
} Scale;

static Request requests[MOST_OBJECTS];

static bool scale_get(Store *store, const Request *request, Object *out, Error *err)
{
    Scale *scale = (Scale *)store;
    size_t size = scale->sizes[strtoul(request->key, NULL, 10)];

    store_count(store, 200, 0);
    if (!pthread_equal(pthread_self(), scale->owner))
        scale->threaded = true;
    sched_yield();
    if (!size)
        return FAIL(err, ERROR_TRANSIENT, NULL, "broken");
    if (!request_admit(request, size, err))
        return false;
    size_t held = atomic_fetch_add(&scale->held_bytes, size) + size;
    size_t peak = scale->peak_bytes;
    while (held > peak && !atomic_compare_exchange_weak(&scale->peak_bytes, &peak, held))
        continue;
    memset(buffer_reserve(&out->body, size), 0, size);
    buffer_advance(&out->body, size);
    return true;
}

static Scale *scale_new(unsigned parallel, size_t size)
{
    static const StoreOps ops = {.get = scale_get};
    Scale *scale = mem_alloc(1, sizeof *scale);

    scale->store.ops = &ops;
    scale->store.parallel = parallel;
    scale->owner = pthread_self();
    for (size_t i = 0; i < MOST_OBJECTS; i++)
        scale->sizes[i] = size;
    return scale;
}

static void take(Fetcher *fetcher, Scale *scale, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Error err = {0};
        Object object;
        assert_int_equal(fetcher_next(fetcher, &object, &err), scale->sizes[i] != 0);
        assert_int_equal(object.body.size, scale->sizes[i]);
        scale->held_bytes -= object.body.size;
        buffer_free(&object.body);
        if (!scale->sizes[i])
            assert_contains(err.message, env_text("cannot read %zu in", i));
    }
}

static void any_mix_arrives_in_order_and_within_the_budget(void **state)
{
    enum { LARGEST = 200000 };
    uint64_t first = env_number("TEST_SEED", 1);

    (void)state;
    print_message("from seed %" PRIu64 "\n", first);
    for (uint64_t seed = first; seed < first + env_number("TEST_SEEDS", 40); seed++) {
        Random random = {seed};
        Scale *scale = scale_new(1 + (unsigned)random_below(&random, 32), 0);
        size_t count = random_below(&random, MOST_OBJECTS);
        size_t budget = random_below(&random, 3 * LARGEST);
        for (size_t i = 0; i < count; i++)
            scale->sizes[i] = random_below(&random, random_percent(&random, 10) ? LARGEST : 100);
        size_t wanted = random_percent(&random, 50) ? count : random_below(&random, count);
        Fetcher *fetcher = fetcher_new(&scale->store, requests, count, budget);
        take(fetcher, scale, wanted);
        fetcher_free(fetcher);
        /* One is in the caller's hands, and the next in line is always read. */
        assert_in_range(scale->peak_bytes, 0, budget + 2 * LARGEST);
        assert_in_range(scale->store.counts.requests, wanted, count);
        free(scale);
    }
}

static void no_thread_starts_where_it_cannot_help(void **state)
{
    static const size_t cases[][2] = {{32, 1}, {1, 50}, {0, 50}};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        Scale *scale = scale_new((unsigned)cases[i][0], 10);
        Fetcher *fetcher = fetcher_new(&scale->store, requests, cases[i][1], MIB);
        take(fetcher, scale, cases[i][1]);
        fetcher_free(fetcher);
        assert_false(scale->threaded);
        free(scale);
    }
}

static void an_outage_ends_the_reading_ahead(void **state)
{
    Scale *scale = scale_new(32, 0);
    Fetcher *fetcher = fetcher_new(&scale->store, requests, MOST_OBJECTS, MIB);

    (void)state;
    take(fetcher, scale, 1);
    fetcher_free(fetcher);
    assert_in_range(scale->store.counts.requests, 1, 32);
    free(scale);
}

static void reads_overlap_on_kept_connections(void **state)
{
    enum { COUNT = 300 };
    const char *root = env_temp_dir();
    HttpServer *server = http_server_start(root);
    Store *store = open_store(http_server_s3_url(server), NULL);

    (void)state;
    for (size_t i = 0; i < COUNT; i++)
        put_file(root, requests[i].key, requests[i].key);
    http_server_set_latency(server, 100);
    fetch_own_keys(store, requests, COUNT);
    ServerCounts counts = http_server_counts(server);
    assert_int_equal(counts.requests, COUNT);
    assert_in_range(counts.most_at_once, 2, STORE_PARALLEL_READS);
    assert_in_range(counts.connections, 2, 2 * STORE_PARALLEL_READS);
    store_close(store);
    http_server_stop(server);
}

/* The time-out is an hour, so this test would hang if the reads were waited for. */
static void freeing_abandons_silent_reads(void **state)
{
    const char *root = env_temp_dir();
    HttpServer *server = http_server_start(root);
    Store *store = open_store(http_server_s3_url(server), &(StoreOptions){.timeout_ms = 3600000});

    (void)state;
    http_server_inject(server, "", -1, (ServerFault){.body = "x", .send = SEND_HEADERS_ONLY});
    Fetcher *fetcher = fetcher_new(store, requests, 4, MIB);
    while (http_server_counts(server).requests < 4)
        sched_yield();
    fetcher_free(fetcher);
    assert_int_equal(store->counts.requests, 4);
    store_close(store);
    http_server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mix_arrives_in_order_and_within_the_budget),
        cmocka_unit_test(no_thread_starts_where_it_cannot_help),
        cmocka_unit_test(an_outage_ends_the_reading_ahead),
        cmocka_unit_test(reads_overlap_on_kept_connections),
        cmocka_unit_test(freeing_abandons_silent_reads),
    };

    test_aws_reset();
    for (size_t i = 0; i < MOST_OBJECTS; i++)
        requests[i] = (Request){.key = env_text("%zu", i), .limit_bytes = MIB};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
