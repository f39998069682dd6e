/* Comparing a table with its right rows, and repairing it, on every kind of target. */
#include <inttypes.h>

#include "base/random.h"
#include "replay/proof/repair.h"
#include "replay/replay.h"
#include "tests/replay/target/rig.h"
#include "tests/support/chain_rig.h"

/* So small that a few hundred rows are matched in many parts, and spill to a file. */
enum { TINY_BUDGET_BYTES = 128 * 1024 };

/* A full of one table, t. rows are as synth_row takes them, with ; between them. */
typedef struct {
    ChainRig *chain;
    RowSource source;
} Full;

static Full full_of(const char *spec, const char *rows)
{
    ChainRig *chain = chain_rig_new("");
    char *copy = mem_strdup(rows);

    synth_table(chain->writer, spec);
    for (char *rest = copy; rest && *rest;)
        synth_row(chain->writer, "t", strsep(&rest, ";"));
    synth_full(chain->writer, 0);
    free(copy);

    const Chain *read = chain_rig_tick(chain, NEWEST_FULL);
    const Link *link = read->links[read->link_count - 1];
    memory_store_reset_log(chain->memory);
    return (Full){chain, source_of_full(chain->store, NULL, link, link->schema->tables, 0)};
}

/* The target's own write, behind one that counts the rows which it keeps. */
static const TargetOps *real_ops;
static uint64_t rows_written, tables_cleared;

static bool count_writes(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    bool ok = real_ops->write(target, sets, count, fault, err);

    for (size_t i = 0; ok && fault->kind == FAULT_NONE && i < count; i++) {
        rows_written += sets[i].count;
        tables_cleared += sets[i].op == ROWS_CLEAR;
    }
    return ok;
}

static bool try_repair(Rig *rig, const Table *table, const RowSource *right, size_t memory_bytes,
                       Difference *out)
{
    TargetOps counting = *rig->target->ops;

    real_ops = rig->target->ops;
    counting.write = count_writes;
    rows_written = tables_cleared = 0;
    rig_begin(rig);
    rig->target->ops = &counting;
    bool ok = repair_table(rig->target, table, right,
                           &(CompareOptions){.memory_bytes = memory_bytes}, out, &rig->err);
    rig->target->ops = real_ops;
    return ok;
}

static Difference compare(Rig *rig, const Table *table, const RowSource *right, size_t memory_bytes)
{
    RowSource held = source_of_target(rig->target, table);
    Difference found;

    require_ok(compare_rows(&held, right, &(CompareOptions){.memory_bytes = memory_bytes}, &found,
                            &rig->err),
               rig->err);
    return found;
}

/* Returns "missing extra different", which a comparison and a repair must agree on. */
static const char *repair_within(Rig *rig, const RowSource *right, size_t memory_bytes)
{
    const Table *table = rig_table(rig, right->table->name);
    Difference compared = compare(rig, table, right, memory_bytes), repaired;

    require_ok(try_repair(rig, table, right, memory_bytes, &repaired), rig->err);
    rig_commit(rig);
    assert_memory_equal(&compared, &repaired, offsetof(Difference, examples));

    Difference left = compare(rig, table, right, memory_bytes);
    assert_int_equal(difference_rows(&left), 0);
    return env_text("%" PRIu64 " %" PRIu64 " %" PRIu64, repaired.missing, repaired.extra,
                    repaired.different);
}

static const char *repair(Rig *rig, const char *spec, const char *rows)
{
    Full full = full_of(spec, rows);
    const char *found = repair_within(rig, &full.source, 0);

    chain_rig_free(full.chain);
    return found;
}

#define KEYED "t(id int pk, v varchar(20))"

static void only_the_rows_that_differ_are_written(Rig *rig)
{
    rig_seed(rig, KEYED, "1,a;2,wrong;4,extra;5,NULL;6,");
    assert_string_equal(repair(rig, KEYED, "id=1,v=a;id=2,v=b;id=3,v=c;id=5;id=6"), "1 1 2");
    assert_int_equal(rows_written, 4);
    assert_sql(rig, "SELECT * FROM t ORDER BY id", "1|a\n2|b\n3|c\n5|NULL\n6|NULL");
}

static void a_small_table_is_fetched_once(Rig *rig)
{
    Full full = full_of(KEYED, "id=1,v=a;id=2,v=b");
    Buffer text = {0};

    rig_seed(rig, KEYED, "1,a;2,x");
    Difference found = compare(rig, rig_table(rig, "t"), &full.source, 0);
    assert_int_equal(memory_store_count(full.chain->memory, -1), 1);
    difference_describe(&found, rig_table(rig, "t"), &text);
    assert_string_equal(text.data, "0 missing, 0 extra, 1 different (id=2)");
    buffer_free(&text);
    chain_rig_free(full.chain);
}

static void equal_keyless_rows_are_counted(Rig *rig)
{
    const char *spec = "t(n int, v varchar(20))";

    rig_seed(rig, spec, "1,a;1,a;1,a;2,A;NULL,NULL");
    assert_string_equal(repair(rig, spec, "n=1,v=a;n=1,v=a;n=2,v=a;n=NULL;n=NULL"), "2 2 0");
    assert_int_equal(rows_written, 4);
    assert_sql(rig, "SELECT coalesce(n, 0), v FROM t ORDER BY 1", "0|NULL\n0|NULL\n1|a\n1|a\n2|a");
}

static void unique_values_trade_places_and_other_columns_stay(Rig *rig)
{
    rig_seed(rig, "t(id int pk, u int unique, v int, later int default 7)",
             "1,20,0,1;2,10,0,2;3,30,0,3;4,50,0,4");
    assert_string_equal(repair(rig, "t(id int pk, u int unique, v int, gone int)",
                               "id=1,u=10,v=0;id=2,u=20,v=0;id=3,u=30,v=9;id=5,u=50,v=0"),
                        "1 1 3");
    assert_sql(rig, "SELECT * FROM t ORDER BY id", "1|10|0|1\n2|20|0|2\n3|30|9|3\n5|50|0|7");
}

static void a_generated_column_follows_the_repair(Rig *rig)
{
    const char *spec = "t(id int pk, n int, twice int generated (n * 2))";

    rig_seed(rig, spec, "1,1;2,5");
    assert_string_equal(repair(rig, spec, "id=1,n=1;id=2,n=2;id=3,n=3"), "1 0 1");
    assert_sql(rig, "SELECT * FROM t ORDER BY id", "1|1|2\n2|2|4\n3|3|6");
}

static void a_wider_type_is_no_difference(Rig *rig)
{
    rig_seed(rig, "t(id bigint pk, n numeric(12,4))", "1,1.5000;2,2.0001");
    assert_string_equal(repair(rig, "t(id int pk, n numeric(6,2))", "id=1,n=1.50;id=2,n=2.00"),
                        "0 0 1");
}

static void either_side_may_be_empty(Rig *rig)
{
    rig_seed(rig, KEYED, "1,a;2,b");
    assert_string_equal(repair(rig, KEYED, ""), "0 2 0");
    assert_sql(rig, "SELECT count(*) FROM t", "0");
    assert_string_equal(repair(rig, KEYED, ""), "0 0 0");
    assert_string_equal(repair(rig, KEYED, "id=3,v=c"), "1 0 0");
    assert_sql(rig, "SELECT * FROM t", "3|c");
}

static void a_keyless_table_that_is_mostly_wrong_is_loaded_again(Rig *rig)
{
    rig_seed(rig, "t(n int)", rig_series("#", 1, 1500));
    assert_string_equal(repair(rig, "t(n int)", rig_series("n=#", 1401, 1600)), "100 1400 0");
    assert_int_equal(tables_cleared, 1);
    assert_sql(rig, "SELECT count(*), min(n), max(n) FROM t", "200|1401|1600");
}

static void a_constraint_of_the_operator_is_named(Rig *rig)
{
    Full full = full_of(KEYED, "id=1,v=a;id=2,v=a");
    Difference found;

    rig_seed(rig, KEYED, "1,a;2,b");
    database_sql(rig->database, "CREATE UNIQUE INDEX mine ON t (v)");
    assert_fails(rig, try_repair(rig, rig_table(rig, "t"), &full.source, 0, &found),
                 ERROR_DIVERGED);
    assert_contains(rig->err.message, "break a constraint");
    rig->target->ops->rollback(rig->target);
    assert_sql(rig, "SELECT * FROM t ORDER BY id", "1|a\n2|b");
    chain_rig_free(full.chain);
}

static void a_damaged_chunk_fails_the_comparison(Rig *rig)
{
    Full full = full_of(KEYED, "id=1,v=a");
    Difference found;

    rig_seed(rig, KEYED, "1,x");
    memory_store_put(full.chain->memory, full.source.full.data->chunks[0].key, slice_of("junk"));
    assert_fails(rig, try_repair(rig, rig_table(rig, "t"), &full.source, 0, &found),
                 ERROR_UNSETTLED);
    assert_int_equal(rows_written, 0);
    chain_rig_free(full.chain);
}

static bool scan_set(const RowSource *source, RowVisitor visit, void *context, Error *err)
{
    const RowSet *set = source->context;

    for (size_t i = 0; i < set->count; i++)
        if (!visit(context, set->changes[i].after, err))
            return false;
    return true;
}

static void a_cell_that_is_not_known_matches_any(Rig *rig)
{
    rig_seed(rig, "t(id int pk, n int, seen int); u(n int, seen int)", "1,1,5;2,0,6|1,5;1,6;2,7");
    for (int keyless = 0; keyless < 2; keyless++) {
        RowSet set = keyless ? rig_set(rig, ROWS_INSERT, "u", "", "n", "1;1;3")
                             : rig_set(rig, ROWS_INSERT, "t", "", "id,n", "1,1;2,2");
        RowSource right = {.table = set.table, .scan = scan_set, .context = &set};

        assert_string_equal(repair_within(rig, &right, 0), keyless ? "1 1 0" : "0 0 1");
    }
    assert_sql(rig, "SELECT * FROM t ORDER BY id", "1|1|5\n2|2|6");
    assert_sql(rig, "SELECT * FROM u ORDER BY n, seen", "1|5\n1|6\n3|NULL");
}

static void a_value_of_the_wrong_type_is_replaced(Rig *rig)
{
    rig_seed(rig, "t(n int)", "1;2");
    database_sql(rig->database, "UPDATE t SET n = 'two' WHERE n = 2");
    assert_string_equal(repair(rig, "t(n int)", "n=1;n=2"), "1 1 0");
    assert_sql(rig, "SELECT * FROM t ORDER BY n", "1\n2");
}

/* Each round gives the table new right rows, in which a share of the last round's have changed. */
static void random_tables_become_equal_in_little_memory(Rig *rig)
{
    enum { IDS = 1200 };
    static const unsigned percents[] = {100, 1, 30, 100, 0};
    static const char *const specs[] = {"t(id int pk, u int unique, v varchar(20))",
                                        "t(id int, u int, v varchar(20))"};
    Random random = {env_number("TEST_SEED", 1)};
    int present[IDS] = {0}, unique[IDS], value[IDS] = {0};

    for (int id = 0; id < IDS; id++)
        unique[id] = id;
    for (size_t round = 0; round < 2 * ARRAY_LEN(percents); round++) {
        const char *spec = specs[round / ARRAY_LEN(percents)];
        Buffer rows = {0}, expected = {0};

        if (round == 0)
            rig_seed(rig, spec, "");
        else
            rig_must_migrate(rig, rig_schema(rig, spec));
        for (int id = 0; id < IDS; id++) {
            int other = (int)random_below(&random, IDS), traded = unique[other];

            if (!random_percent(&random, percents[round % ARRAY_LEN(percents)]))
                continue;
            present[id] = random_percent(&random, 90);
            value[id] = (int)random_below(&random, 3);
            unique[other] = unique[id];
            unique[id] = traded;
        }
        for (int id = 0; id < IDS; id++) {
            if (!present[id])
                continue;
            buffer_printf(&rows, "id=%d,u=%d,v=x%d;", id, unique[id], value[id]);
            buffer_printf(&expected, "%s%d|%d|x%d", expected.size ? "\n" : "", id, unique[id],
                          value[id]);
        }

        Full full = full_of(spec, buffer_text(&rows));
        repair_within(rig, &full.source, TINY_BUDGET_BYTES);
        assert_sql(rig, "SELECT * FROM t ORDER BY id", buffer_text(&expected));
        chain_rig_free(full.chain);
        buffer_free(&rows);
        buffer_free(&expected);
    }
}

/* Seeds from a real chain's first full, which every table must then equal; then follows the chain,
 * and repairs every table back to that full. */
static void return_to_first_full(Rig *rig, const char *name, const KeyOptions *keys)
{
    ChainRig *chain = chain_rig_real(env_text("%s/store", name));
    ReplayOptions options = {0};
    ReplayOutcome outcome;

    chain_rig_restart(chain, keys);

    const Chain *read = chain_rig_tick(chain, WHOLE_CHAIN);
    const char *first_id = env_text("%s", read->links[0]->id);
    ReplayParts parts = {.store = chain->store,
                         .keyring = chain->keyring,
                         .cache = chain->cache,
                         .target = rig->target,
                         .clock = clock_system()};
    for (int followed = 0; followed < 2; followed++) {
        uint64_t differing = 0;

        options.until = followed ? (Until){0} : (Until){.kind = UNTIL_LINK, .text = first_id};
        Replay *replay = replay_new(&parts, &options);
        require_ok(replay_catch_up(replay, &outcome, &rig->err), rig->err);
        replay_free(replay);

        const Link *full = chain_rig_tick(chain, WHOLE_CHAIN)->links[0];
        for (size_t i = 0; i < full->schema->table_count; i++) {
            const Table *table = &full->schema->tables[i];
            RowSource right = source_of_full(chain->store, chain->keyring, full, table, 0);
            Difference found;

            require_ok(try_repair(rig, table, &right, 0, &found), rig->err);
            rig_commit(rig);
            differing += difference_rows(&found);
        }
        assert_int_equal(differing > 0, followed);
    }
    database_assert_expected(rig->database, env_chain(name), first_id);
    chain_rig_free(chain);
}

static void real_types(Rig *rig)
{
    return_to_first_full(rig, "types", NULL);
}

static void real_odd_names_and_keys(Rig *rig)
{
    return_to_first_full(rig, "tricky", NULL);
}

static void real_keyless(Rig *rig)
{
    return_to_first_full(rig, "keyless", NULL);
}

static void real_encrypted_and_signed(Rig *rig)
{
    KeyOptions keys = keys_with_passphrase(RIG_PASSPHRASE);

    return_to_first_full(rig, "signed-hmac", &keys);
}

int main(void)
{
    static const RigTest tests[] = {
        RIG_TEST(only_the_rows_that_differ_are_written),
        RIG_TEST(equal_keyless_rows_are_counted),
        RIG_TEST(unique_values_trade_places_and_other_columns_stay),
        RIG_TEST(a_generated_column_follows_the_repair),
        RIG_TEST(a_wider_type_is_no_difference),
        RIG_TEST(either_side_may_be_empty),
        RIG_TEST(a_keyless_table_that_is_mostly_wrong_is_loaded_again),
        RIG_TEST(a_constraint_of_the_operator_is_named),
        RIG_TEST(a_cell_that_is_not_known_matches_any),
        RIG_TEST(random_tables_become_equal_in_little_memory),
        RIG_TEST(real_odd_names_and_keys),
        RIG_TEST(real_keyless),
    };
    /* MySQL cannot hold NaN, which that chain has. */
    static const RigTest beyond_mysql[] = {RIG_TEST(real_types)};
    static const RigTest in_sqlite[] = {
        RIG_TEST(a_small_table_is_fetched_once),
        RIG_TEST(a_damaged_chunk_fails_the_comparison),
        RIG_TEST(a_value_of_the_wrong_type_is_replaced),
        RIG_TEST(real_encrypted_and_signed),
    };
    static const DatabaseKind kinds[] = {DATABASE_SQLITE, DATABASE_POSTGRES_OWNER};

    return rig_run(tests, ARRAY_LEN(tests), RIG_EVERY_KIND) +
           rig_run(beyond_mysql, ARRAY_LEN(beyond_mysql), kinds, 2) +
           rig_run(in_sqlite, ARRAY_LEN(in_sqlite), kinds, 1);
}
