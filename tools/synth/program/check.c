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
    size_t reads, empty, moments, between_schemas, failed, rewritten;
} Watch;

static bool has_other_types(const Table *before, const Table *after)
{
    Buffer was = {0}, is = {0};

    for (size_t i = 0; before && after && i < before->column_count; i++) {
        int place = table_column(after, before->columns[i].name);
        if (place >= 0) {
            type_describe(&before->columns[i].type, &was);
            type_describe(&after->columns[place].type, &is);
        }
    }
    bool differ = !slice_equal(buffer_slice(&was), buffer_slice(&is));
    buffer_free(&was);
    buffer_free(&is);
    return differ;
}

/* To a snapshot from before ALTER TABLE rewrote it, PostgreSQL shows a table as empty. */
static bool met_rewritten_table(Target *target, Observation *seen)
{
    Error ignored;
    Cursor now;

    if (!cursor_read(target, true, &seen->arena, &now, &ignored))
        return false;
    const Schema *before = cursor_schema(&seen->cursor, &seen->arena, &ignored);
    const Schema *after = cursor_schema(&now, &seen->arena, &ignored);
    for (size_t i = 0; before && after && i < before->table_count; i++) {
        const Table *table = &before->tables[i];
        const TablePrint *print = moment_find(seen->moment, table->name);
        if (print && print->rows == 0 &&
            has_other_types(table, schema_table(after, table->schema, table->name)))
            return true;
    }
    return false;
}

static bool judge(Watch *watch, Target *target, Observation *seen, Error *err)
{
    size_t moment = 0;
    Likeness likeness =
        observation_find(seen, &watch->source, 0, watch->source.history_count - 1, &moment);

    if (likeness == LIKE_NOT && met_rewritten_table(target, seen)) {
        watch->rewritten++;
        return true;
    }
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
        ok = judge(watch, target, &seen, err);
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
    printf("%zu reads saw %zu states, %zu between two schemas; besides, %zu found no seed, %zu "
           "failed, %zu met a rewritten table\n",
           watch.reads, watch.moments, watch.between_schemas, watch.empty, watch.failed,
           watch.rewritten);
    free(watch.met);
    target_close(target);
    source_free(&watch.source);
    synth_free(writer);
    return ok;
}
