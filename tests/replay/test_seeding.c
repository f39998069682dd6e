/* Seeds over several connections that are interrupted and resumed, seeds of prepared targets, and
 * what a reseed keeps. The targets are read with their own clients. */
#include <poll.h>

#include "base/stop.h"
#include "base/task.h"
#include "base/text.h"
#include "replay/promote.h"
#include "replay/replay.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/faulty_target.h"
#include "tests/support/memory_sink.h"
#include "tests/support/unit.h"

enum { CHUNK_ROWS = 5, BIG_ROWS = 400, SMALL_ROWS = 100 };
enum { CHUNKS = (BIG_ROWS + SMALL_ROWS) / CHUNK_ROWS };

/* A store, its writer, and the options of the next run. */
static struct {
    MemoryStore *memory;
    Synth *writer;
    ReplayOptions options;
    _Atomic size_t chunks_read;
    size_t chunks_allowed; /* then the store goes down; 0 for no limit */
    bool stops;            /* or else a signal comes */
    size_t fatal_commit;   /* the process dies just after so many; 0 for never */
    Error err;
} scene;

static bool count_chunks(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    (void)context;
    (void)memory;
    if (!strstr(read->key, "chunks/") || ++scene.chunks_read <= scene.chunks_allowed ||
        !scene.chunks_allowed)
        return true;
    if (scene.stops)
        stop_request();
    return stop_check(err) && FAIL(err, ERROR_TRANSIENT, NULL, "the store is down");
}

static void end_scene(void)
{
    if (scene.writer)
        synth_free(scene.writer);
    memory_store_free(scene.memory);
    memset(&scene, 0, sizeof scene);
}

static void write_chain(const char *standby, const char *script)
{
    end_scene();
    scene.memory = memory_store_new(NULL);
    memory_store_base(scene.memory)->parallel = 8;
    memory_store_set_hook(scene.memory, count_chunks, NULL);
    scene.writer =
        synth_new(memory_sink(scene.memory),
                  &(SynthOptions){.chunk_lines = CHUNK_ROWS,
                                  .engine = standby_kind(standby) == ON_MARIADB ? SYNTH_MARIADB
                                                                                : SYNTH_POSTGRES});
    scene.options.jobs = 3;
    synth_run(scene.writer, script);
}

/* A table with no key would show a chunk that is loaded twice. */
static void write_large_chain(const char *standby)
{
    write_chain(standby, "table big(id int pk, v int index); table small(n int)");
    for (int i = 1; i <= BIG_ROWS; i++)
        synth_run(scene.writer, env_text("row big id=%d,v=1", i));
    for (int i = 1; i <= SMALL_ROWS; i++)
        synth_run(scene.writer, env_text("row small n=%d", i));
    synth_run(scene.writer, "full");
}

static void assert_large_rows(const char *standby, int v)
{
    assert_string_equal(standby_sql(standby, "SELECT count(*), sum(id), sum(v) FROM big"),
                        env_text("400|80200|%d", BIG_ROWS * v));
    assert_string_equal(standby_sql(standby, "SELECT count(*), sum(n) FROM small"), "100|5050");
}

/* One process, from its start to its end. The server may take a moment to free the last one's lock.
 */
static bool follow_once(void *standby, Error *err)
{
    Store *store = memory_store_base(scene.memory);
    Target *target = target_open(standby, err);
    if (scene.fatal_commit) {
        FaultyTarget *faulty = faulty_target_new(target);

        faulty->mishap = MISHAP_DROP_AFTER;
        faulty->at_commit = faulty->fatal = true;
        faulty->calls_left = scene.fatal_commit - 1;
        target = &faulty->target;
    }

    ChainCache *cache = chain_cache_new(store, NULL);
    Replay *replay =
        replay_new(&(ReplayParts){store, NULL, cache, target, clock_system()}, &scene.options);
    TokenNews news;
    ReplayOutcome outcome;
    bool ok = chain_cache_poll(cache, &news, err);

    scene.chunks_read = 0;
    for (int tries = 0; ok && !replay_catch_up(replay, &outcome, err); tries++)
        ok = err->kind == ERROR_BUSY && strstr(err->message, "another follower") && tries < 100;
    replay_free(replay);
    chain_cache_free(cache);
    target_close(target);
    stop_reset();
    return ok;
}

static void follow(const char *standby)
{
    scene.chunks_allowed = 0;
    require_ok(follow_once((void *)standby, &scene.err), scene.err);
}

static void follow_fails(const char *standby, ErrorKind kind, const char *text)
{
    assert_false(follow_once((void *)standby, &scene.err));
    assert_contains(scene.err.message, text);
    assert_int_equal(scene.err.kind, kind);
}

static void interrupt_after(const char *standby, size_t chunks)
{
    scene.chunks_allowed = chunks;
    follow_fails(standby, scene.stops ? ERROR_STOPPED : ERROR_TRANSIENT, "");
}

static void promote(const char *standby)
{
    Target *target = database_target(standby_database(standby));
    Arena arena = {0};
    Promotion promotion;

    require_ok(promote_target(target, 0, 5000, &arena, &promotion, &scene.err), scene.err);
    target_close(target);
    arena_free(&arena);
}

static const char *refusal(const char *standby, const char *sql)
{
    return database_refusal(standby_database(standby), sql);
}

static void assert_nothing_is_staged(const char *standby)
{
    const char *names = standby_table_names(standby);

    assert_null(strstr(names, "tailrace_seed"));
    assert_null(strstr(names, "tailrace_new"));
    assert_null(strstr(names, "tailrace_old"));
    assert_null(strstr(names, "tailrace_due"));
    if (database_is_postgres(standby_database(standby)))
        assert_string_equal(
            standby_sql(standby, "SELECT count(*) FROM pg_namespace WHERE nspname ~ 'tailrace'"),
            "0");
}

static bool has_index(const char *standby, const char *name)
{
    const char *sql = "SELECT count(*) > 0 FROM pg_indexes WHERE schemaname = 'public'"
                      " AND indexname = '%s'";

    if (standby_kind(standby) == ON_SQLITE)
        sql = "SELECT count(*) > 0 FROM sqlite_master WHERE type = 'index' AND name = '%s'";
    else if (standby_kind(standby) == ON_MARIADB)
        sql = "SELECT count(*) > 0 FROM information_schema.statistics"
              " WHERE table_schema = database() AND index_name = '%s'";
    const char *at = strstr(sql, "%s");
    return strchr("t1", *standby_sql(standby, env_text("%.*s%s'", (int)(at - sql), sql, name)));
}

/* It notes in the table fired each id that is inserted into t. */
static void add_trigger(const char *standby)
{
    standby_sql(standby, "CREATE TABLE fired (id integer)");
    if (standby_kind(standby) == ON_SQLITE)
        standby_sql(standby, "CREATE TRIGGER noting AFTER INSERT ON t"
                             " BEGIN INSERT INTO fired VALUES (new.id); END");
    else if (standby_kind(standby) == ON_MARIADB)
        standby_sql(standby, "CREATE TRIGGER noting AFTER INSERT ON t FOR EACH ROW"
                             " INSERT INTO fired VALUES (new.id)");
    else
        standby_sql(standby, "CREATE FUNCTION noting() RETURNS trigger LANGUAGE plpgsql AS"
                             " 'BEGIN INSERT INTO fired VALUES (new.id); RETURN NULL; END';"
                             "CREATE TRIGGER noting AFTER INSERT ON t FOR EACH ROW"
                             " EXECUTE FUNCTION noting()");
}

static void assert_trigger_waits_for_promote(const char *standby)
{
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM fired"), "0");
    promote(standby);
    database_hang_up(standby_database(standby));
    standby_sql(standby, "INSERT INTO t (id) VALUES (99)");
    assert_string_equal(standby_sql(standby, "SELECT id FROM fired"), "99");
}

static void resumes(const Scenario *scenario, const char *standby)
{
    write_large_chain(standby);
    scene.stops = scenario->subject;
    interrupt_after(standby, CHUNKS * 9 / 10);
    assert_non_null(refusal(standby, "SELECT 1 FROM big"));
    assert_non_null(refusal(standby, "SELECT 1 FROM tailrace_cursor"));
    follow(standby);
    assert_in_range(scene.chunks_read, CHUNKS / 10, CHUNKS / 4);
    assert_large_rows(standby, 1);
    assert_nothing_is_staged(standby);
}

static void gets_on_through_many_outages(const Scenario *scenario, const char *standby)
{
    int runs = 1;

    (void)scenario;
    write_large_chain(standby);
    scene.chunks_allowed = CHUNKS / 4;
    for (; !follow_once((void *)standby, &scene.err); runs++)
        require_ok(scene.err.kind == ERROR_TRANSIENT && runs < 8, scene.err);
    assert_in_range(runs, 4, 8);
    assert_large_rows(standby, 1);
}

static void starts_over_with_another_full_or_filter(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    scene.options.filter.exclude = (Names){(const char *[]){"small"}, 1};
    interrupt_after(standby, CHUNKS / 2);
    scene.options.filter.exclude = (Names){0};
    interrupt_after(standby, CHUNKS * 9 / 10);
    synth_run(scene.writer, "unlogged update big -> v=2; rotate; prune 1");
    follow(standby);
    assert_int_equal(scene.chunks_read, CHUNKS);
    assert_large_rows(standby, 2);
    assert_nothing_is_staged(standby);
}

static void goes_on_from_its_full_when_a_newer_one_comes(const Scenario *scenario,
                                                         const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    interrupt_after(standby, CHUNKS * 9 / 10);
    synth_run(scene.writer, "insert small n=0; link; rotate; delete small n=0; link");
    follow(standby);
    assert_in_range(scene.chunks_read, CHUNKS / 10, CHUNKS / 4);
    assert_large_rows(standby, 1);
}

static void a_reseed_resumes_behind_the_old_rows(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    follow(standby);
    synth_run(scene.writer, "unlogged update big -> v=2; rotate");
    scene.options.reseed = RESEED_ONCE;
    interrupt_after(standby, CHUNKS * 9 / 10);
    assert_large_rows(standby, 1);
    follow(standby);
    assert_in_range(scene.chunks_read, CHUNKS / 10, CHUNKS / 4);
    assert_large_rows(standby, 2);
    assert_nothing_is_staged(standby);
}

static void a_reseed_that_is_given_up_is_cleared_away(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    follow(standby);
    scene.options.reseed = RESEED_ONCE;
    interrupt_after(standby, CHUNKS / 2);
    scene.options.reseed = RESEED_NEVER;
    follow(standby);
    assert_large_rows(standby, 1);
    assert_nothing_is_staged(standby);
}

/* PostgreSQL's and SQLite's were one transaction, and left nothing. */
static void what_the_first_release_left_is_cleared_away(const Scenario *scenario,
                                                        const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    standby_sql(standby,
                "CREATE TABLE tailrace_new_0 (id int PRIMARY KEY, v int);"
                "INSERT INTO tailrace_new_0 VALUES (1000, 1);"
                "CREATE TABLE tailrace_new_7 (id int); CREATE TABLE tailrace_new_cursor (id int)");
    follow(standby);
    assert_large_rows(standby, 1);
    assert_nothing_is_staged(standby);
}

static void makes_do_with_what_the_role_may(const Scenario *scenario, const char *standby)
{
    const Database *database = standby_database(standby);
    Buffer output = {0};

    write_large_chain(standby);
    assert_int_equal(env_shell(&output,
                               "psql -Xq '%s' -v name='%s' -v ON_ERROR_STOP=1 <<'E'\n%s\nE",
                               database->admin_url, database->name, scenario->subject),
                     0);
    buffer_free(&output);
    database_hang_up(standby_database(standby));
    follow(standby);
    assert_int_equal(env_shell(NULL, "psql -Xq '%s' -c 'ALTER ROLE \"%s\" CONNECTION LIMIT -1'",
                               database->admin_url, database->name),
                     0);
    assert_large_rows(standby, 1);
    assert_nothing_is_staged(standby);
}

static void a_seed_leaves_statistics(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_large_chain(standby);
    follow(standby);
    assert_string_equal(
        standby_sql(standby, "SELECT count(*) FROM pg_stats WHERE tablename IN ('big', 'small')"),
        "3");
}

static const char shop[] = "table t(id int pk, v varchar(20)); table kid(id int pk, t int);"
                           "row t id=1,v=a; row t id=2,v=b; row t id=3,v=c; row t id=4,v=d;"
                           "row t id=5,v=e; row t id=6,v=f; row kid id=1,t=6; full";

/* With more than the chain says of these tables. */
static void prepare_shop(const char *standby)
{
    standby_sql(standby, "CREATE TABLE t (id integer PRIMARY KEY, v varchar(30) DEFAULT 'mine');"
                         "CREATE UNIQUE INDEX my_index ON t (v);"
                         "CREATE TABLE kid (id integer PRIMARY KEY, t integer,"
                         " CONSTRAINT my_key FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);"
                         "CREATE VIEW my_view AS SELECT count(*) AS n FROM t");
    add_trigger(standby);
}

static void assert_shop_is_as_prepared(const char *standby)
{
    assert_true(has_index(standby, "my_index"));
    assert_trigger_waits_for_promote(standby);
    assert_string_equal(standby_sql(standby, "SELECT v FROM t WHERE id = 99"), "mine");
    if (standby_kind(standby) == ON_SQLITE)
        standby_sql(standby, "PRAGMA foreign_keys = ON");
    assert_non_null(refusal(standby, "INSERT INTO kid VALUES (7, 70)"));
    assert_nothing_is_staged(standby);
}

static void a_prepared_target_keeps_its_definitions(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_chain(standby, shop);
    prepare_shop(standby);
    /* The child outlives its parent for a while, which a live foreign key would not allow. */
    synth_run(scene.writer, "delete t id=6; insert t id=7,v=g; link; insert t id=6,v=h; link");
    scene.options.jobs = 1;
    interrupt_after(standby, 2);
    if (!refusal(standby, "SELECT n FROM my_view"))
        assert_string_equal(standby_sql(standby, "SELECT n FROM my_view"), "0");
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT n FROM my_view"), "7");
    assert_string_equal(standby_sql(standby, "SELECT id, t FROM kid"), "1|6");
    assert_shop_is_as_prepared(standby);
}

static void a_target_prepared_for_an_older_full_starts_there(const Scenario *scenario,
                                                             const char *standby)
{
    (void)scenario;
    write_chain(standby, shop);
    prepare_shop(standby);
    synth_run(scene.writer,
              "table t(id int pk, v varchar(20), n int); link;"
              "update t id=1 -> id=1,v=a,n=7; link; rotate; insert t id=7,v=g,n=1; link");
    scene.options.jobs = 1;
    interrupt_after(standby, 2);
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT count(*), sum(n) FROM t"), "7|8");
    assert_shop_is_as_prepared(standby);
}

static void a_prepared_target_outlasts_a_reseed(const Scenario *scenario, const char *standby)
{
    write_chain(standby, shop);
    prepare_shop(standby);
    follow(standby);
    synth_run(scene.writer, scenario->subject);
    scene.options.reseed = RESEED_ONCE;
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT n FROM my_view"), "5");
    assert_string_equal(standby_sql(standby, scenario->detail), "7");
    assert_shop_is_as_prepared(standby);
}

static void a_refused_seed_leaves_a_prepared_target_as_it_was(const Scenario *scenario,
                                                              const char *standby)
{
    (void)scenario;
    write_chain(standby, "table t(id int pk, v varchar(20)); table kid(id int pk, t int);"
                         "row t id=1,v=same; row t id=2,v=same; row kid id=1,t=1; full");
    prepare_shop(standby);
    follow_fails(standby, ERROR_REFUSED, "break a constraint");
    assert_string_equal(standby_sql(standby, "SELECT n FROM my_view"), "0");
    assert_string_equal(standby_sql(standby, "SELECT count(*) FROM kid"), "0");
    assert_true(has_index(standby, "my_index"));
    assert_nothing_is_staged(standby);
    standby_sql(standby, "INSERT INTO t (id) VALUES (99)");
    assert_string_equal(standby_sql(standby, "SELECT id FROM fired"), "99");
    if (standby_kind(standby) != ON_SQLITE)
        assert_non_null(refusal(standby, "INSERT INTO kid VALUES (7, 70)"));
}

static void a_table_that_does_not_fit_is_refused_by_name(const Scenario *scenario,
                                                         const char *standby)
{
    static const struct {
        const char *columns, *complaint;
    } misfits[] = {
        {"id bigint PRIMARY KEY, v varchar(20)", "it has no column \"n\""},
        {"id bigint, v varchar(20), n numeric(8,2)", "it lacks the chain's primary key"},
        {"id bigint PRIMARY KEY, v varchar(20), n numeric(8,2), x integer NOT NULL",
         "its column \"x\" needs a value"},
        {"id bigint PRIMARY KEY, v varchar(20), n numeric(8,2), late integer DEFAULT 4",
         "it has a column \"late\" that the source added only after"},
        {"id integer PRIMARY KEY, v varchar(20), n numeric(8,2)", "its column \"id\" is"},
        {"id bigint PRIMARY KEY, v varchar(19), n numeric(8,2)", "its column \"v\" is"},
        {"id bigint PRIMARY KEY, v char(20), n numeric(8,2)", "its column \"v\" is"},
        {"id bigint PRIMARY KEY, v varchar(20), n numeric(8,1)", "its column \"n\" is"},
        {"id bigint PRIMARY KEY, v varchar(20), n real", "its column \"n\" is"},
    };

    (void)scenario;
    write_chain(standby,
                "table t(id bigint pk, v varchar(20), n numeric(8,2));"
                "row t id=1,v=a,n=1.25; full;"
                "table t(id bigint pk, v varchar(20), n numeric(8,2), late int default 3); link");
    for (size_t i = 0; i < ARRAY_LEN(misfits); i++) {
        standby_sql(standby,
                    env_text("DROP TABLE IF EXISTS t; CREATE TABLE t (%s)", misfits[i].columns));
        follow_fails(standby, ERROR_REFUSED,
                     env_text("table t does not fit the chain: %s", misfits[i].complaint));
    }
    standby_sql(
        standby,
        "DROP TABLE t; CREATE TABLE t (n numeric(10,2), v text, id bigint PRIMARY KEY,"
        " mine integer NOT NULL DEFAULT 7, late integer DEFAULT 3); INSERT INTO t (id) VALUES (5)");
    follow_fails(standby, ERROR_REFUSED, "table t has rows");
    assert_string_equal(standby_table_names(standby), "t");
    standby_sql(standby, "DELETE FROM t");
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT id, v, n, mine, late FROM t"), "1|a|1.25|7|3");
}

static void a_partitioned_parent_gets_no_rows_of_its_own(const Scenario *scenario,
                                                         const char *standby)
{
    (void)scenario;
    write_chain(standby, "table e(id int not null); table e1(id int pk); table e2(id int pk);"
                         "row e id=1; row e id=15; row e1 id=1; row e2 id=15; full;"
                         "insert e2 id=16; link");
    standby_sql(standby, "CREATE TABLE e (id integer PRIMARY KEY) PARTITION BY RANGE (id);"
                         "CREATE TABLE e1 PARTITION OF e FOR VALUES FROM (0) TO (10);"
                         "CREATE TABLE e2 PARTITION OF e FOR VALUES FROM (10) TO (20)");
    for (int pass = 0; pass < 2; pass++) {
        follow(standby);
        assert_string_equal(
            standby_sql(standby, "SELECT tableoid::regclass, id FROM e ORDER BY id"),
            "e1|1\ne2|15\ne2|16");
        scene.options.reseed = RESEED_ONCE;
    }
}

static void a_key_to_rows_after_the_full_outlasts_a_reseed(const Scenario *scenario,
                                                           const char *standby)
{
    (void)scenario;
    write_chain(standby, "table t(id int pk); full; insert t id=1; link");
    follow(standby);
    standby_sql(standby, "CREATE TABLE notes (t integer CONSTRAINT my_key REFERENCES t (id));"
                         "INSERT INTO notes VALUES (1)");
    scene.options.reseed = RESEED_ONCE;
    follow(standby);
    promote(standby);
    assert_string_equal(
        standby_sql(standby, "SELECT convalidated FROM pg_constraint WHERE conname = 'my_key'"),
        "t");
}

/* As after a kill just before the last step of seed_begin. */
static void a_seed_that_had_hardly_begun_gives_the_tables_back(const Scenario *scenario,
                                                               const char *standby)
{
    (void)scenario;
    write_chain(standby, shop);
    prepare_shop(standby);
    scene.options.jobs = 1;
    interrupt_after(standby, 2);
    standby_sql(standby, "DELETE FROM tailrace_seed_public.tailrace_seed WHERE kind = 'identity'");
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT n FROM my_view"), "6");
    assert_shop_is_as_prepared(standby);
}

/* The operator's type has labels that the chain comes to only later. */
static void a_prepared_enum_may_be_ahead_of_the_chain(const Scenario *scenario, const char *standby)
{
    (void)scenario;
    write_chain(standby,
                "table t(id int pk, m enum mood('a')); row t id=1,m=a; full;"
                "table t(id int pk, m enum mood('a', 'c')); link; insert t id=2,m=c; link");
    standby_sql(standby, "CREATE TYPE mood AS ENUM ('a', 'b', 'c');"
                         "CREATE TABLE t (id integer PRIMARY KEY, m mood);"
                         "CREATE FUNCTION shout(mood) RETURNS text LANGUAGE sql"
                         " AS 'SELECT upper($1::text)'");
    follow(standby);
    assert_string_equal(standby_sql(standby, "SELECT shout(m) FROM t ORDER BY id"), "A\nC");
}

/* The new type takes the name as the reseed begins, and must give it back if that is given up. */
static void a_reseed_may_replace_an_enum(const Scenario *scenario, const char *standby)
{
    static const char types[] = "SELECT typname, enum_range(m) FROM t, pg_type WHERE typtype = 'e'";

    (void)scenario;
    write_chain(standby, "table t(id int pk, m enum mood('a', 'b')); row t id=1,m=a; full");
    follow(standby);
    synth_run(scene.writer, "table t(id int pk, m enum mood('x')); unlogged update t -> m=x; link;"
                            "rotate");
    scene.options.reseed = RESEED_ONCE;
    standby_sql(
        standby,
        "ALTER TABLE tailrace_cursor ADD CONSTRAINT stuck CHECK (generation < 0) NOT VALID");
    follow_fails(standby, ERROR_REFUSED, "stuck");
    assert_string_equal(standby_sql(standby, types), "mood|{a,b}");
    standby_sql(standby, "ALTER TABLE tailrace_cursor DROP CONSTRAINT stuck");
    follow(standby);
    assert_string_equal(standby_sql(standby, types), "mood|{x}");
}

static void a_reseed_drops_the_tables_of_a_half_made_change(const Scenario *scenario,
                                                            const char *standby)
{
    (void)scenario;
    write_chain(standby, "table t(id int pk); full; table passing(id int pk);"
                         "insert passing id=1; insert t id=1; link");
    scene.options.until =
        (Until){.kind = UNTIL_POSITION,
                .text = standby_kind(standby) == ON_MARIADB ? "0-1-11" : "0/1000100"};
    follow(standby);
    assert_contains(standby_table_names(standby), "passing");
    synth_run(scene.writer, "drop passing; link; rotate");
    scene.options = (ReplayOptions){.reseed = RESEED_ONCE};
    follow(standby);
    assert_null(strstr(standby_table_names(standby), "passing"));
    assert_string_equal(standby_sql(standby, "SELECT id FROM t"), "1");
}

static void a_reseed_keeps_what_the_operator_added(const Scenario *scenario, const char *standby)
{
    bool is_postgres = database_is_postgres(standby_database(standby));

    (void)scenario;
    write_chain(standby, "table t(id int pk, v int, gone int, index theirs(v, id));"
                         "row t id=1,v=1,gone=1; full");
    follow(standby);
    standby_sql(standby, "CREATE INDEX my_index ON t (v); CREATE INDEX my_lost ON t (gone);"
                         "CREATE VIEW my_view AS SELECT v FROM t;"
                         "CREATE TABLE notes (t integer, CONSTRAINT my_key FOREIGN KEY (t)"
                         " REFERENCES t (id)); INSERT INTO notes VALUES (1)");
    add_trigger(standby);
    if (is_postgres)
        standby_sql(standby,
                    "GRANT SELECT ON t, my_view TO PUBLIC; GRANT UPDATE (v) ON t TO PUBLIC;"
                    "ALTER TABLE t ENABLE ROW LEVEL SECURITY, ADD CONSTRAINT my_check"
                    " CHECK (v > 0); CREATE POLICY mine ON t USING (v > 1)");
    synth_run(scene.writer, "table t(id int pk, v int); unlogged update t -> v=2; link; rotate;"
                            "insert t id=2,v=3; link");
    scene.options.reseed = RESEED_ONCE;
    follow(standby);

    assert_string_equal(standby_sql(standby, "SELECT v FROM my_view ORDER BY v"), "2\n3");
    assert_true(has_index(standby, "my_index"));
    assert_false(has_index(standby, "my_lost"));
    assert_false(has_index(standby, "theirs"));
    assert_trigger_waits_for_promote(standby);
    if (standby_kind(standby) == ON_SQLITE)
        standby_sql(standby, "PRAGMA foreign_keys = ON");
    standby_sql(standby, "INSERT INTO notes VALUES (2)");
    assert_non_null(refusal(standby, "INSERT INTO notes VALUES (70)"));
    assert_nothing_is_staged(standby);
    if (!is_postgres)
        return;
    assert_non_null(refusal(standby, "UPDATE t SET v = 0"));
    assert_string_equal(
        standby_sql(standby,
                    "SELECT has_table_privilege('public', 't', 'SELECT'),"
                    " has_table_privilege('public', 'my_view', 'SELECT'),"
                    " has_column_privilege('public', 't', 'v', 'UPDATE'), relrowsecurity,"
                    " (SELECT qual FROM pg_policies) FROM pg_class WHERE oid = 't'::regclass"),
        "t|t|t|t|(v > 1)");
}

/* One report holds the second table, and then asks for the first, which the swap wants too. */
static void a_swap_waits_without_stopping_readers(const Scenario *scenario, const char *standby)
{
    Target *watcher = database_target(standby_database(standby));
    const char *blocker = "";
    Arena arena = {0};
    Task reseed = {0};
    bool has_rows;

    (void)scenario;
    write_large_chain(standby);
    follow(standby);
    synth_run(scene.writer, "unlogged update big -> v=2; rotate");
    scene.options.reseed = RESEED_ONCE;
    standby_sql(standby, "BEGIN; SELECT count(*) FROM small");
    task_start(&reseed, true, follow_once, (void *)standby);
    for (int i = 0; !*blocker && i < 3000; i++) {
        require_ok(watcher->ops->read_blocker(watcher, &arena, &blocker, &scene.err), scene.err);
        poll(NULL, 0, 20);
    }
    assert_contains(blocker, "is in use");
    require_ok(watcher->ops->has_rows(watcher, &(Table){.schema = "public", .name = "small"},
                                      &has_rows, &scene.err),
               scene.err);
    assert_true(has_rows);
    assert_large_rows(standby, 1);
    standby_sql(standby, "COMMIT");
    require_ok(task_wait(&reseed, &scene.err), scene.err);
    assert_int_equal(scene.chunks_read, CHUNKS);
    assert_large_rows(standby, 2);
    target_close(watcher);
    arena_free(&arena);
}

/* In MySQL each rename commits by itself. */
static void promote_finishes_a_swap_that_a_kill_cut_short(const Scenario *scenario,
                                                          const char *standby)
{
    (void)scenario;
    for (size_t commits = 1;; commits++) {
        standby = standby_new(ON_MARIADB);
        write_chain(standby, "table t(id int pk, v int); table t_new(id int pk, v int, w int);"
                             "row t id=1,v=1; row t_new id=2,v=2,w=2; full");
        follow(standby);
        synth_run(scene.writer, "drop t; rename t_new t; link");
        scene.fatal_commit = commits;
        bool ended = follow_once((void *)standby, &scene.err);

        promote(standby);
        assert_string_equal(standby_sql(standby, "SELECT id FROM t"), "2");
        if (ended) {
            assert_true(commits > 4);
            return;
        }
    }
}

int main(void)
{
    enum { ON_ANY_POSTGRES = ON_POSTGRES | ON_POSTGRES_OWNER, ON_SERVERS = ON_ALL & ~ON_SQLITE };
    static const Scenario scenarios[] = {
        {"a seed resumes after an outage", ON_ALL, resumes},
        {"a seed resumes after a stop", ON_ALL, resumes, "stop"},
        {"a seed gets on through many outages", ON_ALL, gets_on_through_many_outages},
        {"a seed starts over with another full or filter", ON_ALL,
         starts_over_with_another_full_or_filter},
        {"a seed goes on from its full when a newer one comes", ON_ALL,
         goes_on_from_its_full_when_a_newer_one_comes},
        {"a target prepared for an older full starts there", ON_ALL,
         a_target_prepared_for_an_older_full_starts_there},
        {"a reseed resumes behind the old rows", ON_ALL, a_reseed_resumes_behind_the_old_rows},
        {"a reseed that is given up is cleared away", ON_ALL,
         a_reseed_that_is_given_up_is_cleared_away},
        {"what the first release left is cleared away", ON_MARIADB,
         what_the_first_release_left_is_cleared_away},
        {"a seed makes do with one connection", ON_POSTGRES_OWNER, makes_do_with_what_the_role_may,
         "ALTER ROLE :\"name\" CONNECTION LIMIT 1"},
        {"a seed makes do with no schema of its own", ON_POSTGRES_OWNER,
         makes_do_with_what_the_role_may, "REVOKE CREATE ON DATABASE :\"name\" FROM :\"name\""},
        {"a seed leaves statistics", ON_POSTGRES, a_seed_leaves_statistics},
        {"a prepared target keeps its definitions", ON_ALL,
         a_prepared_target_keeps_its_definitions},
        {"a prepared target outlasts a reseed", ON_ALL, a_prepared_target_outlasts_a_reseed,
         "unlogged delete t id=1; unlogged update kid -> id=7; rotate", "SELECT id FROM kid"},
        {"a prepared target outlasts a reseed past a schema change", ON_SERVERS,
         a_prepared_target_outlasts_a_reseed,
         "table t(id int pk, v varchar(20), n int); unlogged delete t id=1;"
         "unlogged update t -> n=7; link; rotate",
         "SELECT min(n) FROM t"},
        {"a refused seed leaves a prepared target as it was", ON_ALL,
         a_refused_seed_leaves_a_prepared_target_as_it_was},
        {"a table that does not fit is refused by name", ON_SERVERS,
         a_table_that_does_not_fit_is_refused_by_name},
        {"a partitioned parent gets no rows of its own", ON_ANY_POSTGRES,
         a_partitioned_parent_gets_no_rows_of_its_own},
        {"a key to rows after the full outlasts a reseed", ON_ANY_POSTGRES,
         a_key_to_rows_after_the_full_outlasts_a_reseed},
        {"a seed that had hardly begun gives the tables back", ON_ANY_POSTGRES,
         a_seed_that_had_hardly_begun_gives_the_tables_back},
        {"a prepared enum may be ahead of the chain", ON_POSTGRES,
         a_prepared_enum_may_be_ahead_of_the_chain},
        {"a reseed may replace an enum", ON_POSTGRES, a_reseed_may_replace_an_enum},
        {"a reseed drops the tables of a half made change", ON_ALL,
         a_reseed_drops_the_tables_of_a_half_made_change},
        {"a reseed keeps what the operator added", ON_ALL, a_reseed_keeps_what_the_operator_added},
        {"promote finishes a swap that a kill cut short", ON_MARIADB,
         promote_finishes_a_swap_that_a_kill_cut_short},
        {"a swap waits without stopping readers", ON_SERVERS,
         a_swap_waits_without_stopping_readers},
    };
    int failed = scenarios_run(scenarios, ARRAY_LEN(scenarios));

    end_scene();
    return failed;
}
