/* Rows, transactions and pipelines that are too large to hold. */
#include "tests/e2e/program.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

/* AddressSanitizer reserves more than any cap allows; the rows are still checked. */
#if defined(__SANITIZE_ADDRESS__)
#define CAN_CAP_MEMORY false
#elif defined(__has_feature)
#define CAN_CAP_MEMORY (!__has_feature(address_sanitizer))
#else
#define CAN_CAP_MEMORY true
#endif

static void follow_within(const char *store, const char *standby, int budget_mib, int cap_mib)
{
    /* Each thread's stack counts against the cap, used or not. */
    const char *cap =
        CAN_CAP_MEMORY ? env_text("ulimit -s 256; ulimit -d %d;", cap_mib * 1024) : "";

    shell("%s '%s/tailrace' follow --once --memory %dMiB %s '%s'", cap, env_need("TEST_BUILD_DIR"),
          budget_mib, store, standby);
}

static Synth *writer_for(const char *store)
{
    return synth_new(synth_directory(store), &(SynthOptions){.write_only = true});
}

static void huge_row(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir();
    Synth *writer = writer_for(store);
    const SynthTable *table = synth_table(writer, "t(id int pk, v text)");
    char *value = memset(mem_alloc(60 * MIB + 1, 1), 'a', 60 * MIB);

    (void)scenario;
    synth_row_values(writer, table, (const char *[]){"1", value});
    synth_full(writer, 0);
    value[0] = 'b';
    synth_change(writer, table, (const char *[]){"1", SYNTH_ABSENT}, (const char *[]){"1", value});
    synth_run(writer, "insert t id=2,v=c; link");
    synth_free(writer);
    free(value);
    follow_within(store, standby, 256, 384);
    assert_string_equal(
        standby_sql(standby, "SELECT substr(v, 1, 2), length(v) FROM t ORDER BY id"),
        "ba|62914560\nc|1");
}

static void huge_transaction(const Scenario *scenario, const char *standby)
{
    const char *store = env_temp_dir(), *value = env_text("x%03999d", 0);
    Synth *writer = writer_for(store);
    const SynthTable *table = synth_table(writer, "t(id int pk, v text)");

    (void)scenario;
    synth_run(writer, "full; begin");
    for (int id = 0; id < 32000; id++)
        synth_change(writer, table, NULL, (const char *[]){env_text("%d", id), value});
    synth_run(writer, "delete t id=0; commit; link");
    synth_free(writer);
    follow_within(store, standby, 32, 96);
    assert_string_equal(standby_sql(standby, "SELECT count(*), sum(length(v)) FROM t"),
                        "31999|127996000");
}

/* Through the target itself, since replay would fold them. */
static void long_pipeline(const Scenario *scenario, const char *standby)
{
    enum { COUNT = 400000 };
    static const Column column = {.name = "n", .type.kind = TYPE_INTEGER, .generated = ""};
    static const Table table = {
        .schema = "public", .name = "t", .columns = &column, .column_count = 1};
    static const Cell one = {"1", 1, CELL_SET};
    static const RowChange change = {.after = &one};
    static const uint16_t first_place = 0;
    Target *target = database_target(standby_database(standby));
    RowSet *sets = mem_alloc(COUNT, sizeof *sets);
    Error err = {0};
    Fault fault;

    (void)scenario;
    standby_sql(standby, "CREATE TABLE t (n integer)");
    for (size_t i = 0; i < COUNT; i++)
        sets[i] =
            (RowSet){&table, ROWS_INSERT, .set = {&first_place, 1}, .changes = &change, .count = 1};
    bool ok = target->ops->begin(target, TX_WRITE, &err) &&
              target->ops->write(target, sets, COUNT, &fault, &err) &&
              target->ops->commit(target, &err);
    free(sets);
    target_close(target);
    require_ok(ok, err);
    assert_string_equal(standby_sql(standby, "SELECT sum(n) FROM t"), "400000");
}

int main(void)
{
    /* MariaDB's default max_allowed_packet is below 60 MiB. */
    static const Scenario scenarios[] = {
        {"a 60 MiB row", ON_SQLITE | ON_POSTGRES, huge_row, NULL, NULL},
        {"a transaction larger than memory", ON_SQLITE | ON_POSTGRES | ON_MARIADB, huge_transaction,
         NULL, NULL},
        {"400,000 pipelined statements", ON_POSTGRES, long_pipeline, NULL, NULL},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
