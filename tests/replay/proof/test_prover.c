/* A proof in the background, and all that can happen while it runs. */
#include <poll.h>

#include "replay/replay.h"
#include "tests/replay/target/rig.h"
#include "tests/support/chain_rig.h"

/* With this budget, ROWS are too many to compare at once. */
enum { ROWS = 2000, BUDGET_BYTES = 8 << 20, PATIENCE_MS = 60000 };

/* A store that keeps the chunks of a rotated full back, or fails them, for as long as it is told.
 */
typedef struct {
    Store store;
    Store *inner;
    _Atomic bool closed, failing;
    _Atomic int asked;
} Gated;

typedef struct {
    Rig *rig;
    ChainRig *chain;
    Gated gated;
    ChainCache *cache;
    Replay *replay;
    uint64_t repaired;
} Follower;

static bool gated_get(Store *store, const Request *request, Object *out, Error *err)
{
    Gated *gated = (Gated *)store;

    if (strstr(request->key, "seg-") && strstr(request->key, "/chunks/public__t/")) {
        gated->asked++;
        for (int waited_ms = 0; gated->closed && waited_ms < PATIENCE_MS; waited_ms++)
            poll(NULL, 0, 1);
        if (gated->failing)
            return FAIL(err, ERROR_TRANSIENT, NULL, "the store is down");
    }
    return gated->inner->ops->get(gated->inner, request, out, err);
}

static void note_commit(void *context, const ReplayStep *step)
{
    ((Follower *)context)->repaired += step->repaired;
}

static void start(Follower *f, ProveLevel prove, bool keeps_running)
{
    const ReplayParts parts = {.store = &f->gated.store,
                               .cache = f->cache,
                               .target = f->rig->target,
                               .clock = clock_system()};

    replay_free(f->replay);
    f->replay = replay_new(&parts, &(ReplayOptions){.prove = prove,
                                                    .keeps_running = keeps_running,
                                                    .memory_bytes = BUDGET_BYTES,
                                                    .observer = {f, note_commit}});
}

static bool try_tick(Follower *f, const char *script)
{
    ReplayOutcome outcome;
    TokenNews news;

    chain_rig_write(f->chain, script);
    return chain_cache_poll(f->cache, &news, &f->rig->err) &&
           replay_catch_up(f->replay, &outcome, &f->rig->err);
}

static void tick(Follower *f, const char *script)
{
    require_ok(try_tick(f, script), f->rig->err);
}

static CursorProof proof_of(Follower *f)
{
    Cursor cursor;

    require_ok(cursor_read(f->rig->target, false, &f->rig->arena, &cursor, &f->rig->err),
               f->rig->err);
    return cursor.proof;
}

static void await_comparer(Follower *f)
{
    f->gated.closed = false;
    for (int waited_ms = 0; !replay_has_news(f->replay); waited_ms++) {
        require(waited_ms < PATIENCE_MS);
        poll(NULL, 0, 1);
    }
}

/* Leaves a follower whose comparer waits for the new full, and whose replay has gone past it. So
 * many rows of its table are wrong. */
static Follower *begin_proof(Rig *rig, int wrong)
{
    static const StoreOps ops = {.get = gated_get};
    Follower *f = arena_alloc(&rig->arena, 1, sizeof *f);

    f->rig = rig;
    f->chain = chain_rig_new("");
    f->gated.store = (Store){.ops = &ops, .name = "gated", .parallel = 1, .watch_fd = -1};
    f->gated.inner = f->chain->store;
    f->cache = chain_cache_new(&f->gated.store, NULL);
    start(f, PROVE_ALL, true);
    tick(f, env_text("begin; %s; commit; link", rig_series("insert t id=#,v=a", 1, ROWS - 1)));
    database_sql(rig->database, "UPDATE t SET v = 'wrong' WHERE id > 1000 AND id <= 1000 + %d",
                 wrong);

    f->gated.closed = true;
    tick(f, "update t id=1 -> v=before; rotate; update t id=2 -> v=after; link");
    tick(f, "delete t id=3; insert t id=5000,v=later; link");
    assert_sql(rig, "SELECT v FROM t WHERE id IN (1, 2, 3, 5000) ORDER BY id",
               "before\nafter\nlater");
    assert_int_equal(proof_of(f).due.count, 1);
    return f;
}

static void assert_proven(Follower *f, uint64_t repaired)
{
    CursorProof proof = proof_of(f);

    assert_int_equal(proof.due.count, 0);
    assert_int_equal(proof.unproven.count, 0);
    assert_string_equal(proof.proven_at.id, synth_link_at(f->chain->writer, 2).id);
    assert_int_equal(row_counts_find(proof.counts, "public.t")->rows, ROWS);
    assert_int_equal(f->repaired, repaired);
    assert_sql(f->rig, "SELECT v, count(*) FROM t GROUP BY v ORDER BY v",
               "a|1997\nafter|1\nbefore|1\nlater|1");
}

static void end(Follower *f)
{
    f->gated.closed = false;
    replay_free(f->replay);
    chain_cache_free(f->cache);
    chain_rig_free(f->chain);
}

static void an_equal_table_is_fetched_once_while_replay_goes_on(Rig *rig)
{
    Follower *f = begin_proof(rig, 0);

    await_comparer(f);
    tick(f, "");
    assert_proven(f, 0);
    assert_int_equal(f->gated.asked, 1);
    memory_store_reset_log(f->chain->memory);
    tick(f, "");
    assert_int_equal(memory_store_count(f->chain->memory, -1), 2);
    end(f);
}

static void rows_that_differ_are_repaired_at_the_cursor(Rig *rig)
{
    Follower *f = begin_proof(rig, 100);
    bool is_postgres = database_is_postgres(rig->database);
    const char *last_writer =
        is_postgres ? database_sql(rig->database, "SELECT max(xmin::text::bigint) FROM t") : "";

    await_comparer(f);
    tick(f, "");
    assert_proven(f, 100);
    if (is_postgres)
        assert_sql(rig,
                   env_text("SELECT count(*) FROM t WHERE xmin::text::bigint > %s", last_writer),
                   "100");
    end(f);
}

static void a_kill_loses_nothing(Rig *rig)
{
    Follower *f = begin_proof(rig, 3);

    await_comparer(f);
    chain_cache_drop(f->cache);
    start(f, PROVE_CHANGED, false);
    tick(f, "");
    assert_proven(f, 3);
    end(f);
}

static void a_schema_change_waits_for_the_proof(Rig *rig)
{
    Follower *f = begin_proof(rig, 3);

    f->gated.closed = false;
    tick(f, "table u(id int pk); link");
    assert_int_equal(f->repaired, 3);
    assert_int_equal(proof_of(f).due.count, 0);
    assert_sql(rig, "SELECT count(*) FROM u", "0");
    end(f);
}

static void drift_that_the_proof_repairs_does_not_stop_replay(Rig *rig)
{
    Follower *f = begin_proof(rig, 1);

    database_sql(rig->database, "DELETE FROM t WHERE id = 1001");
    f->gated.closed = false;
    tick(f, "update t id=1001 -> v=a; link");
    assert_proven(f, 1);
    end(f);
}

static void an_outage_puts_the_proof_off(Rig *rig)
{
    Follower *f = begin_proof(rig, 3);

    f->gated.failing = true;
    await_comparer(f);
    tick(f, "update t id=4 -> v=a; link");
    assert_int_equal(proof_of(f).due.count, 1);
    start(f, PROVE_ALL, false);
    assert_fails(rig, try_tick(f, ""), ERROR_TRANSIENT);
    f->gated.failing = false;
    tick(f, "");
    assert_proven(f, 3);
    end(f);
}

static void a_full_that_is_compacted_away_proves_nothing(Rig *rig)
{
    Follower *f = begin_proof(rig, 3);
    const char *first_full = env_text("%s", synth_link_at(f->chain->writer, 0).id);

    chain_rig_write(f->chain, "compact");
    await_comparer(f);
    tick(f, "insert t id=5001; link");
    assert_int_equal(proof_of(f).due.count, 0);
    assert_string_equal(proof_of(f).proven_at.id, first_full);
    assert_int_equal(f->repaired, 0);

    start(f, PROVE_ALL, false);
    tick(f, "rotate; delete t id=5001; link");
    assert_int_equal(f->repaired, 3);
    end(f);
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(an_equal_table_is_fetched_once_while_replay_goes_on),
        RIG_TEST(rows_that_differ_are_repaired_at_the_cursor),
        RIG_TEST(a_kill_loses_nothing),
        RIG_TEST(a_schema_change_waits_for_the_proof),
        RIG_TEST(drift_that_the_proof_repairs_does_not_stop_replay),
        RIG_TEST(an_outage_puts_the_proof_off),
        RIG_TEST(a_full_that_is_compacted_away_proves_nothing),
    };

    return rig_run(tests, ARRAY_LEN(tests), RIG_EVERY_KIND);
}
