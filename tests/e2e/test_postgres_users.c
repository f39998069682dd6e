/* A real follower beside the other users of its PostgreSQL: readers that hold locks, clients of the
 * same pooler, and a network that goes silent. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "tests/e2e/cutter.h"
#include "tests/e2e/program.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

enum { PATIENCE_POLLS = 6000, POLL_US = 10000 };

#define AWAIT(condition)                       \
    for (int polls = 0; !(condition); polls++) \
    polls < PATIENCE_POLLS ? (void)usleep(POLL_US) : stop_test("never came true: %s", #condition)

static const char two_tables[] = "table a(id int pk, n int); table b(id int pk, n int);"
                                 "row a id=1,n=0; row b id=1,n=0; full";
static const char widen_both[] =
    "table a(id int pk, n int, x int); table b(id int pk, n int, x int);"
    "begin; update a id=1 -> x=7; commit; link";

static const char *psql(const char *url, const char *sql)
{
    return shell("psql -XAtq -v ON_ERROR_STOP=1 '%s' -c \"%s\"", url, sql);
}

/* Leaves the follower waiting for the test's own transaction, which has read b. */
static Following block_a_schema_change(Synth *writer, const char *store, const char *standby)
{
    synth_run(writer, two_tables);
    Following following = following_start("%s %s", store, standby);
    standby_sql(standby, "SET application_name = report; BEGIN; SELECT FROM b");
    synth_run(writer, widen_both);
    require(kill(following.pid, SIGUSR1) == 0);
    AWAIT(strstr(following_log(&following), "waits for a lock"));
    return following;
}

static void readers_pass_a_waiting_schema_change(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);
    Following following = block_a_schema_change(writer, store, standby);
    const char *holder = env_text("table b is in use by process %s (",
                                  standby_sql(standby, "SELECT pg_backend_pid()"));

    (void)scenario;
    assert_contains(following_log(&following), holder);
    assert_contains(following_log(&following), "report");
    assert_contains(tailrace_json(0, ".warnings[]", "status %s %s", store, standby), holder);
    /* The report never ends, so a reader that queued behind the change would never get through. */
    for (int i = 0; i < 5; i++)
        assert_string_equal(psql(standby, "SET lock_timeout = '20s'; SELECT * FROM a, b"),
                            "1|0|1|0");
    standby_sql(standby, "COMMIT");
    AWAIT(text_equal(standby_sql(standby, "SELECT * FROM a"), "1|0|7"));
    assert_string_equal(tailrace_json(0, ".warnings | length", "status %s %s", store, standby),
                        "0");
    following_stop(&following);
    synth_free(writer);
}

static void promote_ends_the_wait(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);
    Following following = block_a_schema_change(writer, store, standby);

    (void)scenario;
    tailrace(0, "promote %s", standby);
    following_await_exit(&following, 4);
    assert_string_equal(standby_sql(standby, "COMMIT; SELECT * FROM a"), "1|0");
    synth_free(writer);
}

/* A socket on loopback that takes connections and never answers. */
static int listen_on_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
            listen(listener, 8) == 0 &&
            getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

static const char *host_of(const char *url)
{
    const char *host = strstr(url, "@127.0.0.1:");

    if (!host)
        env_skip("a database on 127.0.0.1");
    return host + 1;
}

typedef struct {
    pid_t pid;
    const char *url;
} Pooler;

/* Debian's pgbouncer, which logs in as the standby's role. */
static Pooler pooler_start(const char *standby, const char *mode, int size)
{
    const char *directory = env_temp_dir(), *name = standby_database(standby)->name;
    const char *file = env_text("%s/pgbouncer.ini", directory);
    const char *user = strstr(standby, "://") + 3, *password = strchr(user, ':');
    const char *host = host_of(standby);
    unsigned port;

    if (env_shell(NULL, "command -v pgbouncer >/dev/null") != 0)
        env_skip("pgbouncer");
    close(listen_on_loopback(&port));
    env_write_file(
        file, slice_of(env_text(
                  "[databases]\n%s = host=127.0.0.1 port=%lu user=%.*s password=%.*s\n[pgbouncer]\n"
                  "listen_addr = 127.0.0.1\nlisten_port = %u\nunix_socket_dir =\nauth_type = any\n"
                  "pool_mode = %s\ndefault_pool_size = %d\n%s",
                  name, strtoul(strchr(host, ':') + 1, NULL, 10), (int)strcspn(user, ":@"), user,
                  password < host ? (int)(host - password - 2) : 4,
                  password < host ? password + 1 : "none", port, mode, size,
                  geteuid() == 0 ? "user = nobody\n" : "")));
    Pooler pooler = {fork(), env_text("postgres://anyone@127.0.0.1:%u/%s", port, name)};
    require(pooler.pid >= 0);
    if (pooler.pid == 0) {
        /* pgbouncer drops root, and with it the signal, so a parent that keeps it stands between.
         */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execlp("timeout", "timeout", "300", "pgbouncer", "-q", file, (char *)NULL);
        _exit(1);
    }
    AWAIT(env_shell(NULL, "pg_isready -q -d '%s'", pooler.url) == 0);
    return pooler;
}

static void pooler_stop(const Pooler *pooler)
{
    require(kill(pooler->pid, SIGTERM) == 0 && waitpid(pooler->pid, NULL, 0) > 0);
}

static void a_transaction_pooler_is_left_clean(const Scenario *scenario, const char *standby)
{
    static const char leftovers[] =
        "SELECT (SELECT string_agg(name || '=' || setting, ',') FROM pg_settings WHERE source ="
        " 'session' AND name <> 'application_name'), (SELECT count(*) FROM pg_prepared_statements),"
        " (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())";
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);
    /* With one server connection, whatever tailrace leaves is what the next client gets. */
    Pooler pooler = pooler_start(standby, "transaction", 1);
    const char *url = pooler.url, *clean = psql(url, leftovers);

    (void)scenario;
    synth_run(writer, two_tables);
    assert_contains(tailrace(4, "follow --once %s %s", store, url), "pooler in transaction mode");
    assert_contains(tailrace(4, "restore %s %s", store, url), "pool_mode = session");
    assert_contains(tailrace(4, "check %s %s", store, url), "pooler in transaction mode");
    assert_string_equal(psql(url, leftovers), clean);
    tailrace(0, "follow --once %s %s", store, standby);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(tailrace_json(0, ".state", "status %s %s", store, url), "caught_up");
        tailrace(0, "audit %s %s", store, url);
    }
    assert_contains(tailrace(0, "promote %s", url), "ready for writes");
    assert_string_equal(psql(url, leftovers), clean);
    pooler_stop(&pooler);
    synth_free(writer);
}

static void a_session_pooler_works(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);
    Pooler pooler = pooler_start(standby, "session", 10);

    (void)scenario;
    synth_run(writer, two_tables);
    Following following = following_start("%s %s", store, pooler.url);
    assert_contains(tailrace(4, "follow --once %s %s", store, pooler.url), "another follower");
    synth_run(writer, widen_both);
    following_tick(&following);
    AWAIT(text_equal(standby_sql(standby, "SELECT * FROM a"), "1|0|7"));
    following_stop(&following);
    assert_string_equal(psql(pooler.url, "SHOW session_replication_role"), "origin");
    pooler_stop(&pooler);
    synth_free(writer);
}

/* The relay keeps the server's end open, so the old process holds the follower's lock until it is
 * ended. */
static void a_silent_connection_is_replaced(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);
    Cutter cutter = cutter_start(standby, "hush", CUT_INTO_SILENCE);

    (void)scenario;
    synth_run(writer, "table t(id int pk, v text); full");
    Following following =
        following_start("%s '%s' --target-timeout 2s --interval 100ms", store, cutter.url);
    synth_run(writer, "begin; insert t id=1,v=hush; commit; link");
    AWAIT(text_equal(standby_sql(standby, "SELECT * FROM t"), "1|hush"));
    assert_contains(following_log(&following), "went silent");
    following_stop(&following);
    cutter_stop(&cutter);
    synth_free(writer);
}

static void a_long_statement_is_not_cut(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = synth_new(synth_directory(store), NULL);

    (void)scenario;
    synth_run(writer, "table t(id int pk); full");
    tailrace(0, "follow --once %s %s", store, standby);
    standby_sql(standby, "ALTER TABLE t ADD CHECK (pg_sleep(5)::text = '')");
    synth_run(writer, "begin; insert t id=1; commit; link");
    tailrace(0, "follow --once %s %s --target-timeout 3s", store, standby);
    assert_string_equal(standby_sql(standby, "SELECT * FROM t"), "1");
    synth_free(writer);
}

static void a_silent_host_is_passed_over(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir(), *host = host_of(standby);
    Synth *writer = synth_new(synth_directory(store), NULL);
    unsigned port;
    int listener = listen_on_loopback(&port);
    const char *first = env_text("%.*s127.0.0.1:%u", (int)(host - standby), standby, port);

    (void)scenario;
    synth_run(writer, two_tables);
    assert_contains(tailrace(0, "follow --once %s '%s,%s' --target-timeout 2s", store, first, host),
                    "trying the next host");
    assert_string_equal(standby_sql(standby, "SELECT * FROM a"), "1|0");
    assert_contains(tailrace(1, "status %s '%s/x' --target-timeout 200ms", store, first),
                    "no answer in time");
    close(listener);
    synth_free(writer);
}

int main(void)
{
    static const Scenario scenarios[] = {
        {"readers pass a waiting schema change", ON_POSTGRES | ON_POSTGRES_OWNER,
         .run = readers_pass_a_waiting_schema_change},
        {"promote ends the wait", ON_POSTGRES, .run = promote_ends_the_wait},
        {"a transaction pooler is left clean", ON_POSTGRES | ON_POSTGRES_OWNER,
         .run = a_transaction_pooler_is_left_clean},
        {"a session pooler works", ON_POSTGRES, .run = a_session_pooler_works},
        {"a silent connection is replaced", ON_POSTGRES | ON_POSTGRES_OWNER,
         .run = a_silent_connection_is_replaced},
        {"a long statement is not cut", ON_POSTGRES_OWNER, .run = a_long_statement_is_not_cut},
        {"a silent host is passed over", ON_POSTGRES, .run = a_silent_host_is_passed_over},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
