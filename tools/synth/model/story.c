#include "tools/synth/model/story.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/writer/engine.h"

/* A schema change that the writer has seen, and the source's records have yet to reach. */
typedef struct {
    enum { PLAN_NONE, PLAN_CREATE, PLAN_ALTER, PLAN_DROP } kind;
    size_t place;
    Shape shape;
    const SynthTable *def;
} Plan;

struct Story {
    StoryOptions options;
    Random random;
    Source *source;
    Synth *writer;
    Marks marks;
    Traffic traffic;
    Plan plan;
    Episode next; /* what is known of the link to come */
    Episode *episodes;
    size_t episode_count;
    size_t links;
    size_t table_set_changed_at;
    bool may_repeat; /* the last link ended at the last commit */
    bool end_is_empty;
};

static bool chance(Story *s, unsigned percent)
{
    return random_percent(&s->random, percent);
}

static const Episode *tail(const Story *s)
{
    return &s->episodes[s->episode_count - 1];
}

static void note(Story *s, const char *id, Episode episode)
{
    episode.id = id;
    episode.serial = s->links - 1;
    episode.moment = s->source->history_count - 1;
    episode.schema_ahead = s->plan.kind != PLAN_NONE;
    ARRAY_PUSH(s->episodes, s->episode_count, episode);
}

static void write_full(Story *s)
{
    source_stage(s->source);
    s->links++;
    note(s, synth_full(s->writer, 0), (Episode){.is_full = true});
    s->may_repeat = false;
}

static void write_link(Story *s, unsigned flags)
{
    Episode episode = s->next;

    episode.after_gap = s->end_is_empty;
    s->links++;
    note(s, synth_link(s->writer, flags), episode);
    s->next = (Episode){.repeats = episode.ends_inside};
    s->may_repeat = episode.has_news && !episode.ends_inside;
    s->end_is_empty = flags & SYNTH_EMPTY_END || (s->end_is_empty && !episode.has_news);
}

static bool can_grow(const Story *s)
{
    return !tail(s)->is_full && !s->end_is_empty && s->next.has_news &&
           !(s->next.repeats && !tail(s)->ends_inside) &&
           !synth_link_at(s->writer, synth_link_count(s->writer) - 1).rewritten;
}

static void grow_link(Story *s)
{
    Episode episode = *tail(s);

    episode.has_news = true;
    episode.ends_inside = s->next.ends_inside;
    note(s, synth_grow(s->writer, 0), episode);
    s->next = (Episode){.repeats = episode.ends_inside};
    s->may_repeat = !episode.ends_inside;
}

/* Smart compaction cancels a repeated insert against a later delete, which loses the delete. No
 * follower can make up for that. */
static bool may_come_twice(const Story *s)
{
    return !(s->options.smart_compaction && s->traffic.made_keys);
}

static void run_statements(Story *s)
{
    size_t most = s->options.statements * (chance(s, 5) ? 10 : 1);

    for (uint64_t i = chance(s, 3) ? 0 : 1 + random_below(&s->random, most); i > 0; i--)
        traffic_statement(&s->traffic);
}

static void begin(Story *s)
{
    /* One commit record can follow another with nothing between. */
    if (s->marks == MARKS_LSN && chance(s, 20))
        synth_seek(s->writer, synth_here(s->writer));
    s->traffic.made_keys = false;
    source_begin(s->source);
}

/* Where there are no markers, a transaction with no change leaves no record. */
static void count_news(Story *s, uint64_t changes_before)
{
    s->next.has_news |= s->source->changes > changes_before ||
                        (s->marks != MARKS_ROW_ID && s->marks != MARKS_VITESS);
    s->may_repeat = false;
}

static bool transact(Story *s)
{
    uint64_t changes = s->source->changes;

    if (engine_is_mysql(s->source->engine) && s->marks != MARKS_VITESS && s->traffic.count > 1 &&
        random_below(&s->random, 10 * s->options.rows) < 2) {
        traffic_truncate_alone(&s->traffic);
    } else {
        begin(s);
        run_statements(s);
        source_commit(s->source);
    }
    count_news(s, changes);
    return true;
}

static bool cut_transaction(Story *s)
{
    if (s->marks == MARKS_ROW_ID || s->marks == MARKS_VITESS)
        return false;
    begin(s);
    traffic_statement(&s->traffic);
    s->next.has_news = true;
    s->next.ends_inside = may_come_twice(s);
    if (s->next.ends_inside && can_grow(s) && chance(s, 30))
        grow_link(s);
    else if (s->next.ends_inside)
        write_link(s, 0);
    run_statements(s);
    source_commit(s->source);
    count_news(s, 0);
    return true;
}

static bool link_news(Story *s)
{
    if (!s->next.has_news && !chance(s, 15))
        return false;
    write_link(s, 0);
    return true;
}

static bool grow(Story *s)
{
    if (!can_grow(s))
        return false;
    grow_link(s);
    return true;
}

static bool restart_writer(Story *s)
{
    if (s->source->engine != SYNTH_POSTGRES || !s->may_repeat || !may_come_twice(s))
        return false;
    synth_repeat(s->writer);
    s->next.repeats = true;
    s->may_repeat = false;
    return true;
}

static void carry_out_plan(Story *s)
{
    Plan plan = s->plan;
    uint64_t changes = s->source->changes;

    s->plan.kind = PLAN_NONE;
    if (plan.kind == PLAN_CREATE) {
        traffic_create(&s->traffic, &plan.shape, plan.def);
        plan.place = s->traffic.count - 1;
    } else if (plan.kind == PLAN_ALTER) {
        s->traffic.made_keys = false;
        traffic_alter(&s->traffic, plan.place, &plan.shape, plan.def);
        count_news(s, changes);
    } else if (plan.kind == PLAN_DROP) {
        traffic_drop(&s->traffic, plan.place);
    }
    if (plan.kind == PLAN_CREATE || plan.kind == PLAN_ALTER)
        s->traffic.tables[plan.place].changed_at = s->links;
    if (plan.kind == PLAN_CREATE || plan.kind == PLAN_DROP)
        s->table_set_changed_at = s->links;
}

/* Two changes in one delta could look like a rename, or hide each other. */
static bool has_rested(const Story *s, size_t changed_at)
{
    if (changed_at == 0)
        return true;
    size_t links = 0;
    for (size_t i = s->episode_count; i-- > 0 && s->episodes[i].serial >= changed_at;)
        links += !s->episodes[i].is_full && s->episodes[i - 1].serial != s->episodes[i].serial;
    return links >= 2;
}

static bool make_plan(Story *s)
{
    Traffic *traffic = &s->traffic;
    size_t place = random_below(&s->random, traffic->count);
    Plan plan = {PLAN_ALTER, place, traffic->tables[place].shape, NULL};

    if (!has_rested(s, traffic->tables[place].changed_at))
        return false;
    if (has_rested(s, s->table_set_changed_at) && chance(s, 25))
        plan.kind = print_is_core(plan.shape.name) ? PLAN_CREATE : PLAN_DROP;
    if (plan.kind == PLAN_CREATE)
        plan.shape = shape_random(&traffic->palette, traffic->count, true);
    else if (plan.kind == PLAN_ALTER)
        shape_evolve(&traffic->palette, &plan.shape);
    if (plan.kind == PLAN_DROP)
        synth_drop_table(s->writer, plan.shape.name);
    else
        plan.def = traffic_announce(traffic, &plan.shape);
    s->plan = plan;
    return true;
}

/* The writer reads the catalog as it closes a link, so one that lags shows a change early. */
static bool change_schema(Story *s)
{
    if (!s->options.schema_changes || !make_plan(s))
        return false;
    if (s->marks != MARKS_LSN || chance(s, 80)) {
        carry_out_plan(s);
    } else {
        write_link(s, 0);
        transact(s);
        carry_out_plan(s);
    }
    return true;
}

void story_settle(Story *s)
{
    while (s->end_is_empty && !s->next.has_news)
        transact(s);
    write_link(s, 0);
}

void story_rotate(Story *s)
{
    story_settle(s);
    write_full(s);
}

void story_drift(Story *s)
{
    s->source->logging = false;
    traffic_statement(&s->traffic);
    s->source->logging = true;
}

static bool rotate(Story *s)
{
    if (!s->options.rotation)
        return false;
    story_settle(s);
    for (uint64_t i = random_below(&s->random, 4); i > 0; i--) {
        if (s->options.schema_changes && chance(s, 20) && make_plan(s))
            carry_out_plan(s);
        transact(s);
    }
    write_full(s);
    return true;
}

static bool compact(Story *s)
{
    size_t segments = synth_segment_count(s->writer);

    /* sluice leaves out a last segment that has no incremental yet. */
    segments -= tail(s)->is_full;
    if (segments < 2)
        return false;
    size_t first = random_below(&s->random, segments - 1);
    size_t count = 2 + random_below(&s->random, segments - first - 1);
    return synth_compact(s->writer, first, count, s->options.smart_compaction && chance(s, 80));
}

static bool prune(Story *s)
{
    size_t segments = synth_segment_count(s->writer);

    if (!s->options.prune || segments < 2)
        return false;
    synth_prune(s->writer, 1 + random_below(&s->random, segments - 1));
    return true;
}

/* After a run that saw no change, the next starts at the source's present position. */
static bool lose_changes(Story *s)
{
    if (!s->options.lossy_writer || s->next.has_news || s->next.repeats || tail(s)->is_full)
        return false;
    write_link(s, SYNTH_EMPTY_END);
    transact(s);
    synth_lose(s->writer);
    s->next.has_news = false;
    return true;
}

const char *story_step(Story *s)
{
    static const struct {
        const char *word;
        unsigned weight;
        bool (*happen)(Story *s); /* false if it cannot now */
    } events[] = {
        {"transaction", 38, transact},
        {"link", 22, link_news},
        {"growth", 8, grow},
        {"cut transaction", 4, cut_transaction},
        {"restart", 14, restart_writer},
        {"schema change", 8, change_schema},
        {"rotation", 5, rotate},
        {"compaction", 5, compact},
        {"prune", 2, prune},
        {"loss", 2, lose_changes},
    };
    unsigned total = 0;

    for (size_t i = 0; i < ARRAY_LEN(events); i++)
        total += events[i].weight;
    for (;;) {
        size_t i = 0;
        for (uint64_t roll = random_below(&s->random, total); roll >= events[i].weight; i++)
            roll -= events[i].weight;
        if (events[i].happen(s))
            return events[i].word;
    }
}

static Reach reach_of(SynthEngine engine, bool for_mysql)
{
    if (engine_of(engine)->marks == MARKS_LSN)
        return for_mysql ? REACH_ANY_TARGET : REACH_NOT_TO_MYSQL;
    return engine == SYNTH_SQLITE_TRIGGER ? REACH_ANY_SOURCE : REACH_ANY_SERVER;
}

Story *story_new(Source *source, const StoryOptions *options)
{
    Story *s = mem_alloc(1, sizeof *s);
    Marks marks = engine_of(source->engine)->marks;

    *s = (Story){*options, {options->seed}, source, source->writer, .marks = marks};
    /* Smart compaction reorders rows by primary key alone, which loses unlogged cascades, and key
     * moves that a before image does not show. */
    Palette palette = {.random = &s->random,
                       .engine = source->engine,
                       .reach = reach_of(source->engine, options->for_mysql),
                       .foreign_keys =
                           !(engine_is_mysql(source->engine) && options->smart_compaction),
                       .identity_indexes = marks == MARKS_LSN && !options->smart_compaction};
    s->traffic = (Traffic){source, palette, .rows = options->rows};
    size_t tables = options->tables ? options->tables : 1 + random_below(&s->random, 4);
    for (size_t i = 0; i < tables; i++) {
        Shape shape = shape_random(&s->traffic.palette, i, i > 1 && chance(s, 30));
        traffic_create(&s->traffic, &shape, traffic_announce(&s->traffic, &shape));
    }
    source_remember(source);
    write_full(s);
    source->logging = true;
    return s;
}

void story_free(Story *s)
{
    traffic_free(&s->traffic);
    free(s->episodes);
    free(s);
}

const Episode *story_episodes(const Story *s, size_t *count)
{
    *count = s->episode_count;
    return s->episodes;
}
