/* export, diff and undo on real chains, judged by what their sources held. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/sql_client.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* As a shell word, with the flag for its key. */
static const char *store_of(const char *chain)
{
    return env_text("'%s' %s", env_chain(env_text("%s/store", chain)),
                    text_starts_with(chain, "encrypted") ? sample_passphrase_flag() : "");
}

/* Link by link to the end, back to the start in one step, to the end in one, and link by link
 * back. */
static void diff_takes_each_state_to_the_others(const Scenario *s, const char *standby)
{
    const char *chain = s->subject, *store = store_of(chain);
    size_t last = sample_state_count(chain) - 1, at = 0;

    tailrace(0, "restore %s %s --until id:%s", store, standby, sample_state_link(chain, 0));
    for (size_t step = 1; step <= 2 * last + 2; step++) {
        size_t to = step <= last ? step : step == last + 1 ? 0 : 2 * last + 2 - step;

        sql_client_run(standby, "diff %s id:%s id:%s --format sql", store,
                       sample_state_link(chain, at), sample_state_link(chain, to));
        sample_assert_state(chain, to, standby);
        at = to;
    }
}

/* Each undo meets just what its transaction left, so every guard must let its statement through. */
static void undo_every_transaction(const char *store, const char *standby)
{
    const char *positions = tailrace(
        0, "changes %s --summary --json 2>/dev/null | jq -r '.position // empty' | tac", store);

    require(*positions);
    char *copy = mem_strdup(positions), *rest = copy;
    for (const char *position; (position = strsep(&rest, "\n"));)
        sql_client_run(standby, "undo %s %s", store, position);
    free(copy);
}

static void undo_leads_back_to_the_full(const Scenario *s, const char *standby)
{
    tailrace(0, "restore %s %s", store_of(s->subject), standby);
    undo_every_transaction(store_of(s->subject), standby);
    sample_assert_state(s->subject, 0, standby);
}

static const char *mariadb_dump(const char *standby)
{
    return shell("echo 'SELECT * FROM members ORDER BY id; SELECT * FROM posts ORDER BY id;"
                 "SELECT * FROM hits ORDER BY 1, 2; SELECT * FROM scratch ORDER BY id' | %s -N | "
                 "cat -v",
                 sql_client(standby));
}

static const char *mariadb_source(void)
{
    const char *source = standby_new(ON_MARIADB);

    shell("tail -n +2 '%s' | %s", env_chain("mariadb/final/dump.sql"), sql_client(source));
    return source;
}

static void diff_and_undo_run_in_mariadb(const Scenario *s, const char *standby)
{
    const char *store = store_of(s->subject), *source = mariadb_source();
    const char *ids = tailrace_json(0, ".links[].id", "inspect %s", store);
    const char *first = env_text("%.16s", ids);

    tailrace(0, "restore %s %s --until id:%s", store, standby, first);
    const char *at_first = mariadb_dump(standby), *at = first;
    for (const char *id = ids; (id = strchr(id, '\n')); at = env_text("%.16s", ++id))
        sql_client_run(standby, "diff %s id:%s id:%.16s --format sql", store, at, id + 1);
    assert_string_equal(mariadb_dump(standby), mariadb_dump(source));

    /* The source's own tables have its own foreign keys. */
    sql_client_run(source, "diff %s id:%s id:%s --format sql", store, at, first);
    assert_string_equal(mariadb_dump(source), at_first);
    sql_client_run(source, "diff %s id:%s --format sql", store, first);
    assert_string_equal(mariadb_dump(source), mariadb_dump(standby));
    undo_every_transaction(store, source);
    assert_string_equal(mariadb_dump(source), at_first);
}

static void export_loads_into_mariadb(const Scenario *s, const char *standby)
{
    const char *source = mariadb_source(), *whole = mariadb_dump(source);

    (void)standby;
    standby_sql(source,
                "DELETE FROM posts; DELETE FROM members; DELETE FROM hits; DELETE FROM scratch");
    sql_client_run(source, "export %s --format sql", store_of(s->subject));
    assert_string_equal(mariadb_dump(source), whole);
}

static void assert_rows_are(const char *standby, const char *file)
{
    shell("%s --default-character-set=utf8mb4 --binary-as-hex -N -e \"SET time_zone = '+00:00';"
          "SELECT *, hex(place), bits + 0, wide + 0, f * 1e0 FROM samples; SELECT *, f * 1e0 FROM "
          "keyless\""
          " | LC_ALL=C sort | diff - '%s/%s'",
          sql_client(standby), env_chain("mariadb-types"), file);
}

static void every_mariadb_type_goes_back_equal(const Scenario *s, const char *standby)
{
    const char *store = store_of(s->subject);
    const char *full = tailrace_json(0, ".links[0].id", "inspect %s", store);

    shell("%s <'%s/first.sql'", sql_client(standby), env_chain(s->subject));
    sql_client_run(standby, "diff %s id:%s --format sql", store, full);
    assert_rows_are(standby, "last.tsv");
    undo_every_transaction(store, standby);
    assert_rows_are(standby, "first.tsv");
    standby_sql(standby, "DELETE FROM samples; DELETE FROM keyless");
    sql_client_run(standby, "export %s --format sql --until id:%s", store, full);
    assert_rows_are(standby, "first.tsv");
}

static void empty_every_table(const char *standby)
{
    standby_sql(standby,
                env_text("TRUNCATE %s",
                         standby_sql(standby, "SELECT string_agg(quote_ident(tablename), ',') "
                                              "FROM pg_tables WHERE schemaname = 'public' "
                                              "AND tablename NOT LIKE 'tailrace%'")));
}

static void export_loads_back_equal(const Scenario *s, const char *standby)
{
    const char *chain = s->subject, *store = store_of(chain), *files = env_temp_dir();

    tailrace(0, "restore %s %s", store, standby);
    for (size_t state = 0; state < sample_state_count(chain); state++) {
        empty_every_table(standby);
        sql_client_run(standby, "export %s --format sql --until id:%s", store,
                       sample_state_link(chain, state));
        sample_assert_state(chain, state, standby);
    }

    /* The report lists the files with parents first. */
    empty_every_table(standby);
    const char *copies = tailrace_json(
        0, ".tables[] | \"\\\\copy \\(.name | @json) FROM \\u0027\\(.path)\\u0027 CSV HEADER\"",
        "export %s --output %s", store, files);
    env_write_file(env_text("%s/load", files), slice_of(copies));
    shell("%s <%s/load", sql_client(standby), files);
    sample_assert_final(chain, standby);
}

static void the_accident_is_undone(const Scenario *s, const char *standby)
{
    const char *store = store_of(s->subject), *before = standby_new(ON_POSTGRES);
    const char *customers = "SELECT * FROM customers ORDER BY id";
    const char *orders = "SELECT * FROM orders ORDER BY id",
               *purses = "SELECT * FROM purses ORDER BY id";

    /* The source as it was before the accident, with the two honest updates made by hand. */
    tailrace(0, "restore %s %s --until %s", store, before, sample_state_link(s->subject, 1));
    sample_assert_state(s->subject, 1, before);
    standby_sql(before, s->detail);
    tailrace(0, "restore %s %s", store, standby);
    const char *later_work = standby_sql(standby, purses);

    for (int round = 0; round < 2; round++) {
        assert_string_equal(sql_client_run(standby, "undo %s 0/19636C8", store), "");
        const char *log = sql_client_run(standby, "undo %s 0/1962818", store);
        assert_contains(log, "plan changed since");
        assert_contains(log, "deleted since");
        assert_string_equal(standby_sql(standby, "SELECT count(*) FROM customers"), "200");
        assert_string_equal(standby_sql(standby, customers), standby_sql(before, customers));
        assert_string_equal(standby_sql(standby, orders), standby_sql(before, orders));
        assert_string_equal(standby_sql(standby, purses), later_work);
    }
}

static void the_summary_leads_to_the_accident(const Scenario *s, const char *standby)
{
    const char *store = store_of(s->subject), *report = tailrace(0, "changes %s --summary", store);

    (void)standby;
    assert_contains(report, "  0/1962818  customers: 200 updates\n");
    assert_contains(report, "  0/19636C8  customers: 10 deletes; orders: 30 deletes\n");
    assert_contains(report, "  link 1c4e916c  table notes dropped\n");
    assert_true(text_ends_with(report, "/accident/store 0/1962818"));

    /* The last note was written in the same window as the drop. */
    const char *reports[] = {report, tailrace(0, "changes %s --table notes", store)};
    for (size_t i = 0; i < ARRAY_LEN(reports); i++) {
        const char *command = strstr(reports[i], "tailrace restore");

        assert_string_equal(shell("cd %s; PATH=$TEST_BUILD_DIR:$PATH; %.*s -q 2>/dev/null && "
                                  "sqlite3 before.db 'SELECT count(*) FROM notes'",
                                  env_temp_dir(), (int)strcspn(command, "\n"), command),
                            "2");
        assert_string_equal(tailrace(0, "export %s --table notes %.*s --format jsonl | wc -l",
                                     store, (int)strcspn(strstr(command, "--until"), "\n"),
                                     strstr(command, "--until")),
                            "2");
    }
}

#define DIFF(chain)                                                                   \
    {                                                                                 \
        "diff: " chain, ON_POSTGRES_OWNER, diff_takes_each_state_to_the_others, chain \
    }
#define EXPORT(chain)                                                 \
    {                                                                 \
        "export: " chain, ON_POSTGRES, export_loads_back_equal, chain \
    }

static const Scenario scenarios[] = {
    DIFF("shop"),
    DIFF("tricky"),
    DIFF("types"),
    DIFF("keyless"),
    DIFF("encrypted-per-chunk"),
    {"diff and undo: mariadb", ON_MARIADB, diff_and_undo_run_in_mariadb, "mariadb"},
    EXPORT("shop"),
    EXPORT("tricky"),
    EXPORT("types"),
    EXPORT("keyless"),
    {"export: mariadb", ON_MARIADB, export_loads_into_mariadb, "mariadb"},
    {"every type: mariadb", ON_MARIADB, every_mariadb_type_goes_back_equal, "mariadb-types"},
    {"undo: tricky", ON_POSTGRES, undo_leads_back_to_the_full, "tricky"},
    {"undo: types", ON_POSTGRES, undo_leads_back_to_the_full, "types"},
    {"undo: keyless", ON_POSTGRES, undo_leads_back_to_the_full, "keyless"},
    {"undo: accident", ON_POSTGRES, the_accident_is_undone, "accident",
     "UPDATE customers SET email = 'five@example.com' WHERE id = 5; UPDATE customers SET plan = "
     "'pro' WHERE id = 8"},
    {"summary: accident", ON_SQLITE, the_summary_leads_to_the_accident, "accident"},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
