/* tailrace-synth check and watch */
#include <poll.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "tools/synth/model/observe.h"
#include "tools/synth/program/play.h"

/* Between reads, so that the reader leaves time for the follower. */
#define READ_PAUSE_MS 10

static bool compare_target(Target *target, json_t *wanted, Error *err)
{
    Observation seen = {0};
    Buffer differences = {0};
    bool ok = target->ops->connect(target, err) && observe(target, OBSERVE_HASHES, &seen, err);

    if (ok && !expected_compare(wanted, seen.tables, &differences)) {
        fputs(differences.data, stdout);
        ok = FAIL(err, ERROR_DIVERGED, NULL, "%s differs from the source", target->name);
    }
    size_t rows = 0;
    for (size_t i = 0; i < seen.moment.count; i++)
        rows += seen.moment.tables[i].rows;
    if (ok)
        printf("equal to the source: %zu rows in %zu tables\n", rows, seen.moment.count);
    buffer_free(&differences);
    observation_free(&seen);
    return ok;
}

bool command_check(const Settings *settings, Error *err)
{
    char *path = mem_printf("%s/expected.json", settings->arguments[0]);
    json_error_t problem = {.text = "it lists no tables"};
    json_t *links = json_load_file(path, 0, &problem);
    json_t *wanted = json_object_get(json_array_get(links, json_array_size(links) - 1), "tables");
    Target *target = NULL;
    bool ok = wanted || FAIL(err, ERROR_USAGE, "name the directory that write was given",
                             "cannot use %s: %s", path, problem.text);

    if (ok)
        target = target_open(settings->arguments[1], err);
    ok = target && compare_target(target, wanted, err);
    target_close(target);
    json_decref(links);
    free(path);
    return ok;
}

typedef struct {
    Source source;
    bool *met; /* for each moment */
    size_t reads, empty, moments, between_schemas, failed;
} Watch;

static bool judge(Watch *watch, const Observation *seen, Error *err)
{
    size_t moment = 0;
    Likeness likeness =
        observation_find(seen, &watch->source, 0, watch->source.history_count - 1, &moment);

    if (likeness == LIKE_NOT) {
        Buffer text = {0};
        moment_describe(seen->moment, &text);
        error_set(err, ERROR_DIVERGED, NULL, "at link %s, a state that the source never had: %s",
                  seen->cursor.link_id, buffer_text(&text));
        buffer_free(&text);
        return false;
    }
    watch->reads++;
    watch->between_schemas += likeness == LIKE_IN_CORE;
    watch->moments += !watch->met[moment];
    watch->met[moment] = true;
    return true;
}

/* A read may fail while a table is being altered or replaced; it must never be wrong. */
static bool read_once(Watch *watch, Target *target, Error *err)
{
    Observation seen = {0};
    bool ok = true;

    if (!target->ops->connect(target, err) || !observe(target, OBSERVE_PRINTS, &seen, err)) {
        watch->failed += err->kind != ERROR_STOPPED;
        target->ops->disconnect(target);
    } else if (seen.cursor.generation == 0) {
        watch->empty++;
    } else {
        ok = judge(watch, &seen, err);
    }
    observation_free(&seen);
    return ok;
}

static bool put_nowhere(void *context, const char *key, Slice content, Error *err)
{
    (void)context, (void)key, (void)content, (void)err;
    return true;
}

static bool remove_nothing(void *context, const char *key, Error *err)
{
    return put_nowhere(context, key, slice_of(""), err);
}

bool command_watch(const Settings *settings, Error *err)
{
    Settings at_once = *settings;
    Synth *writer = synth_new((SynthSink){NULL, put_nowhere, remove_nothing}, &settings->writer);
    Watch watch = {.source = {.writer = writer, .keeps_history = true}};
    Target *target = target_open(settings->arguments[0], err);

    at_once.every_ms = 0;
    bool ok = target && play(&at_once, &watch.source, NULL, NULL, err);
    watch.met = mem_alloc(watch.source.history_count + 1, sizeof(bool));
    while (ok && poll(&(struct pollfd){stop_fd(), POLLIN, 0}, 1, READ_PAUSE_MS) == 0)
        ok = read_once(&watch, target, err);
    printf(
        "%zu reads saw %zu states; %zu between two schemas; %zu more found no seed, %zu failed\n",
        watch.reads, watch.moments, watch.between_schemas, watch.empty, watch.failed);
    free(watch.met);
    target_close(target);
    source_free(&watch.source);
    synth_free(writer);
    return ok;
}
