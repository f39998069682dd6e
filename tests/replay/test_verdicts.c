/* What verdicts_find makes of each kind of schema change, on made chains and on real ones. */
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/schema/verdict.h"
#include "tests/support/chain_rig.h"
#include "tests/support/memory_sink.h"
#include "tests/support/unit.h"

typedef struct {
    const char *name;
    const char *script; /* or the folder of a real chain */
    /* For each link that gets any: its doubts as !table, its unproven tables as ?table, and its
     * renames as old>new, with ~ for a table or column that is replaced. */
    const char *outcome;
    const char *says; /* part of some reason or hint */
    const char *rename, *fill, *table, *exclude, *left_out;
    SynthEngine engine;
    bool empty; /* every table is */
} Case;

#define T "table t(id int pk, name text, n int); "
#define T_NEW "table t_new(id int pk, name text, n int); "
#define MY .engine = SYNTH_MARIADB

/* clang-format off */
static const Case made[] = {
    {"rows alone", T "full; insert t id=1; link", ""},
    {"an index", T "full; table t(id int pk, name text index, n int); link", "?t"},
    {"a dropped table", T "table u(id int pk); full; drop u; link", ""},

    {"a renamed table", T "full; insert t id=1; rename t u; insert u id=2; link", "?u t>u"},
    {"a rename with other DDL", T "full; rename t u; table u(id int pk, title text, n int, w int); "
     "update u id=1 -> n=2; link", "?u t>u u.name>title"},
    {"a twin with a key of its own", T "full; drop t; table u(id int pk, name text, n int); link",
     "!u", "--rename t=u"},
    {"the same, answered", T "full; drop t; table u(id int pk, name text, n int); link",
     "?u t>u", .rename = "public.t=u"},
    {"the same, of an empty table", T "full; drop t; table u(id int pk, name text, n int); link",
     "?u", .empty = true},
    {"a twin whose first row is an update",
     T "full; drop t; table u(id int pk, name text, n int); update u id=1 -> n=2; link", "?u t>u"},
    {"MySQL renames a table", T "full; rename t u; link", "?u t>u", MY},
    {"MySQL copies a table and drops it", T "full; rename t u; insert u id=1; link", "!u", MY},
    {"one partition goes as the next comes",
     "table p_01(id int pk); full; drop p_01; table p_02(id int pk); link", "?p_02", MY},
    {"a swap with no rows", T T_NEW "full; drop t; rename t_new t; link", "?t t>~ t_new>t"},
    {"a swap with rows for the name", T T_NEW "full; drop t; rename t_new t; insert t id=1; link",
     "!t t>~ t_new>t", "before or after"},
    {"two tables trade names", T T_NEW "full; rename t x; rename t_new t; rename x t_new; link",
     "?t ?t_new t>~ t_new>t ~>t_new"},
    {"a rotation", T "full; rename t t_old; " T "link", "?t ?t_old t>t_old"},
    {"a rotation whose old table is dropped later",
     T "full; rename t t_old; " T "link; drop t_old; link", "?t ?t_old t>t_old | ?t"},
    {"MySQL rotates a table", T "full; table t_2025(id int pk, name text, n int); link",
     "?t ?t_2025", MY},
    {"MySQL drops a backup", T "table t_bak(id int pk, name text, n int); full; drop t_bak; link",
     "?t", MY},
    {"MySQL swaps within one link", T "full; " T_NEW "insert t_new id=1,name=a,n=1; drop t_new; link",
     "!t !t_new", "--rename t_new=t", MY},
    {"the same, with the copy excluded",
     T "full; " T_NEW "insert t_new id=1,name=a,n=1; drop t_new; link", "!t", MY,
     .exclude = "t_new"},
    {"the same, answered", T "full; " T_NEW "insert t_new id=1,name=a,n=1; drop t_new; link",
     "?t t>~", MY, .rename = "t_new=t"},
    {"an old partition goes",
     "table p_01(id int pk); table p_02(id int pk); full; drop p_01; link", ""},

    {"a followed table keeps being followed", T "full; rename t u; link", "?u t>u", .table = "t"},
    {"an excluded table stays out", T "full; rename t u; link", "", .exclude = "t"},
    {"a table is renamed into the filter", T "full; rename t u; link", "!u", .table = "u"},
    {"a table is renamed to an excluded name", T "full; rename t u; link", "", .exclude = "u"},
    {"a rotation under a filter", T "full; rename t t_old; " T "link", "?t t>~", .table = "t"},
    {"a table that is left out is renamed", T "full; rename t u; link", "!u",
     .left_out = "public.t"},

    {"two columns are renamed", "table t(a int, b int, id int pk); full; rename t a x; "
     "rename t b y; link", "?t t.a>x t.b>y"},
    {"one is dropped and one renamed", "table t(a int, b text, id int pk); full; "
     "table t(y text, id int pk); link", "?t t.b>y"},
    {"either could be the one renamed", "table t(a int, b int, id int pk); full; "
     "table t(y int, id int pk); link", "!t"},
    {"the last column", T "full; rename t n m; link", "!t", "--rename t.n=m"},
    {"the same, answered", T "full; rename t n m; link", "?t t.n>m", .rename = "t.n=m"},
    {"the last column, with its index",
     "table t(id int pk, n int, index i(n)); full; table t(id int pk, m int, index i(m)); link",
     "?t t.n>m"},
    {"a row has both columns", T "full; table t(id int pk, name text, n int, m int); "
     "update t id=1 -> n=1,m=1; table t(id int pk, name text, m int); link", "?t"},
    {"a column goes and one of another type comes",
     T "full; table t(id int pk, name text, m date); link", "?t"},
    {"a column is renamed and converted", T "full; table t(id int pk, body jsonb, n int); link",
     "!t t.name>body", "converted"},
    {"a column is added again", T "full; table t(id int pk, n int, name text); link", "!t",
     "changed places"},
    {"MySQL moves a column", T "full; table t(id int pk, n int, name text); link", "?t", MY},
    {"a filled column takes another's place",
     "table t(id int pk, n int, a int, n2 int); full; table t(id int pk, a int, n int); link",
     "?t t.n>~ t.n2>n"},
    {"a filled column brings its type",
     "table t(id int pk, n int, n_new bigint); full; table t(id int pk, n bigint); link",
     "?t t.n>~ t.n_new>n"},
    {"an old second column is dropped",
     "table t(id int pk, line text, line2 text); full; table t(id int pk, line text); link", "?t"},
    {"a column lives within one link", T "full; table t(id int pk, name text, n int, n2 int); "
     "update t id=1 -> n=1,n2=5; " T "link", "!t", "--rename t.n2=n"},
    {"a label is renamed in a shared type",
     "table t(e enum s('a', 'b')); table u(e enum s('a', 'b')); full; "
     "table t(e enum s('x', 'b')); table u(e enum s('x', 'b')); link", "?t ?u t.e.a>x"},
    {"a label goes and two come",
     "table t(e enum s('a', 'b')); full; table t(e enum s('x', 'y', 'b')); link", "!t",
     "--rename t.e.a=x"},
    {"the same, answered", "table t(e enum s('a', 'b')); full; table t(e enum s('x', 'y', 'b')); link",
     "?t t.e.a>y", .rename = "t.e.a=y"},

    {"NOT NULL with no default", T "full; table t(id int pk, name text, n int, w int not null); link",
     "!t", "--fill t.w=VALUE"},
    {"the same, answered", T "full; table t(id int pk, name text, n int, w int not null); link",
     "?t", .fill = "t.w=7"},
    {"the same, answered with a word",
     T "full; table t(id int pk, name text, n int, w int not null); link", "!t", "--fill gives x",
     .fill = "t.w=x"},
    {"every doubt of a link is named", T "table u(id int pk); table v(id int pk); full; "
     "table t(id int pk, name int, n int); table u(id int pk, w int not null); "
     "table v(id int pk, w int); link", "!t !u ?v"},
    {"doubt spreads along MySQL's cascades", "table p(id int pk, v text); "
     "table c(id int pk, p int references p(id) on delete cascade); "
     "table d(c int references c(id) on delete set null); table e(p int references p(id)); full; "
     "table p(id int pk, v int); link", "!c !d !p", MY},
    {"DDL that only a full shows", T "full; insert t id=1; link; rename t u; rotate", "?u t>u"},
    {"a name that needs quotes in a shell", "table t(id int pk, \"it's\" int); full; "
     "table t(id int pk, \"a b\" int); link", "!t", "--rename 't.it'\\''s=a b'"},
};

static const Case real[] = {
    {"add-not-null", "lives/add-not-null", "!t"},
    {"column-swap", "lives/column-swap", "?t | !t", "--rename t.n2=n"},
    {"default-dropped", "lives/default-dropped", "?t"},
    {"enum-rename", "lives/enum-rename", "?t t.m.low>calm"},
    {"my-ghost", "lives/my-ghost", "?_t_gho | !_t_del !t t>_t_del _t_gho>t"},
    {"my-swap", "lives/my-swap", "?t ?t_new | !t", "--rename t_new=t"},
    {"readd-last", "lives/readd-last", ""},
    {"rename-column", "lives/rename-column", "?t t.name>title"},
    {"rename-table", "lives/rename-table", "?things t>things"},
    {"retype", "lives/retype", "!t"},
    {"scratch-table", "lives/scratch-table", "!work"},
    {"staging-swap", "lives/staging-swap", "?t t>~ t_next>t"},
    {"swap-in-one-window", "lives/swap-in-one-window", "!t !t_new", "--rename t_new=t"},
    {"table-rotation", "lives/table-rotation", "!t !t_2025 t>t_2025"},
    {"volatile-default", "lives/volatile-default", "!t"},
    {"rotation-by-timer", "cases/rotation-by-timer", "!logs", "put aside"},
};
/* clang-format on */

static Names one(const char *const *name)
{
    return (Names){name, *name != NULL};
}

static uint64_t count_none(void *context, const Table *table, const char *column, uint64_t limit)
{
    (void)context, (void)table, (void)column, (void)limit;
    return 0;
}

static void read_rows(ChainRig *rig, const Link *link, Activity *out)
{
    for (size_t i = 0; !link->is_full && i < link->chunk_count; i++) {
        const ChunkRef *chunk = &link->chunks[i];
        Feed *feed = feed_new(rig->store, rig->keyring, &chunk, 1, MIB);
        const Record *record;
        Error err;

        require_ok(feed_open_next(feed, &err), err);
        while (feed_read(feed, &record, &err) && record)
            activity_note(out, record, &err);
        feed_free(feed);
    }
}

static int by_trust_and_name(const void *a, const void *b)
{
    const TableVerdict *x = a, *y = b;

    return x->trust != y->trust ? (int)y->trust - (int)x->trust : strcmp(x->table, y->table);
}

static const char *brief(const char *name)
{
    return text_starts_with(name, REPLACED_PREFIX) ? "~" : name;
}

static void describe(const Verdicts *found, Buffer *out, Buffer *words)
{
    if (out->size && found->count + found->renames.count)
        buffer_puts(out, " |");
    qsort((void *)found->items, found->count, sizeof *found->items, by_trust_and_name);
    for (const TableVerdict *v = found->items; v < found->items + found->count; v++) {
        buffer_printf(out, " %c%s", v->trust == TABLE_IN_DOUBT ? '!' : '?', v->table);
        buffer_printf(words, "%s: %s\n", v->reason, v->hint);
    }
    for (size_t i = 0; i < found->renames.count; i++) {
        const Rename *r = &found->renames.items[i];

        buffer_putc(out, ' ');
        if (r->kind != RENAME_TABLE)
            buffer_printf(out, "%s.", r->table);
        if (r->kind == RENAME_LABEL)
            buffer_printf(out, "%s.", r->column);
        buffer_printf(out, "%s>%s", brief(r->from), brief(r->to));
    }
}

static void check_chain(ChainRig *rig, const Case *c)
{
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    Buffer outcome = {0}, words = {0};
    Arena arena = {0};
    SchemaChange change = {.filter = {one(&c->table), one(&c->exclude)},
                           .left_out = one(&c->left_out),
                           .answers = {one(&c->rename), one(&c->fill)},
                           .count = c->empty ? count_none : NULL};
    size_t answers_used = 0;

    for (size_t i = 1; i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        Activity rows = {.dialect = link->schema->dialect};

        read_rows(rig, link, &rows);
        change.before = chain->links[i - 1]->schema;
        change.after = link->schema;
        change.deltas = link->deltas;
        change.delta_count = link->delta_count;
        change.rows = &rows;

        Verdicts found = verdicts_find(&change, &arena);
        assert_false(found.wants_rows);
        describe(&found, &outcome, &words);
        answers_used += found.answers_used.count;
        change.history = found.history;
        change.filter = found.filter;
        activity_free(&rows);
    }
    assert_string_equal(outcome.size ? outcome.data + 1 : "", c->outcome);
    assert_contains(buffer_text(&words), c->says ? c->says : "");
    assert_int_equal(answers_used, change.answers.renames.count + change.answers.fills.count);
    buffer_free(&outcome);
    buffer_free(&words);
    arena_free(&arena);
    chain_rig_free(rig);
}

static void made_chain(void **state)
{
    const Case *c = *state;
    ChainRig *rig = mem_alloc(1, sizeof *rig);

    rig->memory = memory_store_new(NULL);
    rig->store = memory_store_base(rig->memory);
    rig->cache = chain_cache_new(rig->store, NULL);
    rig->writer = synth_new(memory_sink(rig->memory), &(SynthOptions){.engine = c->engine});
    synth_run(rig->writer, c->script);
    check_chain(rig, c);
}

static void real_chain(void **state)
{
    const Case *c = *state;
    char *store = mem_printf("%s/store", c->script);

    check_chain(chain_rig_real(store), c);
    free(store);
}

int main(void)
{
    return RUN_TABLE(made, made_chain) + RUN_TABLE(real, real_chain);
}
