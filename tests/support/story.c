#include "tests/support/story.h"

#include "base/log.h"
#include "tests/support/memory_sink.h"
#include "tests/support/story_rig.h"

typedef struct {
    const Story *story;
    DatabaseKind kind;
} Telling;

char *story_word(char **text)
{
    char *first = strsep(text, " ");

    if (!*text)
        *text = first + strlen(first);
    return first;
}

size_t story_number(const char *text)
{
    return strtoul(text + (*text == '#'), NULL, 10);
}

const char *story_link_id(Rig *rig, const char *text)
{
    return *text == '#' ? synth_link_at(rig->writer, story_number(text)).id : env_text("%s", text);
}

void story_start_writer(Rig *rig, int64_t from_ms)
{
    SynthOptions options = {rig->story->engine, .chunk_lines = rig->story->chunk_lines,
                            .start_ms = from_ms};

    rig->writer = synth_new(memory_sink(rig->memory), &options);
}

static void rig_open(Rig *rig, const Telling *telling)
{
    Error err;

    *rig = (Rig){telling->story, database_new(telling->kind)};
    manual_clock_init(&rig->clock, STORY_START_MS + 60 * MINUTE_MS);
    rig->memory = memory_store_new(&rig->clock.clock);
    story_start_writer(rig, STORY_START_MS);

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

static const StoryStep *step_named(const char *verb)
{
    const StoryStep *const lists[] = {story_events, story_ticks, story_checks};

    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        for (const StoryStep *step = lists[i]; step->verb; step++)
            if (text_equal(step->verb, verb))
                return step;
    stop_test("no step is called %s", verb);
}

static const char *current_step;

static void tell(void **state)
{
    const Telling *telling = *state;
    char *rest = (char *)env_text("%s", telling->story->steps);
    Rig rig;

    rig_open(&rig, telling);
    for (char *line; (line = strsep(&rest, "\n"));) {
        current_step = env_text("%s", line);
        const StoryStep *step = step_named(story_word(&line));
        step->run(&rig, line);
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

    log_configure(getenv("TEST_FILTER") ? LOG_DEBUG : LOG_SILENT, false);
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
