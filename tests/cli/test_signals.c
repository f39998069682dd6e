/* A running follow or restore: what stops it, wakes it and ends it. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/cli/scene.h"
#include "tests/support/http_server.h"

static void stall_changes(void *marker, const ServerRequest *request, ServerFault *fault)
{
    if (!strstr(request->key, "_changes/"))
        return;
    fault->send = SEND_HEADERS_ONLY;
    mkdir(marker, 0700);
}

/* Runs tailrace until the server is sending it a chunk that never ends, then sends it a signal. */
static const char *interrupt(const Scene *scene, const char *command, const char *signal,
                             int status)
{
    HttpServer *server = http_server_start(scene->store);
    const char *marker = env_text("%s/asked", env_temp_dir());
    Buffer output = {0};

    http_server_set_hook(server, stall_changes, (void *)marker);
    int found =
        env_shell(&output,
                  "env --default-signal \"$TEST_BUILD_DIR/tailrace\" %s %s %s & "
                  "while [ ! -e %s ] && kill -0 $!; do sleep 0.02; done; kill -%s $!; wait $!",
                  command, http_server_http_url(server), scene->db, marker, signal);
    const char *text = env_text("%s", buffer_text(&output));

    buffer_free(&output);
    http_server_stop(server);
    if (found != status)
        stop_test("exit %d instead of %d: %s", found, status, text);
    return text;
}

static void sigterm_during_replay(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    interrupt(&scene, "follow", "TERM", 0);
    assert_string_equal(tailrace_json(0, ".state", "status %s %s", scene.store, scene.db),
                        "behind");
    tailrace(0, "audit %s %s", scene.store, scene.db);
    scene_free(&scene);
}

static void an_interrupted_restore_fails_and_can_go_on(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);

    (void)state;
    interrupt(&scene, "restore", "INT", 1);
    assert_contains(tailrace(0, "restore %s %s", scene.store, scene.db), "(0/1000300)");
    scene_free(&scene);
}

static void sigterm_during_backoff(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    HttpServer *server = http_server_start(scene.store);

    (void)state;
    http_server_inject(server, "", -1,
                       (ServerFault){.status = 503, .headers = "Retry-After: 3000\r\n"});
    Following following = following_start("%s %s", http_server_http_url(server), scene.db);
    following_stop(&following);
    assert_contains(following_log(&following), "will retry");
    assert_contains(tailrace(1, "follow %s %s --once", http_server_http_url(server), scene.db),
                    "\n  the target is unchanged");
    assert_int_equal(access(scene.db, F_OK), -1);
    http_server_stop(server);
    scene_free(&scene);
}

static void sigusr1_ticks_now(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    HttpServer *server = http_server_start(scene.store);
    Following following = following_start("%s %s", http_server_http_url(server), scene.db);

    (void)state;
    following_tick(&following);
    assert_contains(following_log(&following), "tick: 2 requests, 2 unchanged (304), 0 B, ");
    following_stop(&following);
    http_server_stop(server);
    scene_free(&scene);
}

static void a_write_to_a_directory_wakes_it(void **state)
{
    Scene scene = scene_new(scene_shop, NULL);
    Following following = following_start("%s %s", scene.store, scene.db);

    (void)state;
    synth_run(scene.writer, "insert log line=z; link");
    while (!strstr(following_log(&following), "at 0/1000400"))
        following_await_tick(&following);
    following_stop(&following);
    assert_string_equal(shell("sqlite3 %s 'SELECT count(*) FROM log'", scene.db), "4");
    scene_free(&scene);
}

static void until_a_rotated_full_says_why_it_waits(void **state)
{
    Scene scene = scene_new("table t(id int pk); full; insert t id=1; link", NULL);
    const char *both = env_text("%s %s", scene.store, scene.db);

    (void)state;
    tailrace(0, "follow %s --once", both);
    const char *full = synth_run(scene.writer, "insert t id=2; row t id=1; row t id=2; full");
    assert_contains(tailrace(0, "restore %s --until %s", both, full),
                    env_text("warning: %.8s is a rotated full", full));

    Following following = following_start("%s --until %s", both, full);
    synth_run(scene.writer, "insert t id=3; link");
    following_await_exit(&following, 0);
    assert_contains(following_log(&following),
                    env_text("waiting for --until: %.8s is a rotated full", full));
    assert_string_equal(shell("sqlite3 %s 'SELECT group_concat(id) FROM t'", scene.db), "1,2");
    scene_free(&scene);
}

/* SIGXFSZ would end the program without a word. */
static void a_file_size_limit_is_an_error(void **state)
{
    static const char limited[] = "ulimit -f 0; \"$TEST_BUILD_DIR/tailrace\"";
    Scene scene = scene_new(scene_shop, NULL);
    Buffer output = {0};

    (void)state;
    assert_int_equal(env_shell(&output, "%s restore %s %s", limited, scene.store, scene.db), 1);
    assert_contains(buffer_text(&output), "file-size limit");
    assert_int_equal(env_shell(&output, "(%s changes %s >%s.txt)", limited, scene.store, scene.db),
                     1);
    assert_contains(buffer_text(&output), "File too large");
    tailrace(0, "restore %s %s", scene.store, scene.db);
    buffer_free(&output);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigterm_during_replay),
        cmocka_unit_test(an_interrupted_restore_fails_and_can_go_on),
        cmocka_unit_test(sigterm_during_backoff),
        cmocka_unit_test(a_file_size_limit_is_an_error),
        cmocka_unit_test(sigusr1_ticks_now),
        cmocka_unit_test(a_write_to_a_directory_wakes_it),
        cmocka_unit_test(until_a_rotated_full_says_why_it_waits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
