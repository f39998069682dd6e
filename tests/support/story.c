#include "tests/support/story.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/replay.h"
#include "tests/support/databases.h"
#include "tests/support/env.h"
#include "tests/support/memory_sink.h"
#include "tests/support/memory_store.h"
#include "tests/support/unit.h"

enum { MINUTE_MS = 60000, SMALL_MEMORY_BYTES = 16 };
static const int64_t start_ms = INT64_C(1767225600000);

typedef struct {
    const Story *story;
    DatabaseKind kind;
} Telling;

typedef struct {
    const Story *story;
    Database *database;
    MemoryStore *memory;
    ManualClock clock;
    Synth *writer;
    ReplayParts parts;
    ReplayOptions options; /* for the next tick */
    bool has_options;
    Replay *replay; /* kept between ticks that have no options */
    const char *broken_key, *glob, *gap;
    Buffer unbroken, kept_catalog, latest_catalog;
    size_t fetched;
    const char *race;
    size_t chunks_before_race;
} Rig;

typedef struct {
    size_t column_count;
    const char **lines;
    size_t count;
} Dump;

/* Splits the first word off text. */
static char *word(char **text)
{
    char *first = strsep(text, " ");

    if (!*text)
        *text = first + strlen(first);
    return first;
}

static size_t number(const char *text)
{
    return strtoul(text + (*text == '#'), NULL, 10);
}

static const char *link_id(Rig *rig, const char *text)
{
    return *text == '#' ? synth_link_at(rig->writer, number(text)).id : env_text("%s", text);
}

static void start_writer(Rig *rig, int64_t from_ms)
{
    SynthOptions options = {rig->story->engine, .chunk_lines = rig->story->chunk_lines,
                            .start_ms = from_ms};

    rig->writer = synth_new(memory_sink(rig->memory), &options);
}

static void step_write(Rig *rig, char *script)
{
    synth_run(rig->writer, script);
}

static bool run_race(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Rig *rig = context;

    (void)memory, (void)err;
    if (rig->race && strstr(read->key, "chunks/") && rig->chunks_before_race-- == 0) {
        synth_run(rig->writer, rig->race);
        rig->race = NULL;
    }
    return true;
}

static void step_race(Rig *rig, char *script)
{
    rig->race = script;
    rig->chunks_before_race = 1;
    memory_store_set_hook(rig->memory, run_race, rig);
}

static void step_another(Rig *rig, char *script)
{
    synth_free(rig->writer);
    memory_store_delete_all(rig->memory, "");
    start_writer(rig, start_ms + 1);
    synth_run(rig->writer, script);
}

static void step_tamper(Rig *rig, char *text)
{
    char *arrow = strstr(text, " => ");

    require(arrow);
    *arrow = '\0';
    synth_tamper(rig->writer, text, arrow + 4);
}

static void save(Rig *rig, const char *key, Buffer *out)
{
    buffer_truncate(out, 0);
    require(memory_store_peek(rig->memory, key, out));
}

static void step_break(Rig *rig, char *text)
{
    size_t link = number(word(&text));

    rig->broken_key = synth_chunk_key(rig->writer, link, number(text));
    save(rig, rig->broken_key, &rig->unbroken);
    memory_store_put(rig->memory, rig->broken_key,
                     (Slice){rig->unbroken.data, rig->unbroken.size / 2});
}

static void step_mend(Rig *rig, char *text)
{
    require(!*text);
    memory_store_put(rig->memory, rig->broken_key, buffer_slice(&rig->unbroken));
}

static void step_keep(Rig *rig, char *text)
{
    require(!*text);
    save(rig, "lineage.json", &rig->kept_catalog);
}

static void step_rewind(Rig *rig, char *text)
{
    require(!*text);
    save(rig, "lineage.json", &rig->latest_catalog);
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&rig->kept_catalog));
}

static void step_return(Rig *rig, char *text)
{
    require(!*text);
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&rig->latest_catalog));
}

static void step_sql(Rig *rig, char *statement)
{
    database_sql(rig->database, "%s", statement);
}

static void step_rejects(Rig *rig, char *statement)
{
    assert_non_null(database_refusal(rig->database, statement));
}

static void step_sluice(Rig *rig, char *link)
{
    database_sql(rig->database,
                 "CREATE TABLE sluice_cdc_state (stream_id varchar(255) PRIMARY KEY, "
                 "source_position text NOT NULL)");
    database_sql(rig->database,
                 "INSERT INTO sluice_cdc_state VALUES ('s', '{\"_engine\":"
                 "\"backup-broker\",\"last_applied_backup_id\":\"%s\"}')",
                 link_id(rig, link));
}

static void set_option(Rig *rig, const char *name, const char *value)
{
    ReplayOptions *options = &rig->options;

    if (text_equal(name, "reseed")) {
        options->reseed = RESEED_ONCE;
    } else if (text_equal(name, "infer")) {
        options->accept_inferred = true;
    } else if (text_equal(name, "small")) {
        options->memory_bytes = SMALL_MEMORY_BYTES;
    } else if (text_equal(name, "gap")) {
        rig->gap = link_id(rig, value);
        options->accept_gaps = (Names){&rig->gap, 1};
    } else if (text_equal(name, "at")) {
        options->at_chain_id = link_id(rig, value);
    } else if (text_equal(name, "until")) {
        options->until = (Until){*value == '#' ? UNTIL_LINK : UNTIL_POSITION, link_id(rig, value)};
    } else if (text_equal(name, "time")) {
        options->until = (Until){
            UNTIL_TIME, .unix_ms = start_ms + (int64_t)number(value) * MINUTE_MS + MINUTE_MS / 2};
    } else if (text_equal(name, "delay")) {
        options->apply_delay_ms = (int64_t)number(value) * MINUTE_MS - MINUTE_MS / 2;
    } else {
        require(text_equal(name, "table") || text_equal(name, "exclude"));
        rig->glob = env_text("%s", value);
        *(*name == 't' ? &options->filter.include : &options->filter.exclude) =
            (Names){&rig->glob, 1};
    }
}

static void step_with(Rig *rig, char *text)
{
    while (*text) {
        char *value = word(&text);
        const char *name = strsep(&value, "=");
        set_option(rig, name, value ? value : "");
    }
    rig->has_options = true;
}

static bool tick(Rig *rig, ReplayOutcome *outcome, Error *err)
{
    Replay *special = rig->has_options ? replay_new(&rig->parts, &rig->options) : NULL;
    TokenNews news;
    size_t count;

    memory_store_reset_log(rig->memory);
    bool ok = chain_cache_poll(rig->parts.cache, &news, err) &&
              replay_catch_up(special ? special : rig->replay, outcome, err);
    const MemoryRead *reads = memory_store_log(rig->memory, &count);
    for (rig->fetched = 0; count > 0; count--)
        rig->fetched += strstr(reads[count - 1].key, "chunks/") != NULL;
    assert_null(rig->race);
    replay_free(special);
    rig->options = (ReplayOptions){0};
    rig->has_options = false;
    return ok;
}

static void step_follow(Rig *rig, char *state)
{
    static const char *const states[] = {"", "delayed", "reached", "rewound"};
    ReplayOutcome outcome;
    Error err;

    require_ok(tick(rig, &outcome, &err), err);
    assert_string_equal(states[outcome.state], state);
}

static void step_refuse(Rig *rig, char *text)
{
    const char *kind = word(&text);
    ReplayOutcome outcome;
    Error err = {0};

    require(!tick(rig, &outcome, &err));
    assert_contains(env_text("%s %s", err.message, err.hint), text);
    assert_string_equal(error_kind_name(err.kind), kind);
    require(*err.hint);
}

static bool dump_row(void *context, const Cell *row, Error *err)
{
    Dump *dump = context;
    const char *line = NULL;

    (void)err;
    for (size_t i = 0; i < dump->column_count; i++) {
        const char *value = row[i].state == CELL_SET ? row[i].data : "NULL";
        line = line ? env_text("%s|%s", line, value) : env_text("%s", value);
    }
    ARRAY_PUSH(dump->lines, dump->count, line);
    return true;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const Table *describe(const Rig *rig, Target *target, const char *name, Arena *arena)
{
    bool namespaced =
        rig->story->engine <= SYNTH_POSTGRES_138 || rig->story->engine == SYNTH_POSTGRES_TRIGGER;
    const char *dot = strchr(name, '.');
    const char *schema = dot ? env_text("%.*s", (int)(dot - name), name) : "public";
    const Table *table = NULL;
    Error err;

    require_ok(target->ops->describe(target, namespaced ? schema : "", dot ? dot + 1 : name,
                                     namespaced ? DIALECT_POSTGRES : DIALECT_MYSQL, arena, &table,
                                     &err),
               err);
    return table;
}

static Cursor read_cursor(const Rig *rig, Arena *arena)
{
    Cursor cursor;
    Error err;

    require_ok(cursor_read(rig->parts.target, true, arena, &cursor, &err), err);
    return cursor;
}

static void assert_rows(Target *target, const Table *table, const char *expected)
{
    Buffer text = {0};
    Error err;

    require(table);
    Dump dump = {table->column_count};
    require_ok(target->ops->read(target, table, (ColumnList){0}, NULL, 0, dump_row, &dump, &err),
               err);
    if (dump.count)
        qsort((void *)dump.lines, dump.count, sizeof *dump.lines, compare_lines);
    for (size_t i = 0; i < dump.count; i++)
        buffer_printf(&text, "%s%s", i ? ";" : "", dump.lines[i]);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    free((void *)dump.lines);
}

static void step_rows(Rig *rig, char *text)
{
    Arena arena = {0};
    const Table *table = describe(rig, rig->parts.target, word(&text), &arena);

    assert_rows(rig->parts.target, table, text);
    arena_free(&arena);
}

static void step_rebuilt(Rig *rig, char *text)
{
    Arena arena = {0};
    Cursor cursor = read_cursor(rig, &arena);
    ReplayParts parts = rig->parts;
    TokenNews news;
    Error err;

    require_ok(parts.target = target_open_scratch(&err), err);
    require_ok(chain_cache_poll(parts.cache, &news, &err) &&
                   replay_rebuild(&parts, &cursor, NULL, 0, NULL, &err),
               err);
    const Schema *schema = cursor_schema(&cursor, &arena, &err);
    require_ok(schema, err);
    const Table *table = schema_table(schema, "public", word(&text));
    assert_rows(parts.target, table, text);
    target_close(parts.target);
    arena_free(&arena);
}

static void step_lacks(Rig *rig, char *name)
{
    Arena arena = {0};

    assert_null(describe(rig, rig->parts.target, name, &arena));
    arena_free(&arena);
}

static void step_fetched(Rig *rig, char *count)
{
    assert_int_equal(rig->fetched, number(count));
}

static void step_warns(Rig *rig, char *text)
{
    Arena arena = {0};
    Names warnings = read_cursor(rig, &arena).warnings;

    require(warnings.count == 1);
    assert_contains(warnings.items[0], text);
    arena_free(&arena);
}

static void step_relaxed(Rig *rig, char *count)
{
    Arena arena = {0};

    assert_int_equal(read_cursor(rig, &arena).relaxed.count, number(count));
    arena_free(&arena);
}

static const struct {
    const char *verb;
    void (*run)(Rig *rig, char *rest);
} steps[] = {
    {"write", step_write},     {"race", step_race},       {"another", step_another},
    {"tamper", step_tamper},   {"break", step_break},     {"mend", step_mend},
    {"keep", step_keep},       {"rewind", step_rewind},   {"return", step_return},
    {"sql", step_sql},         {"rejects", step_rejects}, {"sluice", step_sluice},
    {"with", step_with},       {"follow", step_follow},   {"refuse", step_refuse},
    {"rows", step_rows},       {"rebuilt", step_rebuilt}, {"lacks", step_lacks},
    {"fetched", step_fetched}, {"warns", step_warns},     {"relaxed", step_relaxed},
};

static void rig_open(Rig *rig, const Telling *telling)
{
    Error err;

    *rig = (Rig){telling->story, database_new(telling->kind)};
    manual_clock_init(&rig->clock, start_ms + INT64_C(60) * MINUTE_MS);
    rig->memory = memory_store_new(&rig->clock.clock);
    start_writer(rig, start_ms);

    Store *store = memory_store_base(rig->memory);
    rig->parts = (ReplayParts){store, NULL, chain_cache_new(store, NULL),
                               target_open(rig->database->url, &err), &rig->clock.clock};
    require_ok(rig->parts.target, err);
    rig->replay = replay_new(&rig->parts, &rig->options);
}

static void rig_close(Rig *rig)
{
    replay_free(rig->replay);
    target_close(rig->parts.target);
    chain_cache_free(rig->parts.cache);
    synth_free(rig->writer);
    memory_store_free(rig->memory);
    buffer_free(&rig->unbroken);
    buffer_free(&rig->kept_catalog);
    buffer_free(&rig->latest_catalog);
    database_drop(rig->database);
}

static const char *current_step;

static void tell(void **state)
{
    const Telling *telling = *state;
    char *rest = (char *)env_text("%s", telling->story->steps);
    Rig rig;

    rig_open(&rig, telling);
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t i = 0;

        current_step = env_text("%s", line);
        const char *verb = word(&line);
        while (i < ARRAY_LEN(steps) && !text_equal(steps[i].verb, verb))
            i++;
        require(i < ARRAY_LEN(steps));
        steps[i].run(&rig, line);
    }
    current_step = NULL;
    rig_close(&rig);
}

static int name_failed_step(void **state)
{
    (void)state;
    if (current_step)
        print_error("at the step: %s\n", current_step);
    current_step = NULL;
    return 0;
}

int stories_run(const Story *stories, size_t count)
{
    Telling *tellings = mem_alloc(count * DATABASE_KIND_COUNT, sizeof *tellings);
    struct CMUnitTest *tests = mem_alloc(count * DATABASE_KIND_COUNT, sizeof *tests);
    size_t total = 0;

    log_configure(LOG_SILENT, false);
    for (size_t i = 0; i < count * DATABASE_KIND_COUNT; i++) {
        Telling telling = {&stories[i % count], (DatabaseKind)(i / count)};
        const char *kind = database_kind_name(telling.kind);

        if (telling.story->not_on && strstr(telling.story->not_on, kind))
            continue;
        tellings[total] = telling;
        tests[total] = (struct CMUnitTest){env_text("%s: %s", kind, telling.story->name), tell,
                                           NULL, name_failed_step, &tellings[total]};
        total++;
    }
    if (getenv("TEST_FILTER"))
        cmocka_set_test_filter(getenv("TEST_FILTER"));
    int failed = _cmocka_run_group_tests("stories", tests, total, NULL, NULL);
    free(tests);
    free(tellings);
    return failed;
}
