/* The MySQL driver among other users: a server with odd settings, readers in the way of a schema
 * change, and a connection that goes silent. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/task.h"
#include "tests/e2e/cutter.h"
#include "tests/replay/target/rig.h"

enum { PATIENCE_POLLS = 6000, POLL_US = 10000 };

#define AWAIT(condition)                       \
    for (int polls = 0; !(condition); polls++) \
    polls < PATIENCE_POLLS ? (void)usleep(POLL_US) : stop_test("never came true: %s", #condition)

static const char keyed[] = "t(id int pk, v text)";

static void use(Rig *rig, const char *url, int64_t timeout_ms)
{
    target_close(rig->target);
    rig->target = target_open(url, &rig->err);
    require_ok(rig->target, rig->err);
    rig->target->timeout_ms = timeout_ms;
    require_ok(rig->target->ops->connect(rig->target, &rig->err), rig->err);
}

static const char *client(const char *directory, const char *sql)
{
    Buffer output = {0};
    int status = env_shell(&output, "mariadb --no-defaults -N -S %s/socket -u root -e \"%s\"",
                           directory, sql);
    const char *text = status == 0 ? env_text("%s", buffer_text(&output)) : NULL;

    buffer_free(&output);
    return text;
}

/* These settings hold for a whole server, so it is one of the test's own, on a socket. */
static pid_t start_odd_server(const char *directory)
{
    static const char small[] =
        "--no-defaults --innodb-log-file-size=4M --innodb-buffer-pool-size=16M";

    if (env_shell(NULL, "PATH=$PATH:/usr/sbin command -v mariadbd mariadb-install-db") != 0)
        env_skip("MariaDB's server");
    require(env_shell(NULL,
                      "mariadb-install-db %s --force --skip-test-db "
                      "--auth-root-authentication-method=normal --datadir=%s/data",
                      small, directory) == 0);
    const char *command = env_text(
        "PATH=$PATH:/usr/sbin exec mariadbd %s --user=\"$(id -un)\" --datadir=%s/data "
        "--socket=%s/socket"
        " --skip-networking --skip-character-set-client-handshake --character-set-server=latin1"
        " --default-time-zone=+05:30 "
        "--sql-mode=NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,NO_ZERO_DATE"
        " --init-connect='SET NAMES latin1, div_precision_increment = 0, autocommit = 0; USE "
        "elsewhere'"
        " >%s/log 2>&1",
        small, directory, directory, directory);
    pid_t pid = fork();

    require(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(1);
    }
    AWAIT(client(directory, "DO 0"));
    return pid;
}

static void no_setting_of_the_server_changes_a_value(Rig *rig)
{
    const char *directory = env_temp_dir();
    pid_t server = start_odd_server(directory);
    json_t *json = rig_schema_json(
        "t(id int pk, v text, at timestamptz, third numeric(6,4) generated (id / 3))",
        DIALECT_MYSQL);

    /* init_connect is not run for a user with every right. */
    require(client(directory,
                   "CREATE DATABASE d; CREATE DATABASE elsewhere; CREATE USER u@localhost;"
                   "GRANT ALL ON d.* TO u@localhost; GRANT ALL ON elsewhere.* TO u@localhost"));
    use(rig, env_text("mysql://u@localhost/d?socket=%s/socket", directory),
        TARGET_DEFAULT_TIMEOUT_MS);
    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL),
                    "1,café\\,2020-01-01 00:00:00+00");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,,NULL")));
    const char *stored = client(
        directory, "SELECT id, hex(convert(v USING utf8mb4)), unix_timestamp(at), third FROM d.t");
    rig->target->ops->disconnect(rig->target);
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    require(stored);
    assert_string_equal(stored, "1\t636166C3A95C\t1577836800.000000\t0.3333\n2\t\tNULL\t0.6667\n");
}

typedef struct {
    Rig *rig;
    const Schema *to;
} Migration;

static bool migrate(void *context, Error *err)
{
    Migration *m = context;

    return m->rig->target->ops->migrate(m->rig->target, m->rig->schema, m->to, (Sequences){0},
                                        &(Fault){0}, err);
}

static const char *blocker(Rig *rig)
{
    const char *text;

    require_ok(rig->other->ops->connect(rig->other, &rig->err) &&
                   rig->other->ops->read_blocker(rig->other, &rig->arena, &text, &rig->err),
               rig->err);
    return text;
}

static void a_schema_change_lets_new_readers_past_an_old_one(Rig *rig)
{
    Database *reader = database_new(DATABASE_MYSQL);
    Task task = {0};

    rig_seed(rig, keyed, "1,a");
    Migration migration = {rig, rig_schema(rig, "t(id int pk, v text, n int)")};
    const char *old_reader =
        database_sql(rig->database, "BEGIN; SELECT * FROM t; SELECT connection_id()");
    task_start(&task, true, migrate, &migration);

    /* The server itself fails a reader that has waited for two seconds. Each of these arrives while
     * an attempt is queued behind the old reader. */
    for (int i = 0; i < 2; i++) {
        AWAIT(*database_sql(reader,
                            "SELECT id FROM information_schema.processlist WHERE db = '%s'"
                            " AND state LIKE '%%metadata lock'",
                            rig->database->name));
        assert_string_equal(database_sql(reader, "SET lock_wait_timeout = 2; SELECT v FROM %s.t",
                                         rig->database->name),
                            "a");
    }
    AWAIT(*blocker(rig));
    assert_contains(blocker(rig), "table t is in use");
    assert_contains(blocker(rig), env_text("by connection %s ", old_reader));
    database_sql(rig->database, "COMMIT");
    require_ok(task_wait(&task, &rig->err), rig->err);
    assert_sql(rig, "SELECT * FROM t", "1|a|NULL");
    assert_string_equal(blocker(rig), "");
    assert_sql(rig, "SHOW TABLES", "t\ntailrace_cursor\ntailrace_schema");
}

static void a_schema_change_that_waits_gives_way_to_promote(Rig *rig)
{
    Task task = {0};

    rig_seed(rig, keyed, "1,a");
    Migration migration = {rig, rig_schema(rig, "t(id int pk)")};
    database_sql(rig->database, "BEGIN; SELECT * FROM t");
    task_start(&task, true, migrate, &migration);
    AWAIT(*blocker(rig));
    CursorRow fence = rig_cursor(rig);
    fence.promoted = true;
    require_ok(rig->other->ops->write_cursor(rig->other, &fence, &rig->err), rig->err);
    assert_fails(rig, task_wait(&task, &rig->err), ERROR_BUSY);
    assert_sql(rig, "COMMIT; SELECT * FROM t", "1|a");
    assert_string_equal(blocker(rig), "");
}

static void a_silent_connection_is_replaced_and_its_locks_freed(Rig *rig)
{
    Cutter cutter = cutter_start(rig->database->url, "goes silent", CUT_INTO_SILENCE);
    Fault fault;

    rig_seed(rig, keyed, "1,a");
    use(rig, cutter.url, 1500);
    AWAIT(rig->target->ops->lock(rig->target, &rig->err));
    RowSet first = rig_set(rig, ROWS_UPDATE, "t", "id", "v", "1,b");
    RowSet second = rig_inserts(rig, "t", "2,goes silent");
    rig_begin(rig);
    rig_write(rig, &first, 1);
    assert_fails(rig, TRY(rig, write, &second, 1, &fault), ERROR_TRANSIENT);
    assert_contains(rig->err.message, "no sign of life for 1.5s");

    /* The server still has the old session, with the follower's lock and a locked row. */
    rig_reconnect(rig);
    require_ok(rig->target->ops->lock(rig->target, &rig->err), rig->err);
    rig_apply(rig, SETS(first, second));
    assert_rows(rig, "t", "1,b;2,goes silent");
    rig->target->ops->disconnect(rig->target);
    cutter_stop(&cutter);
}

static void a_long_statement_that_is_alive_is_not_cut(Rig *rig)
{
    rig_seed(rig, keyed, "");
    database_sql(rig->database, "DROP TABLE t; CREATE VIEW t AS SELECT 1 AS id, sleep(3) AS v");
    use(rig, rig->database->url, 1500);
    assert_rows(rig, "t", "1,0");
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(no_setting_of_the_server_changes_a_value),
        RIG_TEST(a_schema_change_lets_new_readers_past_an_old_one),
        RIG_TEST(a_schema_change_that_waits_gives_way_to_promote),
        RIG_TEST(a_silent_connection_is_replaced_and_its_locks_freed),
        RIG_TEST(a_long_statement_that_is_alive_is_not_cut),
    };

    return rig_run(tests, ARRAY_LEN(tests), (DatabaseKind[]){DATABASE_MYSQL}, 1);
}
