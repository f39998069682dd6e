/* A seeded source lives through links, rotations and maintenance. A database that stands at a
 * random point is taken to others by the SQL of diff, and must then hold what the source did. */
#include <inttypes.h>

#include "base/text.h"
#include "tests/e2e/sql_client.h"
#include "tests/support/env.h"
#include "tests/support/seeds.h"
#include "tests/support/unit.h"
#include "tools/synth/model/life.h"
#include "tools/synth/model/observe.h"

enum { WRITER_STEPS = 40, HOPS = 3 };

typedef struct {
    uint64_t seed;
    Random random;
    Source source;
    Life *life;
    const char *store, *url;
    Client *client;
} Trial;

static Observation look(const Trial *t, ObserveDetail detail)
{
    Observation seen = {0};
    Error err;

    require_ok(observe(t->client, detail, &seen, &err), err);
    return seen;
}

static const char *rows_now(const Trial *t)
{
    Observation seen = look(t, OBSERVE_ROWS);
    const char *rows = env_text("%s", buffer_text(&seen.rows));

    observation_free(&seen);
    return rows;
}

/* A link that the chain still has, whose end is a moment of the source's. */
static const Episode *draw_link(Trial *t)
{
    size_t count;
    const Episode *episodes = life_episodes(t->life, &count);

    for (;;) {
        SynthLink link = synth_link_at(
            t->source.writer, random_below(&t->random, synth_link_count(t->source.writer)));
        const Episode *found = NULL;

        for (const Episode *e = episodes; e < episodes + count; e++)
            found = text_equal(e->id, link.id) ? e : found;
        if (found && !found->ends_inside)
            return found;
    }
}

static void require_at(const Trial *t, const Episode *link, const char *from)
{
    Observation seen = look(t, OBSERVE_PRINTS);

    if (moment_compare(t->source.history[link->moment], seen.moment) != LIKE_WHOLLY)
        stop_test("seed %" PRIu64 ": from %s to %s, the rows are not the source's:\n%s", t->seed,
                  from, link->id, sql_client_script());
    observation_free(&seen);
}

static void run_seed(uint64_t seed, DatabaseKind kind)
{
    static const SynthEngine engines[][3] = {
        [DATABASE_SQLITE] = {SYNTH_SQLITE_TRIGGER, SYNTH_SQLITE_TRIGGER, SYNTH_SQLITE_TRIGGER},
        [DATABASE_POSTGRES] = {SYNTH_POSTGRES, SYNTH_POSTGRES_138, SYNTH_POSTGRES_TRIGGER},
        [DATABASE_POSTGRES_OWNER] = {SYNTH_POSTGRES_138, SYNTH_POSTGRES, SYNTH_POSTGRES},
        [DATABASE_MYSQL] = {SYNTH_MARIADB, SYNTH_MYSQL_GTID, SYNTH_MYSQL_FILE_POS}};
    Database *database = database_new(kind);
    SynthEngine engine = engines[kind][seed % 3];
    Trial t = {.seed = seed, .random = {seed}, .store = env_temp_dir(), .url = database->url};

    t.client = client_new(database->admin_url);
    t.source = (Source){
        synth_new(synth_directory(t.store), &(SynthOptions){.engine = engine, .chunk_lines = 20}),
        engine, .keeps_history = true};
    t.life =
        life_new(&t.source, &(LifeOptions){.seed = seed,
                                           .rows = 12,
                                           .statements = 6,
                                           .for_mysql = kind == DATABASE_MYSQL,
                                           .rotation = seed % 2,
                                           /* With file positions, a cut one is a possible gap. */
                                           .whole_transactions = engine == SYNTH_MYSQL_FILE_POS});
    for (int step = 0; step < WRITER_STEPS; step++)
        life_step(t.life);
    life_settle(t.life);

    /* The first point is a transaction, where the source has them. */
    const char *first = env_text("id:%s", draw_link(&t)->id), *transaction = "";
    if (engine != SYNTH_POSTGRES_TRIGGER && engine != SYNTH_SQLITE_TRIGGER)
        transaction = tailrace(0,
                               "changes %s --summary --json -q 2>/dev/null | jq -rs "
                               "'map(select(.op == \"transaction\")) | "
                               ".[%d %% ([length, 1] | max)].position // \"\"'",
                               t.store, (int)random_below(&t.random, 1000));
    first = *transaction ? env_text("position:%s", transaction) : first;
    tailrace(0, "restore %s %s --until '%s'", t.store, t.url, first);
    const char *at = first, *rows_at_first = rows_now(&t);
    for (int hop = 0; hop < HOPS; hop++) {
        const Episode *link = draw_link(&t);

        sql_client_run(t.url, "diff %s '%s' id:%s --format sql", t.store, at, link->id);
        require_at(&t, link, at);
        at = env_text("id:%s", link->id);
    }
    sql_client_run(t.url, "diff %s '%s' '%s' --format sql", t.store, at, first);
    assert_string_equal(rows_now(&t), rows_at_first);

    /* Undoing that transaction does what diff does, from it to the commit before. */
    if (*transaction) {
        sql_client_run(t.url, "undo %s '%s'", t.store, first);
        sql_client_run(t.url, "diff %s '%s' '%s' --format sql", t.store,
                       tailrace(0,
                                "changes %s --since '%s' --until '%s' --summary --json 2>/dev/null "
                                "| jq -r '\"position:\" + .previous_commit'",
                                t.store, first, first),
                       first);
        assert_string_equal(rows_now(&t), rows_at_first);
    }

    client_free(t.client);
    life_free(t.life);
    source_free(&t.source);
    synth_free(t.source.writer);
    database_drop(database);
}

static void diff_leads_to_the_sources_rows(DatabaseKind kind, uint64_t first, uint64_t seeds)
{
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        print_message("seed %" PRIu64 "\n", seed);
        run_seed(seed, kind);
    }
}

int main(void)
{
    return seeds_run(diff_leads_to_the_sources_rows, 6);
}
