#include "tools/synth/model/life.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"
#include "tools/synth/model/migration.h"

/* A schema change that the writer has seen, and the source's records have yet to reach. */
typedef struct {
    enum { PLAN_NONE, PLAN_CREATE, PLAN_ALTER, PLAN_DROP, PLAN_MIGRATE } kind;
    size_t place;
    Shape shape;
    const SynthTable *def;
} Plan;

struct Life {
    LifeOptions options;
    Random random;
    Source *source;
    Synth *writer;
    SynthEngine engine;
    Traffic traffic;
    Plan plan;
    Episode next; /* what is known of the link to come */
    Episode *episodes;
    size_t episode_count;
    size_t links;                /* written so far */
    size_t table_set_changed_at; /* links, when a table last came or went */
    bool may_repeat;             /* the last link ended at the last commit */
    bool end_is_empty;           /* the last link has no end position */
    size_t migrated_at;          /* the moment at which the last migration ended */
    char words[200];             /* for the step under way */
};

static bool chance(Life *life, unsigned percent)
{
    return random_percent(&life->random, percent);
}

static void say(Life *life, const char *words)
{
    size_t size = strlen(life->words);

    snprintf(life->words + size, sizeof life->words - size, "%s%s", size ? "; " : "", words);
}

static const Episode *tail(const Life *life)
{
    return &life->episodes[life->episode_count - 1];
}

static void add_episode(Life *life, const char *id, Episode episode)
{
    episode.id = id;
    episode.serial = life->links - 1;
    episode.moment = life->source->history_count - 1;
    episode.after_migration = life->migrated_at;
    episode.schema_ahead = life->plan.kind != PLAN_NONE;
    ARRAY_PUSH(life->episodes, life->episode_count, episode);
}

static void write_full(Life *life)
{
    source_stage(life->source);
    life->links++;
    add_episode(life, synth_full(life->writer, 0), (Episode){.is_full = true});
    life->may_repeat = false;
}

static void write_link(Life *life, unsigned flags)
{
    Episode episode = life->next;

    episode.after_gap = life->end_is_empty;
    life->links++;
    add_episode(life, synth_link(life->writer, flags), episode);
    life->next = (Episode){.repeats = episode.ends_inside};
    life->may_repeat = episode.has_news && !episode.ends_inside;
    life->end_is_empty = flags & SYNTH_EMPTY_END || (life->end_is_empty && !episode.has_news);
}

static bool can_grow(const Life *life)
{
    if (tail(life)->is_full || life->end_is_empty || !life->next.has_news)
        return false;
    /* A writer that has restarted opens a link of its own. */
    if (life->next.repeats && !tail(life)->ends_inside)
        return false;
    return !synth_link_at(life->writer, synth_link_count(life->writer) - 1).rewritten;
}

static void grow_link(Life *life)
{
    Episode episode = *tail(life);

    episode.has_news = true;
    episode.ends_inside = life->next.ends_inside;
    add_episode(life, synth_grow(life->writer, 0), episode);
    life->next = (Episode){.repeats = episode.ends_inside};
    life->may_repeat = !episode.ends_inside;
}

/* Smart compaction lets a delete swallow the earlier changes to its row, and leaves no sign. If the
 * delete's transaction is unfinished, the link then holds no state of the source. */
static bool may_cut_here(const Life *life)
{
    return !(life->options.smart_compaction && life->traffic.erased);
}

static void run_statements(Life *life)
{
    size_t most = life->options.statements * (chance(life, 5) ? 10 : 1);
    uint64_t changes = life->source->changes;

    if (life->options.empty_transactions && chance(life, 5))
        return;
    for (uint64_t i = 1 + random_below(&life->random, most); i > 0; i--)
        traffic_statement(&life->traffic);
    while (life->source->changes == changes)
        traffic_statement(&life->traffic);
}

static void begin(Life *life)
{
    /* One commit record can follow another with nothing between. */
    if (engine_reads_wal(life->engine) && chance(life, 20))
        synth_seek(life->writer, synth_here(life->writer));
    life->traffic.erased = false;
    source_begin(life->source);
}

/* Where there are no markers, a transaction with no change leaves no record. */
static void count_news(Life *life, uint64_t changes_before)
{
    life->next.has_news |=
        life->source->changes > changes_before || engine_marks_transactions(life->engine);
    life->may_repeat = false;
}

/* MySQL logs a truncate outside any transaction. The larger the tables, the rarer it is. */
static bool draws_lone_truncate(Life *life)
{
    if (!engine_is_mysql(life->engine) || !engine_marks_transactions(life->engine) ||
        life->traffic.count < 2)
        return false;
    return random_below(&life->random, 10 * life->options.rows) < 2;
}

static bool transact(Life *life)
{
    uint64_t changes = life->source->changes;

    if (draws_lone_truncate(life)) {
        traffic_truncate_alone(&life->traffic);
    } else {
        begin(life);
        run_statements(life);
        source_commit(life->source);
    }
    count_news(life, changes);
    return true;
}

static bool cut_transaction(Life *life)
{
    if (!engine_marks_transactions(life->engine) || life->options.whole_transactions)
        return false;
    begin(life);
    traffic_statement(&life->traffic);
    life->next.has_news = true;
    life->next.ends_inside = may_cut_here(life);
    if (life->next.ends_inside && can_grow(life) && chance(life, 30))
        grow_link(life);
    else if (life->next.ends_inside)
        write_link(life, 0);
    run_statements(life);
    source_commit(life->source);
    count_news(life, 0);
    return true;
}

static bool link_news(Life *life)
{
    if (!life->next.has_news && !chance(life, 15))
        return false;
    write_link(life, 0);
    return true;
}

static bool grow(Life *life)
{
    if (!can_grow(life))
        return false;
    grow_link(life);
    return true;
}

static bool restart_writer(Life *life)
{
    if (life->engine != SYNTH_POSTGRES || !life->may_repeat)
        return false;
    synth_repeat(life->writer);
    life->next.repeats = true;
    life->may_repeat = false;
    return true;
}

/* Whether a column goes while another of its type stays. That is also how a swap looks. */
static bool drops_a_twin(const Shape *from, const Shape *to)
{
    size_t gone = 0;

    if (to->count >= from->count)
        return false;
    while (gone < to->count && text_equal(from->fields[gone].name, to->fields[gone].name))
        gone++;
    for (size_t i = 0; i < to->count; i++)
        if (to->fields[i].kind == from->fields[gone].kind)
            return true;
    return false;
}

static void carry_out_plan(Life *life)
{
    Plan plan = life->plan;
    uint64_t changes = life->source->changes;

    life->plan.kind = PLAN_NONE;
    if (plan.kind == PLAN_CREATE) {
        traffic_create(&life->traffic, &plan.shape, plan.def);
        plan.place = life->traffic.count - 1;
    } else if (plan.kind == PLAN_ALTER) {
        bool may_stop = drops_a_twin(&life->traffic.tables[plan.place].shape, &plan.shape);

        traffic_alter(&life->traffic, plan.place, &plan.shape, plan.def);
        if (may_stop)
            life->migrated_at = life->source->history_count - 1;
        if (may_stop && tail(life)->schema_ahead)
            life->episodes[life->episode_count - 1].after_migration = life->migrated_at;
        if (life->source->changes > changes)
            count_news(life, changes);
    } else if (plan.kind == PLAN_DROP) {
        traffic_drop(&life->traffic, plan.place);
    }
    if (plan.kind == PLAN_CREATE || plan.kind == PLAN_ALTER)
        life->traffic.tables[plan.place].changed_at = life->links;
    if (plan.kind == PLAN_CREATE || plan.kind == PLAN_DROP)
        life->table_set_changed_at = life->links;
}

/* Whether two incrementals have been written since. Two changes in one delta could look like a
 * rename, or hide each other. */
static bool has_rested(const Life *life, size_t changed_at)
{
    size_t incrementals = 0;

    if (changed_at == 0)
        return true;
    for (const Episode *e = tail(life); e->serial >= changed_at; e--) {
        bool is_growth = e[-1].serial == e->serial;
        if (!e->is_full && !is_growth)
            incrementals++;
    }
    return incrementals >= 2;
}

static bool make_plan(Life *life)
{
    Traffic *traffic = &life->traffic;
    size_t place = random_below(&life->random, traffic->count);
    Plan plan = {.kind = PLAN_ALTER, .place = place, .shape = traffic->tables[place].shape};

    if (!has_rested(life, traffic->tables[place].changed_at))
        return false;
    if (has_rested(life, life->table_set_changed_at) && chance(life, 25))
        plan.kind = name_is_core(plan.shape.name) ? PLAN_CREATE : PLAN_DROP;
    if (plan.kind == PLAN_CREATE)
        plan.shape = shape_random(&traffic->palette, traffic->count, true);
    else if (plan.kind == PLAN_ALTER)
        shape_evolve(&traffic->palette, &plan.shape);
    say(life, plan.shape.name);
    if (plan.kind == PLAN_DROP)
        synth_drop_table(life->writer, plan.shape.name);
    else
        plan.def = traffic_announce(traffic, &plan.shape);
    life->plan = plan;
    return true;
}

/* The writer reads the catalog as it closes a link, so one that lags shows a change early. Not a
 * dropped table, though: its late rows could as well be those of a new one, and are refused. */
static bool change_schema(Life *life)
{
    if (!life->options.schema_changes || !make_plan(life))
        return false;
    if (!engine_reads_wal(life->engine) || life->plan.kind == PLAN_DROP || chance(life, 80)) {
        carry_out_plan(life);
    } else {
        write_link(life, 0);
        transact(life);
        carry_out_plan(life);
    }
    return true;
}

static void act_in_migration(void *context, MigrationPoint point)
{
    Life *life = context;

    if (point == MIGRATION_COMMITTED) {
        count_news(life, 0);
    } else if (point == MIGRATION_PAUSES && chance(life, 60)) {
        write_link(life, 0);
    } else if (point == MIGRATION_ANNOUNCED && engine_reads_wal(life->engine) && chance(life, 15)) {
        life->plan.kind = PLAN_MIGRATE;
        write_link(life, 0);
        transact(life);
        life->plan.kind = PLAN_NONE;
    }
}

static bool migrate(Life *life)
{
    Traffic *traffic = &life->traffic;

    if (!life->options.migrations || !engine_marks_transactions(life->engine))
        return false;
    size_t place = random_below(&life->random, traffic->count), count = traffic->count;
    Migrator migrator = {traffic, life->options.unseen_rewrites, act_in_migration, life};
    Shape before = traffic->tables[place].shape;

    if (!has_rested(life, traffic->tables[place].changed_at))
        return false;
    size_t first_episode = life->episode_count;
    const char *words = migration_run(&migrator, place);
    if (!words)
        return false;
    life->migrated_at = life->source->history_count - 1;
    for (size_t i = first_episode; i < life->episode_count; i++)
        life->episodes[i].after_migration = life->migrated_at;
    say(life, before.name);
    say(life, words);
    traffic->tables[place].changed_at = life->links;
    if (traffic->count > count)
        traffic->tables[count].changed_at = life->links;
    return true;
}

void life_settle(Life *life)
{
    while (life->end_is_empty && !life->next.has_news)
        transact(life);
    write_link(life, 0);
}

void life_rotate(Life *life)
{
    life_settle(life);
    write_full(life);
    for (uint64_t changes = life->source->changes; life->source->changes == changes;)
        transact(life);
}

void life_drift(Life *life)
{
    life->source->logging = false;
    traffic_statement(&life->traffic);
    life->source->logging = true;
}

static bool rotate(Life *life)
{
    if (!life->options.rotation)
        return false;
    life_settle(life);
    for (uint64_t i = random_below(&life->random, 4); i > 0; i--) {
        if (life->options.schema_changes && chance(life, 20) && make_plan(life))
            carry_out_plan(life);
        if (life->options.migrations && chance(life, 15))
            migrate(life);
        transact(life);
    }
    write_full(life);
    return true;
}

static bool compact(Life *life)
{
    size_t segments = synth_segment_count(life->writer);

    /* sluice leaves out a last segment that has no incremental yet. */
    if (tail(life)->is_full)
        segments--;
    if (segments < 2)
        return false;
    size_t first = random_below(&life->random, segments - 1);
    size_t count = 2 + random_below(&life->random, segments - first - 1);
    return synth_compact(life->writer, first, count,
                         life->options.smart_compaction && chance(life, 80));
}

static bool prune(Life *life)
{
    size_t segments = synth_segment_count(life->writer);

    if (!life->options.prune || segments < 2)
        return false;
    synth_prune(life->writer, 1 + random_below(&life->random, segments - 1));
    return true;
}

/* After a run that saw no change, the next starts at the source's present position. */
static bool lose_changes(Life *life)
{
    if (!life->options.lossy_writer || life->next.has_news || life->next.repeats ||
        tail(life)->is_full)
        return false;
    write_link(life, SYNTH_EMPTY_END);
    transact(life);
    synth_lose(life->writer);
    life->next.has_news = false;
    return true;
}

const char *life_step(Life *life)
{
    static const struct {
        const char *word;
        unsigned weight;
        bool (*happen)(Life *life); /* false if it cannot now */
    } events[] = {
        {"transaction", 38, transact},
        {"link", 22, link_news},
        {"growth", 8, grow},
        {"cut transaction", 4, cut_transaction},
        {"restart", 14, restart_writer},
        {"schema change", 8, change_schema},
        {"migration", 10, migrate},
        {"rotation", 5, rotate},
        {"compaction", 5, compact},
        {"prune", 2, prune},
        {"loss", 2, lose_changes},
    };
    unsigned total = 0;

    for (size_t i = 0; i < ARRAY_LEN(events); i++)
        total += events[i].weight;
    *life->words = '\0';
    for (;;) {
        size_t i = 0;
        for (uint64_t roll = random_below(&life->random, total); roll >= events[i].weight; i++)
            roll -= events[i].weight;
        if (events[i].happen(life)) {
            say(life, events[i].word);
            return life->words;
        }
    }
}

static Reach reach_of(SynthEngine engine, bool for_mysql)
{
    if (engine_reads_wal(engine))
        return for_mysql ? REACH_ANY_TARGET : REACH_NOT_TO_MYSQL;
    return engine == SYNTH_SQLITE_TRIGGER ? REACH_ANY_SOURCE : REACH_ANY_SERVER;
}

Life *life_new(Source *source, const LifeOptions *options)
{
    Life *life = mem_alloc(1, sizeof *life);

    *life = (Life){.options = *options,
                   .random = {options->seed},
                   .source = source,
                   .writer = source->writer,
                   .engine = source->engine};
    /* Smart compaction reorders rows by primary key alone, which loses unlogged cascades, and key
     * moves that a before image does not show. */
    Palette palette = {
        .random = &life->random,
        .engine = source->engine,
        .parent = "t0",
        .reach = reach_of(source->engine, options->for_mysql),
        .foreign_keys = !(engine_is_mysql(source->engine) && options->smart_compaction),
        .identity_indexes = engine_reads_wal(source->engine) && !options->smart_compaction};
    life->traffic = (Traffic){.source = source, .palette = palette, .rows = options->rows};
    size_t tables = options->tables ? options->tables : 1 + random_below(&life->random, 4);
    for (size_t i = 0; i < tables; i++) {
        bool is_droppable = i > 1 && chance(life, 30);
        Shape shape = shape_random(&life->traffic.palette, i, is_droppable);
        traffic_create(&life->traffic, &shape, traffic_announce(&life->traffic, &shape));
    }
    source_remember(source);
    write_full(life);
    source->logging = true;
    return life;
}

void life_free(Life *life)
{
    traffic_free(&life->traffic);
    free(life->episodes);
    free(life);
}

const Episode *life_episodes(const Life *life, size_t *count)
{
    *count = life->episode_count;
    return life->episodes;
}
