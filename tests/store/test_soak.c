/* The real program ticks TEST_TICKS times, a millisecond apart, against a store that fails one
 * request in twenty, while links keep coming. Its memory and descriptors must stay flat. */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/e2e/program.h"
#include "tests/store/rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

enum { STAGES = 10, TICKS_A_LINK = 100, LOOK_US = 5000, PATIENT_LOOKS = 60000 };

/* A sanitizer's own records grow with each new call stack; it reports leaks at exit instead. */
#if defined(__SANITIZE_ADDRESS__) || defined(__clang__)
enum { SLACK_KIB = 4096 };
#else
enum { SLACK_KIB = 512 };
#endif

static Random random_faults;
static _Atomic uint64_t ticks;
static _Atomic uint64_t faults;

static void misbehave(void *context, const ServerRequest *request, ServerFault *fault)
{
    static const ServerFault kinds[] = {
        {.status = 500, .code = "InternalError"},
        {.status = 503, .code = "SlowDown"},
        {.status = 403, .code = "AccessDenied"},
        {.status = 400, .code = "ExpiredToken"},
        {.status = 502, .body = "<html>"},
        {.status = 429},
        {.body = "{\"half\": ["},
        {.send = SEND_HALF},
        {.send = SEND_NOTHING},
    };
    static const ServerFault slow_kinds[] = {
        {.body = "silence", .send = SEND_HEADERS_ONLY},
        {.status = 503, .headers = "Retry-After: 1\r\n"},
    };

    (void)context;
    ticks += text_equal(request->key, "lineage.json");
    if (!random_percent(&random_faults, 5))
        return;
    faults++;
    *fault = random_below(&random_faults, 200) == 0
                 ? slow_kinds[random_below(&random_faults, ARRAY_LEN(slow_kinds))]
                 : kinds[random_below(&random_faults, ARRAY_LEN(kinds))];
}

typedef struct {
    long heap_kib;
    long descriptors;
} Usage;

static Usage measure(pid_t pid)
{
    Buffer status = {0};
    Usage usage = {0};
    DIR *entries = opendir(env_text("/proc/%d/fd", pid));

    require(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        usage.descriptors += *entry->d_name != '.';
    closedir(entries);
    env_read_file(env_text("/proc/%d/status", pid), &status);
    const char *line = strstr(buffer_text(&status), "RssAnon:");
    usage.heap_kib = line ? strtol(line + strlen("RssAnon:"), NULL, 10) : 0;
    buffer_free(&status);
    return usage;
}

static void await_ticks(const Following *following, uint64_t count)
{
    for (unsigned looks = 0; ticks < count; looks++, usleep(LOOK_US))
        if (looks == PATIENT_LOOKS || (looks % 200 == 199 && !measure(following->pid).heap_kib))
            stop_test("the ticks ended at %" PRIu64 "; see %s", ticks, following->log_path);
}

/* Returns the least that it used between links: a tick in progress may hold more. */
static Usage run_stage(const Following *following, Synth *writer, uint64_t links, uint64_t *row)
{
    Usage least = measure(following->pid);

    for (uint64_t i = 0; i < links; i++) {
        synth_run(writer,
                  env_text("insert t id=%" PRIu64 "; %s", *row, *row % 3 == 2 ? "grow" : "link"));
        ++*row;
        await_ticks(following, *row * TICKS_A_LINK);
        Usage usage = measure(following->pid);
        least.heap_kib =
            i == 0 || usage.heap_kib < least.heap_kib ? usage.heap_kib : least.heap_kib;
        least.descriptors =
            usage.descriptors < least.descriptors ? usage.descriptors : least.descriptors;
    }
    return least;
}

static void memory_and_descriptors_stay_flat(void **state)
{
    uint64_t links = env_number("TEST_TICKS", 2000) / TICKS_A_LINK / STAGES;
    const char *standby = env_text("%s/standby.db", env_temp_dir());
    const char *store = env_text("'s3://bucket?endpoint=%s'", http_server_endpoint(rig.server));
    Synth *writer = synth_new(synth_directory(rig.root), NULL);
    const char *sanitizer = getenv("ASAN_OPTIONS");
    Usage usage[STAGES];
    uint64_t rows = 0;

    (void)state;
    random_faults = (Random){env_number("TEST_SEED", 1)};
    print_message("seed %" PRIu64 "\n", random_faults.state);
    synth_run(writer, "table t(id int pk); full");
    rig_set_keys("reader", "secret");
    setenv("ASAN_OPTIONS", env_text("%s:quarantine_size_mb=0", sanitizer ? sanitizer : ""), 1);
    Following following =
        following_start("%s %s --interval 1ms --store-timeout 1s", store, standby);
    http_server_set_hook(rig.server, misbehave, NULL);
    for (size_t i = 0; i < STAGES; i++) {
        usage[i] = run_stage(&following, writer, links, &rows);
        print_message("%" PRIu64 " ticks, %" PRIu64 " faults: %ld KiB, %ld descriptors\n", ticks,
                      faults, usage[i].heap_kib, usage[i].descriptors);
    }
    assert_in_range(usage[STAGES - 1].heap_kib, 1, usage[2].heap_kib + SLACK_KIB);
    /* A connection that a fault closed may be open again, and a second one kept for a while. */
    assert_in_range(usage[STAGES - 1].descriptors, 1, usage[2].descriptors + 4);

    http_server_set_hook(rig.server, NULL, NULL);
    following_stop(&following);
    tailrace(0, "follow --once %s %s", store, standby);
    assert_string_equal(shell("sqlite3 %s 'select count(*) from t'", standby),
                        env_text("%" PRIu64, rows));
    synth_free(writer);
}

/* Every pass over so many requests meets faults, so it must get on in spite of them. */
static void a_large_backlog_is_worked_off(void **state)
{
    enum { SEED_CHUNKS = 500, LINKS = 1000 };
    const char *standby = env_text("%s/standby.db", env_temp_dir());
    Synth *writer = synth_new(synth_directory(rig.root), &(SynthOptions){.chunk_lines = 3});

    (void)state;
    random_faults = (Random){env_number("TEST_SEED", 1)};
    faults = 0;
    synth_table(writer, "t(id int pk)");
    for (int i = 0; i < 3 * SEED_CHUNKS; i++)
        synth_row(writer, "t", env_text("id=-%d", i + 1));
    synth_full(writer, 0);
    for (int i = 0; i < LINKS; i++) {
        synth_insert(writer, "t", env_text("id=%d", i));
        synth_link(writer, SYNTH_UNLISTED);
    }
    synth_catalog(writer);
    rig_set_keys("reader", "secret");
    http_server_set_hook(rig.server, misbehave, NULL);
    Following following =
        following_launch("'s3://bucket?endpoint=%s' %s --interval 5ms --store-timeout 2s",
                         http_server_endpoint(rig.server), standby);
    for (int passes = 0; !strstr(following_log(&following), "caught up"); passes++) {
        require(passes < 10);
        following_await_tick(&following);
    }
    following_stop(&following);
    assert_true(faults > (SEED_CHUNKS + 2 * LINKS) / 40);
    assert_string_equal(shell("sqlite3 %s 'select count(*) from t'", standby),
                        env_text("%d", 3 * SEED_CHUNKS + LINKS));
    synth_free(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(memory_and_descriptors_stay_flat),
        RIG_TEST(a_large_backlog_is_worked_off),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
