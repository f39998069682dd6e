/* What only SQLite has: a file, its lock and its loose types; and the scratch target. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/task.h"
#include "base/text.h"
#include "tests/replay/target/rig.h"

static const char keyed[] = "t(id int pk, v text)";

static void use(Rig *rig, Target *target)
{
    require_ok(target, rig->err);
    target_close(rig->target);
    rig->target = target;
}

static void values_keep_their_storage_class(Rig *rig)
{
    rig_seed(rig, "t(id int pk, s text, d numeric, f double, at timestamptz, a int[])",
             "1,007,1.50,-0,2024-01-02 03:04:05.12+00,{1};2,1e3,7,NaN,NULL,NULL");
    assert_sql(rig,
               "SELECT quote(s), quote(d), typeof(f), datetime(at), json_array_length(a) FROM t",
               "'007'|'1.50'|real|2024-01-02 03:04:05|1\n'1e3'|'7'|text|NULL|NULL");
    assert_rows(rig, "t", "1,007,1.50,-0,2024-01-02 03:04:05.12+00,{1};2,1e3,7,NaN,NULL,NULL");
    assert_sql(rig, "PRAGMA journal_mode", "wal");
}

static void a_failed_first_seed_leaves_no_file(Rig *rig)
{
    SeedPlan plan = {.schema = rig->schema = rig_schema(rig, keyed)};
    RowSet twice = rig_inserts(rig, "t", "1,a;1,b");

    assert_int_equal(rig_read_cursor(rig, rig->target).generation, 0);
    assert_int_not_equal(access(rig->database->name, F_OK), 0);
    MUST(rig, seed_begin, &plan);
    assert_fails(rig, TRY(rig, seed_rows, &twice), ERROR_REFUSED);
    require_ok(rig->target->ops->seed_discard(rig->target, &rig->err), rig->err);
    assert_int_not_equal(env_shell(NULL, "ls '%s'*", rig->database->name), 0);
}

static void a_file_that_is_no_database_is_left_alone(Rig *rig)
{
    const char *text = "These are somebody's notes, and long enough to hold a header.\n";
    Buffer after = {0};

    env_write_file(rig->database->name, slice_of(text));
    assert_fails(rig, rig->other->ops->connect(rig->other, &rig->err), ERROR_REFUSED);
    assert_contains(rig->err.message, "not a database");
    env_read_file(rig->database->name, &after);
    assert_string_equal(buffer_text(&after), text);
    buffer_free(&after);
    use(rig, target_open(env_text("%s/none/x.db", env_temp_dir()), &rig->err));
    assert_fails(rig, rig->target->ops->connect(rig->target, &rig->err), ERROR_USAGE);
}

static void the_lock_ends_with_its_process_and_holds_through_a_link(Rig *rig)
{
    const char *link = env_text("%s/link.db", env_temp_dir());
    int ready[2];
    bool locked;

    require(symlink(rig->database->name, link) == 0 && pipe(ready) == 0);
    use(rig, target_open(link, &rig->err));
    pid_t child = fork();
    if (child == 0) {
        locked = rig->other->ops->lock(rig->other, &rig->err);
        if (write(ready[1], &locked, sizeof locked) == sizeof locked)
            sleep(60);
        _exit(1);
    }
    require(read(ready[0], &locked, sizeof locked) == sizeof locked && locked);
    bool taken = rig->target->ops->lock(rig->target, &rig->err);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(ready[0]);
    close(ready[1]);
    assert_fails(rig, taken, ERROR_BUSY);
    require_ok(rig->target->ops->lock(rig->target, &rig->err), rig->err);
}

static void the_target_is_rolled_back_under_a_running_follower(Rig *rig)
{
    const char *copy = env_text("%s.copy", rig->database->name);

    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database, "VACUUM INTO '%s'", copy);
    database_hang_up(rig->database);
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,b")));
    require(rename(copy, rig->database->name) == 0);
    assert_rows(rig, "t", "1,a");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "3,c")));
    assert_sql(rig, "SELECT group_concat(id), (SELECT * FROM pragma_integrity_check) FROM t",
               "1,3|ok");
}

static void sqlite_busy_is_transient(Rig *rig)
{
    rig_seed(rig, keyed, "");
    database_sql(rig->database, "BEGIN IMMEDIATE");
    assert_fails(rig, TRY(rig, begin, TX_WRITE), ERROR_TRANSIENT);
    database_sql(rig->database, "COMMIT");
    rig_apply(rig, SETS(rig_inserts(rig, "t", "1,a")));
}

static void a_full_disk_is_transient_and_lands_nothing(Rig *rig)
{
    struct rlimit limit;
    Fault fault;

    rig_seed(rig, keyed, "0,a");
    RowSet many = rig_inserts(rig, "t", rig_series("#,some text that takes up room", 1, 20000));
    require(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, limit.rlim_max}) == 0);
    bool ok = TRY(rig, begin, TX_WRITE) && TRY(rig, write, &many, 1, &fault) &&
              rig->target->ops->commit(rig->target, &rig->err);
    require(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    assert_fails(rig, ok, ERROR_TRANSIENT);
    rig->target->ops->rollback(rig->target);
    assert_rows(rig, "t", "0,a");
    rig_apply(rig, &many, 1);
}

static void a_keyless_table_gets_an_index_at_its_first_delete(Rig *rig)
{
    const char *plan = "EXPLAIN QUERY PLAN SELECT 1 FROM t WHERE rowid IS 1 AND v IS 'a'";

    rig_seed(rig, "t(rowid int, v text)", "1,a;1,a;2,b");
    assert_sql(rig, "SELECT count(*) FROM sqlite_master WHERE type = 'index'", "0");
    rig_apply(rig, SETS(rig_keyless(rig_set(rig, ROWS_DELETE, "t", "rowid,v", "", "1,a"))));
    assert_rows(rig, "t", "1,a;2,b");
    database_hang_up(rig->database);
    assert_contains(database_sql(rig->database, "%s", plan), "tailrace_find_");
}

static void a_rebuild_keeps_indexes_and_triggers_made_by_hand(Rig *rig)
{
    rig_seed(rig, keyed, "1,a");
    database_sql(rig->database,
                 "CREATE INDEX mine ON t (v); CREATE TRIGGER loud AFTER INSERT ON t"
                 " BEGIN SELECT raise(ABORT, 'fired'); END; CREATE VIEW seen AS SELECT v FROM t");
    rig_must_migrate(rig, rig_schema(rig, "t(id int pk, v text not null)"));
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,b")));
    assert_sql(rig, "SELECT name FROM sqlite_master WHERE tbl_name = 't' ORDER BY 1",
               "loud\nmine\nt");
    assert_sql(rig, "SELECT v FROM seen ORDER BY 1", "a\nb");

    Fault fault;
    database_sql(rig->database, "ALTER TABLE t ADD sluice_note TEXT");
    assert_fails(rig,
                 TRY(rig, migrate, rig->schema, rig_schema(rig, keyed), rig->sequences, &fault),
                 ERROR_REFUSED);
    assert_contains(rig->err.message, "sluice_note");
}

/* So many tables are made with most of the catalog out of sight. */
static void hundreds_of_tables_leave_a_sound_file(Rig *rig)
{
    /* The last table has the name of the first one's index. */
    const char *tables =
        env_text("a(id int pk, v int, index z(v)); %s; z(id int)",
                 rig_series("t#(id int pk auto, v text unique, n int check ((n > 0)))", 1, 300));

    database_sql(
        rig->database,
        "PRAGMA auto_vacuum = FULL; CREATE TABLE mine (x PRIMARY KEY); INSERT INTO mine VALUES (7);"
        "CREATE VIEW seen AS SELECT x FROM mine; CREATE TRIGGER loud AFTER INSERT ON mine BEGIN "
        "SELECT 1; END");
    for (int seeds = 0; seeds < 2; seeds++) {
        rig_seed(rig, tables, "1,1|1,a,-1|2,b,2");
        assert_sql(rig, "PRAGMA integrity_check", "ok");
        assert_sql(rig,
                   "SELECT type, count(*) FROM sqlite_master WHERE sql IS NOT NULL AND name NOT "
                   "GLOB 'tailrace_[cs]*' GROUP BY 1",
                   "index|301\ntable|304\ntrigger|1\nview|1");
        assert_sql(rig, "SELECT * FROM seen, a, t1, t10", "7|1|1|1|a|-1|2|b|2");
    }
    assert_string_equal(rig_left_out(rig), "check t1.t1_n_check: the source's own rows break it");
}

static void a_foreign_key_that_would_fail_every_write_is_left_out(Rig *rig)
{
    json_t *json = rig_schema_json("c(id int pk, p int references p(n)); p(id int pk, n int index)",
                                   DIALECT_MYSQL);

    rig_seed_schema(rig, rig_schema_from(rig, json, DIALECT_MYSQL), "1,7|1,7");
    rig_finish(rig, 0);
    assert_contains(rig_left_out(rig), "SQLite needs the columns that it points at to be unique");
    database_sql(rig->database, "PRAGMA foreign_keys = ON; INSERT INTO c VALUES (2, 7)");
}

static bool begin_writing(void *target, Error *err)
{
    return ((Target *)target)->ops->begin(target, TX_WRITE, err);
}

static void the_switch_to_wal_lets_new_readers_past_an_old_one(Rig *rig)
{
    const char *reader =
        env_text("sqlite3 -cmd '.timeout 3000' '%s' 'SELECT * FROM mine'", rig->database->name);
    Task task = {0};

    database_sql(rig->database, "CREATE TABLE mine (x); BEGIN; SELECT * FROM mine");
    task_start(&task, true, begin_writing, rig->target);
    usleep(100 * 1000);
    int status = env_shell(NULL, "%s", reader);
    database_sql(rig->database, "COMMIT");
    require_ok(task_wait(&task, &rig->err), rig->err);
    assert_int_equal(status, 0);
    rig_commit(rig);
    assert_sql(rig, "SELECT * FROM mine; PRAGMA journal_mode", "wal");
}

static void a_file_that_would_change_text_is_refused(Rig *rig)
{
    database_sql(rig->database, "PRAGMA encoding = 'UTF-16'; CREATE TABLE mine (x)");
    assert_fails(rig, TRY(rig, begin, TX_WRITE), ERROR_REFUSED);
    assert_contains(rig->err.message, "UTF-16");
}

static void an_index_may_have_a_name_that_is_taken(Rig *rig)
{
    rig_seed(rig, "t(a int, b int, unique u(a), unique \"U\"(b)); u(id int)", "1,1");
    assert_sql(rig, "SELECT count(*) FROM pragma_index_list('t') WHERE \"unique\"", "2");
    assert_int_equal(
        rig_migrate(rig, rig_schema(rig, "t(a int, b int, unique u(a)); u(id int)")).kind,
        FAULT_NONE);
    rig_apply(rig, SETS(rig_inserts(rig, "t", "2,1")));
    assert_sql(rig, "SELECT count(*) FROM pragma_index_list('t')", "1");
}

static void a_new_generated_column_is_filled_in(Rig *rig)
{
    rig_seed(rig, "t(w numeric)", "0.1");
    rig_must_migrate(rig, rig_schema(rig, "t(w numeric, g numeric generated ((w * w)))"));
    assert_sql(rig, "SELECT g FROM t", "0.01");
}

static void a_column_that_would_rewrite_values_is_refused(Rig *rig)
{
    const Table *table;

    database_sql(rig->database, "CREATE TABLE pets (id INTEGER PRIMARY KEY, price DECIMAL(10,2))");
    assert_fails(rig, TRY(rig, describe, "public", "pets", DIALECT_POSTGRES, &rig->arena, &table),
                 ERROR_REFUSED);
    assert_contains(rig->err.hint, "TEXT");
}

static void a_table_with_a_reserved_name_is_refused_by_name(Rig *rig)
{
    SeedPlan plan = {.schema = rig_schema(rig, "\"SQLite_x\"(id int)")};

    assert_fails(rig, TRY(rig, seed_begin, &plan), ERROR_REFUSED);
    assert_contains(rig->err.message, "table SQLite_x");
    assert_contains(rig->err.hint, "--exclude-table");
}

static bool note_last_state(void *state, const Cell *row, Error *err)
{
    (void)err;
    *(CellState *)state = row[2].state;
    return true;
}

static void scratch_holds_any_name_and_cell_and_knows_what_it_does_not_know(Rig *rig)
{
    CellState state = CELL_SET;

    use(rig, target_open_scratch(&rig->err));
    rig_seed(rig,
             "t(a int check ((a > 0)), \"A\" real); \"T\"(id int pk, g text generated (f(id)))",
             "1|-01,not a number;2,x");
    assert_rows(rig, "t", "-01,not a number;2,x");
    rig_must_migrate(
        rig, rig_schema(rig, "t(a int, \"A\" real, at date default (now()), n int default 7)"));
    MUST(rig, read, rig_table(rig, "t"), (ColumnList){0}, NULL, 0, note_last_state, &state);
    assert_int_equal(state, CELL_ABSENT);
    rig_apply(
        rig, SETS(rig_keyless(rig_set(rig, ROWS_DELETE, "t", "a,A,at,n", "", "2,x,2024-01-01,7"))));
}

/* Counts the bytes of the open files that have no name, which must not hold secret. */
static size_t check_unlinked_files(const char *secret)
{
    DIR *open_files = opendir("/proc/self/fd");
    size_t total = 0;

    require(open_files);
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        const char *path = env_text("/proc/self/fd/%s", entry->d_name);
        char name[4096] = "";
        Buffer content = {0};

        if (readlink(path, name, sizeof name - 1) < 0 || !strstr(name, "etilqs_"))
            continue;
        assert_contains(name, "(deleted)");
        env_read_file(path, &content);
        assert_null(memmem(buffer_text(&content), content.size, secret, strlen(secret)));
        total += content.size;
        buffer_free(&content);
    }
    closedir(open_files);
    return total;
}

static void scratch_spills_only_ciphertext(Rig *rig)
{
    const char *rows = rig_series(env_text("#,# a secret %0400d", 0), 1, 30000);
    Digest before;

    use(rig, target_open_scratch(&rig->err));
    rig_seed(rig, "t(id int pk, v text unique)", rows);
    before = digest_of(slice_of(rig_read(rig, rig->target, "t")));
    rig_begin(rig);
    RowSet clear = rig_set(rig, ROWS_CLEAR, "t", "", "", "");
    assert_int_equal(rig_write(rig, &clear, 1).kind, FAULT_NONE);
    assert_true(check_unlinked_files("a secret") > 8 * MIB);
    rig->target->ops->rollback(rig->target);

    const char *read = rig_read(rig, rig->target, "t");
    Digest after = digest_of(slice_of(read));
    assert_int_equal(strlen(read), strlen(rows));
    assert_true(digest_equal(&before, &after));
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(values_keep_their_storage_class),
        RIG_TEST(a_failed_first_seed_leaves_no_file),
        RIG_TEST(a_file_that_is_no_database_is_left_alone),
        RIG_TEST(the_lock_ends_with_its_process_and_holds_through_a_link),
        RIG_TEST(the_target_is_rolled_back_under_a_running_follower),
        RIG_TEST(sqlite_busy_is_transient),
        RIG_TEST(a_full_disk_is_transient_and_lands_nothing),
        RIG_TEST(a_keyless_table_gets_an_index_at_its_first_delete),
        RIG_TEST(a_rebuild_keeps_indexes_and_triggers_made_by_hand),
        RIG_TEST(hundreds_of_tables_leave_a_sound_file),
        RIG_TEST(a_foreign_key_that_would_fail_every_write_is_left_out),
        RIG_TEST(the_switch_to_wal_lets_new_readers_past_an_old_one),
        RIG_TEST(a_file_that_would_change_text_is_refused),
        RIG_TEST(an_index_may_have_a_name_that_is_taken),
        RIG_TEST(a_new_generated_column_is_filled_in),
        RIG_TEST(a_column_that_would_rewrite_values_is_refused),
        RIG_TEST(a_table_with_a_reserved_name_is_refused_by_name),
        RIG_TEST(scratch_holds_any_name_and_cell_and_knows_what_it_does_not_know),
        RIG_TEST(scratch_spills_only_ciphertext),
    };

    return rig_run(tests, ARRAY_LEN(tests), (DatabaseKind[]){DATABASE_SQLITE}, 1);
}
