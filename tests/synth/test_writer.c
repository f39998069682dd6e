/* The chain writer: what it puts, and that chain/, which shares no code with it, reads it. */
#include "base/text.h"
#include "chain/cache.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

#define START "table t(id int pk, v text, w text); table log(v text); full;"

/* A link's records in short: "begin, insert t id=1 v=a, commit". */
static void abridge(const char *dir, Synth *w, size_t link, Buffer *out)
{
    static const char program[] =
        "select(._t) | [(._t | ltrimstr(\"tx_\")), .table, (.before, .row, .after | values | "
        "to_entries | map(\"\\(.key)=\\(.value | .v? // .)\") | join(\" \"))] | map(values) | "
        "join(\" \") + \", \"";

    for (size_t i = 0; i < synth_link_at(w, link).chunk_count; i++)
        assert_int_equal(
            env_shell(out, "jq -j '%s' %s/%s", program, dir, synth_chunk_key(w, link, i)), 0);
    buffer_truncate(out, out->size >= 2 ? out->size - 2 : 0);
}

typedef struct {
    const char *name;
    const char *script;
    const char *last_link;
    SynthEngine engine;
} Case;

static const Case cases[] = {
    {"a lone change is a transaction", "insert t id=1,v='a, b'; link",
     "begin, insert t id=1 v=a, b, commit", SYNTH_POSTGRES},
    {"an arrow in quotes is part of a value", "update t id=-1,v='a->b' -> v=c; link",
     "begin, update t id=-1 v=a->b id=-1 v=c, commit", SYNTH_POSTGRES},
    {"a set's members are escaped", "table s(v set('a\"', 'b')); insert s v='a\",b'; link",
     "begin, insert s v=[\"a\\\"\",\"b\"], commit", SYNTH_MARIADB},
    {"a cut transaction comes again", "begin; insert t id=1; link; delete t id=1; commit; link",
     "begin, insert t id=1, delete t id=1, commit", SYNTH_POSTGRES},
    {"with file positions it goes on", "begin; insert t id=1; link; delete t id=1; commit; link",
     "delete t id=1, commit", SYNTH_MYSQL_FILE_POS},
    {"growth goes on too", "begin; insert t id=1; link; delete t id=1; commit; grow",
     "begin, insert t id=1, delete t id=1, commit", SYNTH_POSTGRES},
    {"a repeat", "insert t id=1; insert t id=2; link; repeat; link", "begin, insert t id=2, commit",
     SYNTH_POSTGRES},
    {"a rotation overlaps", "link; insert t id=1; row t id=1; full; link",
     "begin, insert t id=1, commit", SYNTH_POSTGRES},
    {"MySQL truncates outside a transaction", "truncate t; link", "truncate t", SYNTH_MARIADB},
    {"triggers have no markers", "insert t id=1; link", "insert t id=1", SYNTH_SQLITE_TRIGGER},
    {"smart: updates merge into an insert, in the last transaction",
     "insert t id=1,v=a,w=a; update t id=1 -> v=b; insert log v=x; link; smart",
     "begin, commit, begin, commit, begin, insert log v=x, insert t id=1 v=b w=a, commit",
     SYNTH_POSTGRES},
    {"smart: a delete cancels an insert, but not the other way round",
     "begin; insert t id=1; delete t id=2; delete t id=1; insert t id=2; commit; link; smart",
     "begin, delete t id=2, insert t id=2, commit", SYNTH_POSTGRES},
    {"smart: a key move sends out what it needs",
     "begin; insert t id=9; insert t id=1; update t id=1 -> id=2; commit; link; smart",
     "begin, insert t id=1, update t id=1 id=2, insert t id=9, commit", SYNTH_POSTGRES},
    {"smart: a truncate wipes what came before",
     "begin; insert t id=1; truncate t; insert t id=2; commit; link; smart",
     "begin, truncate t, insert t id=2, commit", SYNTH_POSTGRES},
};

/* Fails the test unless the walk accepts the chain and finds the writer's links. */
static void check_walk(const char *dir, Synth *w)
{
    Error err = {0};
    Store *store = store_open(dir, &(StoreOptions){0}, &err);

    require_ok(store, err);
    ChainCache *cache = chain_cache_new(store, NULL);
    const Chain *chain = chain_cache_load(cache, &(Anchor){.kind = FROM_START}, &err);
    require_ok(chain, err);
    assert_int_equal(chain->link_count, synth_link_count(w));
    for (size_t i = 0; i < chain->link_count; i++)
        assert_string_equal(chain->links[i]->id, synth_link_at(w, i).id);
    chain_cache_free(cache);
    store_close(store);
}

static void script_gives_these_records(void **state)
{
    const Case *c = *state;
    const char *dir = env_temp_dir();
    SynthOptions options = {.engine = c->engine, .codec = SYNTH_PLAIN, .chunk_lines = 3};
    Synth *w = synth_new(synth_directory(dir), &options);
    Buffer records = {0};

    if (env_shell(NULL, "command -v jq >/dev/null") != 0)
        env_skip("jq");
    synth_run(w, env_text(START "%s", c->script));
    abridge(dir, w, synth_link_count(w) - 1, &records);
    assert_string_equal(buffer_text(&records), c->last_link);
    check_walk(dir, w);
    buffer_free(&records);
    synth_free(w);
}

static void every_engine_and_codec_survives_maintenance(void **state)
{
    (void)state;
    for (int engine = 0; engine <= SYNTH_VITESS; engine++) {
        const char *dir = env_temp_dir();
        SynthOptions options = {
            .engine = (SynthEngine)engine, .codec = (SynthCodec)(engine % 3), .chunk_lines = 2};
        Synth *w = synth_new(synth_directory(dir), &options);
        synth_run(w, START "insert t id=1; link; insert t id=2; full; link; insert t id=3; grow;"
                           "full; insert t id=4; link");
        check_walk(dir, w);
        synth_run(w, "prune 1; smart");
        assert_int_equal(synth_link_count(w), 3);
        check_walk(dir, w);
        synth_free(w);
    }
}

static bool log_put(void *log, const char *key, Slice content, Error *err)
{
    const char *name = strrchr(key, '/');

    (void)content, (void)err;
    buffer_printf(log, "%.4s ", name ? name + 1 : key);
    return true;
}

static bool log_remove(void *log, const char *key, Error *err)
{
    buffer_putc(log, '-');
    return log_put(log, key, slice_of(""), err);
}

static void objects_come_in_the_writers_order(void **state)
{
    Buffer log = {0};
    Synth *w = synth_new((SynthSink){&log, log_put, log_remove}, NULL);

    (void)state;
    synth_run(w, "table t(id int pk); row t id=1; full; insert t id=2; link; insert t id=3; grow;"
                 "full; prune 1");
    assert_string_equal(log.data, "mani publ mani line chan incr line chan incr "
                                  "mani mani line line -publ -chan -chan -incr ");
    synth_free(w);
    buffer_free(&log);
}

static void a_failing_sink_is_reported(void **state)
{
    const char *file = env_text("%s/file", env_temp_dir());
    Synth *w = synth_new(synth_directory(file), NULL);
    Error err = {0};

    (void)state;
    env_write_file(file, slice_of("in the way"));
    synth_run(w, START);
    assert_false(synth_check(w, &err));
    assert_contains(err.message, "manifest.json");
    synth_free(w);
}

/* The hash covers every member of the schema, in its order. */
static void a_schema_hashes_as_in_a_real_chain(void **state)
{
    const char *dir = env_temp_dir(), *real = env_chain("shop/store/manifest.json");
    Synth *w = synth_new(synth_directory(dir), NULL);
    Buffer hashes = {0};

    (void)state;
    synth_run(w,
              "table customers(id bigint pk auto, email text not null unique, name varchar(80),"
              " vip bool not null default false, joined date,"
              " created_at timestamptz not null default '2026-01-01 00:00:00+00');"
              "table order_lines(order_id bigint references orders(id) on delete cascade,"
              " line smallint, sku text not null references products(sku),"
              " quantity int not null, pk(order_id, line));"
              "table orders(id bigint pk auto, customer_id bigint not null references"
              " customers(id), state text not null default new, placed_at timestamp,"
              " index orders_by_customer(customer_id));"
              "table products(sku text pk, title text not null, price numeric(12,2) not null"
              " check ((price >= (0)::numeric)), weight double, attrs jsonb, photo bytea); full");
    env_shell(&hashes, "grep -h schema_hash %s/manifest.json %s | uniq -d | wc -l", dir, real);
    assert_string_equal(buffer_text(&hashes), "1\n");
    buffer_free(&hashes);
    synth_free(w);
}

typedef struct {
    const char *name; /* of the chain in lives/ whose source did the same */
    const char *script;
    const char *rows; /* of the next full */
} Migration;

static const Migration migrations[] = {
    {"rename-column", "rename t name title; update t id=1 -> title=b", "t: 1 1 b"},
    {"rename-table", "rename t things; update things id=1 -> n=0", "things: 1 0 a"},
    {"retype", "table t(id int pk, name int not null, n int); unlogged update t -> name=7",
     "t: 1 1 7"},
    {"swap-in-one-window",
     "table t_new(id int pk, name text not null, n int); insert t_new id=2,name=b; drop t;"
     "rename t_new t; begin; delete t id=2; abandon",
     "t: 2 null b"},
    {"table-rotation",
     "rename t t_2025; table t(id int pk, name text not null, n int); insert t id=9,name=c,n=9",
     "t: 9 9 c\nt_2025: 1 1 a"},
};

static const char *first_delta(const char *store)
{
    Buffer out = {0};

    env_shell(&out,
              "cat %s/manifests/incr-* | jq -c '.schema_delta[]? | [.kind, .table,"
              " .after.PrimaryKey.Name, [.after.Columns[]? | .name, .type.kind]]'",
              store);
    const char *text = env_text("%s", buffer_text(&out));
    buffer_free(&out);
    return text;
}

static void ddl_is_recorded_as_the_real_writer_does(void **state)
{
    const Migration *m = *state;
    const char *dir = env_temp_dir();
    Synth *w = synth_new(synth_directory(dir), &(SynthOptions){.codec = SYNTH_PLAIN});
    Buffer rows = {0};

    synth_run(w, env_text("table t(id int pk, name text not null, n int); row t id=1,name=a,n=1;"
                          "full; %s; link; rotate",
                          m->script));
    assert_contains(first_delta(dir), "_table");
    assert_string_equal(first_delta(dir),
                        first_delta(env_chain(env_text("lives/%s/store", m->name))));
    env_shell(&rows,
              "cd %s/seg-*/chunks && for t in $(ls | LC_ALL=C sort); do printf '%%s: ' ${t#*__};"
              " jq -r 'select(._h | not) | map(.v? // . | tostring) | join(\" \")' $t/*; done",
              dir);
    assert_string_equal(buffer_text(&rows), env_text("%s\n", m->rows));
    check_walk(dir, w);
    buffer_free(&rows);
    synth_free(w);
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_LEN(cases) + 4] = {
        cmocka_unit_test(every_engine_and_codec_survives_maintenance),
        cmocka_unit_test(objects_come_in_the_writers_order),
        cmocka_unit_test(a_failing_sink_is_reported),
        cmocka_unit_test(a_schema_hashes_as_in_a_real_chain),
    };

    TABLE_TESTS(tests + 4, cases, script_gives_these_records);
    return cmocka_run_group_tests(tests, NULL, NULL) +
           RUN_TABLE(migrations, ddl_is_recorded_as_the_real_writer_does);
}
