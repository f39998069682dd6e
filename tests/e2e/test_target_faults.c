/* A real follower, while its target fails, is fought over or is changed behind its back. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/e2e/cutter.h"
#include "tests/e2e/program.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

enum { PATIENCE_POLLS = 12000, POLL_US = 10000 };

#define AWAIT(condition)                       \
    for (int polls = 0; !(condition); polls++) \
    polls < PATIENCE_POLLS ? (void)usleep(POLL_US) : stop_test("never came true: %s", #condition)

/* The journal has no key, so a transaction that lands twice shows. */
typedef struct {
    const char *store;
    Synth *writer;
    int transfers;
} Ledger;

static const char totals[] =
    "SELECT (SELECT n FROM a), (SELECT n FROM b), (SELECT count(*) FROM journal)";

static Ledger ledger_begin(void)
{
    Ledger ledger = {.store = env_temp_dir()};

    ledger.writer = synth_new(synth_directory(ledger.store), NULL);
    synth_run(ledger.writer, "table a(id int pk, n int); table b(id int pk, n int);"
                             "table journal(note text); row a id=1,n=0; row b id=1,n=0; full");
    return ledger;
}

static void transfer(Ledger *ledger, const char *note)
{
    int n = ++ledger->transfers;

    synth_run(ledger->writer, env_text("begin; update a id=1 -> n=%d; update b id=1 -> n=%d;"
                                       "insert journal note=%s; commit; link",
                                       n, n, note));
}

static bool answers(Database *database, const char *sql, const char *rows)
{
    return text_equal(database_sql(database, "%s", sql), rows);
}

static void await_transfers(Database *database, int n)
{
    const char *wanted = env_text("%d|%d|%d", n, n, n);

    AWAIT(answers(database, totals, wanted));
}

static void await_log(const Following *following, const char *part)
{
    AWAIT(strstr(following_log(following), part));
}

static void ledger_end(Ledger *ledger, Database *database, Following *following)
{
    await_transfers(database, ledger->transfers);
    transfer(ledger, "last");
    require(kill(following->pid, SIGUSR1) == 0);
    await_transfers(database, ledger->transfers);
    following_stop(following);
    synth_free(ledger->writer);
}

static void kill_now(const Following *following)
{
    require(kill(following->pid, SIGKILL) == 0 && waitpid(following->pid, NULL, 0) > 0);
}

/* Leaves the follower with a changed and waiting for b, which the test has locked. */
static void stall_replay(Ledger *ledger, Database *database)
{
    database_sql(database, "BEGIN; SELECT FROM b FOR UPDATE");
    transfer(ledger, "stalled");
    AWAIT(answers(database,
                  "SELECT count(*) FROM pg_locks WHERE NOT granted"
                  " AND pg_backend_pid() = ANY (pg_blocking_pids(pid))",
                  "1"));
}

static const char *server_directory;

static int run_as_postgres(const char *command)
{
    return env_shell(NULL, "cd %s && %s %s/%s", server_directory,
                     geteuid() == 0 ? "runuser -u postgres --" : "", getenv("TEST_POSTGRES_BIN"),
                     command);
}

static void stop_server(void)
{
    run_as_postgres("pg_ctl -D data -m immediate stop");
}

/* A server of the test's own, on a socket in its directory. */
static Database *private_database(void)
{
    const char *shared_url = env_text("%s", env_need("TEST_POSTGRES_URL"));

    env_need("TEST_POSTGRES_BIN");
    server_directory = env_temp_dir();
    if (geteuid() == 0)
        shell("chmod a+x %s/.. && chown postgres %s", server_directory, server_directory);
    require(run_as_postgres("initdb --no-sync -A trust -U postgres -E UTF8 --locale=C data") == 0);
    atexit(stop_server);
    require(run_as_postgres(env_text("pg_ctl -D data -l log -t 300 start -o \"-p 5432 -k %s"
                                     " -c listen_addresses= -c fsync=off\"",
                                     server_directory)) == 0);
    setenv("TEST_POSTGRES_URL",
           env_text("postgres://postgres@:5432/postgres?host=%s", server_directory), 1);
    Database *database = database_new(DATABASE_POSTGRES);
    setenv("TEST_POSTGRES_URL", shared_url, 1);
    return database;
}

static void restart_mid_replay(const Scenario *scenario, const char *unused)
{
    Database *database = private_database();
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, database->url);

    (void)scenario, (void)unused;
    stall_replay(&ledger, database);
    require(run_as_postgres("pg_ctl -D data -l log -t 300 -m immediate restart") == 0);
    database_hang_up(database);
    await_log(&following, "will retry");
    ledger_end(&ledger, database, &following);
}

static void cut_commit(const Scenario *scenario, const char *standby)
{
    CutMoment moment =
        text_equal(scenario->detail, "before") ? CUT_BEFORE_COMMIT : CUT_AFTER_COMMIT;
    Cutter cutter = cutter_start(standby, "doomed", moment);
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, cutter.url);

    transfer(&ledger, "doomed");
    await_log(&following, "will retry");
    ledger_end(&ledger, standby_database(standby), &following);
    cutter_stop(&cutter);
}

static void two_followers(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    Following first = following_start("%s '%s'", ledger.store, standby);
    Following second = following_start("%s '%s' --interval 100ms", ledger.store, standby);

    (void)scenario;
    assert_contains(tailrace(4, "follow --once %s '%s'", ledger.store, standby),
                    "another follower");
    transfer(&ledger, "by the first");
    await_transfers(standby_database(standby), 1);
    assert_null(strstr(following_log(&second), "applied"));
    kill_now(&first);
    transfer(&ledger, "by the second");
    ledger_end(&ledger, standby_database(standby), &second);
}

static void takeover(const Scenario *scenario, const char *standby)
{
    Database *database = standby_database(standby);
    Ledger ledger = ledger_begin();
    Following first = following_start("%s '%s'", ledger.store, standby);

    (void)scenario;
    stall_replay(&ledger, database);
    require(kill(first.pid, SIGSTOP) == 0);
    database_sql(database,
                 "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname"
                 " = current_database() AND application_name = 'tailrace'; COMMIT");
    Following second = following_start("%s '%s'", ledger.store, standby);
    await_transfers(database, 1);
    require(kill(first.pid, SIGCONT) == 0);
    await_log(&first, "another follower");
    following_stop(&first);
    assert_null(strstr(following_log(&first), "applied"));
    ledger_end(&ledger, database, &second);
}

static void rolled_back(const Scenario *scenario, const char *standby)
{
    Database *database = standby_database(standby);
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, standby);

    (void)scenario;
    database_sql(database, "CREATE TABLE saved AS SELECT * FROM tailrace_cursor");
    transfer(&ledger, "undone");
    await_transfers(database, 1);
    database_sql(database, "BEGIN; DELETE FROM tailrace_cursor; DELETE FROM journal;"
                           "INSERT INTO tailrace_cursor SELECT * FROM saved;"
                           "UPDATE a SET n = 0; UPDATE b SET n = 0; COMMIT");
    require(kill(following.pid, SIGUSR1) == 0);
    ledger_end(&ledger, database, &following);
}

static void swapped_for_a_clone(const Scenario *scenario, const char *standby)
{
    Database *database = standby_database(standby);
    Database *neighbour = standby_database(standby_new(ON_POSTGRES));
    Ledger ledger = ledger_begin();

    (void)scenario;
    tailrace(0, "follow --once %s '%s'", ledger.store, standby);
    database_sql(neighbour, "CREATE DATABASE %s_clone TEMPLATE %s", database->name, database->name);
    transfer(&ledger, "not in the clone");
    Following following = following_start("%s '%s'", ledger.store, standby);
    database_sql(neighbour, "DROP DATABASE %s WITH (FORCE)", database->name);
    following_tick(&following);
    database_sql(neighbour, "ALTER DATABASE %s_clone RENAME TO %s", database->name, database->name);
    require(kill(following.pid, SIGUSR1) == 0);
    ledger_end(&ledger, database, &following);
}

/* A server's disk cannot be filled from here, so a check raises the same error. */
static void server_disk_full(const Scenario *scenario, const char *standby)
{
    Database *database = standby_database(standby);
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, standby);

    (void)scenario;
    database_sql(database, "CREATE FUNCTION has_room() RETURNS boolean LANGUAGE plpgsql"
                           " AS 'BEGIN RAISE disk_full; END';"
                           "ALTER TABLE journal ADD CONSTRAINT room CHECK (has_room())");
    transfer(&ledger, "waits");
    await_log(&following, "disk space");
    await_transfers(database, 0);
    database_sql(database, "ALTER TABLE journal DROP CONSTRAINT room");
    ledger_end(&ledger, database, &following);
}

static void file_cannot_grow(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    struct rlimit limit;

    (void)scenario;
    signal(SIGXFSZ, SIG_IGN);
    Following following = following_start("%s '%s'", ledger.store, standby);
    require(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    require(prlimit(following.pid, RLIMIT_FSIZE, &(struct rlimit){MIB / 4, limit.rlim_max}, NULL) ==
            0);
    transfer(&ledger, env_text("x%0*d", (int)MIB, 0));
    await_log(&following, "will retry");
    await_transfers(standby_database(standby), 0);
    require(prlimit(following.pid, RLIMIT_FSIZE, &limit, NULL) == 0);
    ledger_end(&ledger, standby_database(standby), &following);
}

static void deadlock(const Scenario *scenario, const char *standby)
{
    Database *database = standby_database(standby);
    Ledger ledger = ledger_begin();

    (void)scenario;
    /* Whoever looks for the deadlock first is its victim. */
    database_sql(database,
                 "ALTER DATABASE %s SET deadlock_timeout = '4s'; SET deadlock_timeout = '1min'",
                 database->name);
    Following following = following_start("%s '%s'", ledger.store, standby);
    stall_replay(&ledger, database);
    database_sql(database, "SELECT FROM a FOR UPDATE; COMMIT");
    await_log(&following, "deadlock");
    ledger_end(&ledger, database, &following);
}

static void sqlite_busy(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, standby);

    (void)scenario;
    standby_sql(standby, "BEGIN IMMEDIATE");
    transfer(&ledger, "waits");
    await_log(&following, "will retry");
    standby_sql(standby, "COMMIT");
    ledger_end(&ledger, standby_database(standby), &following);
}

static bool is_seeding(Target *target)
{
    Arena arena = {0};
    Error err = {0};
    Survey survey;

    require_ok(target->ops->survey(target, &arena, &survey, &err), err);
    arena_free(&arena);
    return survey.seeding;
}

static void killed_seed(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    HttpServer *server = http_server_start(ledger.store);
    Target *observer = database_target(standby_database(standby));

    (void)scenario;
    transfer(&ledger, "after the full");
    http_server_inject(server, synth_chunk_key(ledger.writer, 0, 1), -1,
                       (ServerFault){.send = SEND_HEADERS_ONLY});
    Following doomed = following_launch("%s '%s'", http_server_http_url(server), standby);
    AWAIT(is_seeding(observer) && http_server_counts(server).gets >= 5);
    assert_non_null(database_refusal(standby_database(standby), "SELECT n FROM a"));
    kill_now(&doomed);
    AWAIT(!is_seeding(observer));
    target_close(observer);
    http_server_stop(server);
    Following following = following_start("%s '%s'", ledger.store, standby);
    ledger_end(&ledger, standby_database(standby), &following);
}

static void target_trigger(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    Following following = following_start("%s '%s'", ledger.store, standby);
    static const char effect[] = "INSERT INTO journal VALUES ('trigger');";

    (void)scenario;
    if (database_is_postgres(standby_database(standby)))
        standby_sql(standby,
                    env_text("CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS"
                             " $$BEGIN %s RETURN NEW; END$$; CREATE TRIGGER note AFTER UPDATE"
                             " ON a FOR EACH ROW EXECUTE FUNCTION note()",
                             effect));
    else
        standby_sql(
            standby,
            env_text("CREATE TRIGGER note AFTER UPDATE ON a FOR EACH ROW BEGIN %s END", effect));
    transfer(&ledger, "once");
    ledger_end(&ledger, standby_database(standby), &following);
    assert_string_equal(standby_sql(standby, "UPDATE a SET n = 9; SELECT count(*) FROM journal"),
                        "3");
}

static void foreign_zone(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    Database *database = standby_database(standby);

    (void)scenario;
    if (database_is_postgres(database))
        database_sql(database, "ALTER DATABASE %s SET timezone = 'Asia/Shanghai'", database->name);
    synth_run(ledger.writer,
              "table t(at timestamptz pk, n int); insert t at=2024-11-03 05:30:00+00,n=1;"
              "insert t at=2024-11-03 06:30:00+00,n=2; link;"
              "update t at=2024-11-03 06:30:00+00 -> n=3; link");
    shell("TZ=America/New_York '%s/tailrace' follow --once %s '%s'", env_need("TEST_BUILD_DIR"),
          ledger.store, standby);
    assert_contains(database_sql(database, "SELECT at FROM t WHERE n = 1"), "2024-11-03 05:30:00");
    assert_contains(database_sql(database, "SELECT at FROM t WHERE n = 3"), "2024-11-03 06:30:00");
    synth_free(ledger.writer);
}

static void password_stays_secret(const Scenario *scenario, const char *standby)
{
    Ledger ledger = ledger_begin();
    const char *absent = env_text("%s%cdbname=absent", standby, strchr(standby, '?') ? '&' : '?');
    const char *outputs[] = {
        tailrace(0, "follow --once --verbose %s '%s'", ledger.store, standby),
        tailrace(0, "status --json %s '%s'", ledger.store, standby),
        tailrace(0, "check %s '%s'", ledger.store, standby),
        tailrace(2, "follow --once --verbose %s '%s'", ledger.store, absent),
        tailrace(2, "follow --once %s '%s%%zz'", ledger.store, standby),
        standby_sql(standby, "SELECT * FROM tailrace_cursor, tailrace_schema"),
        tailrace(0, "promote '%s'", standby),
        tailrace(4, "follow --once %s '%s'", ledger.store, standby),
    };

    assert_contains(standby, scenario->detail);
    for (size_t i = 0; i < ARRAY_LEN(outputs); i++)
        assert_null(strstr(outputs[i], scenario->detail));
    synth_free(ledger.writer);
}

int main(void)
{
    enum { ON_BOTH_ROLES = ON_POSTGRES | ON_POSTGRES_OWNER };
    static const Scenario scenarios[] = {
        {"the target restarts mid-replay", ON_POSTGRES, restart_mid_replay, NULL, NULL},
        {"the connection drops during COMMIT, which is lost", ON_POSTGRES | ON_MARIADB, cut_commit,
         NULL, "before"},
        {"the connection drops during COMMIT, which holds", ON_POSTGRES | ON_MARIADB, cut_commit,
         NULL, "after"},
        {"two followers on one target", ON_ALL, two_followers, NULL, NULL},
        {"the lock's connection dies and another follower takes over", ON_POSTGRES, takeover, NULL,
         NULL},
        {"the target is rolled back under a running follower", ON_ALL, rolled_back, NULL, NULL},
        {"the target is cloned under a running follower", ON_POSTGRES, swapped_for_a_clone, NULL,
         NULL},
        {"target disk full", ON_POSTGRES, server_disk_full, NULL, NULL},
        {"target disk full", ON_SQLITE, file_cannot_grow, NULL, NULL},
        {"deadlock", ON_POSTGRES, deadlock, NULL, NULL},
        {"SQLITE_BUSY", ON_SQLITE, sqlite_busy, NULL, NULL},
        {"seeding is killed", ON_ALL, killed_seed, NULL, NULL},
        {"a target trigger has no second effect", ON_SQLITE | ON_BOTH_ROLES, target_trigger, NULL,
         NULL},
        {"target zone +08:00, and a time in a repeated DST hour", ON_ALL, foreign_zone, NULL, NULL},
        {"a password in the DSN", ON_POSTGRES_OWNER, password_stays_secret, NULL, "owner-secret"},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
