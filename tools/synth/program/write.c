/* tailrace-synth write */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "tools/synth/model/expected.h"
#include "tools/synth/program/commands.h"
#include "tools/synth/program/play.h"

typedef struct {
    const Settings *settings;
    SynthSink directory;
    json_t *expected;
    size_t links;
} Output;

static bool put_script(Output *output, const char *name, const Source *source,
                       void (*write)(const Source *, Buffer *), Error *err)
{
    Buffer sql = {0};

    write(source, &sql);
    bool ok = output->directory.put(output->directory.context, name, buffer_slice(&sql), err);
    buffer_free(&sql);
    return ok;
}

static bool start_scripts(Output *output, Source *source, Error *err)
{
    if (!put_script(output, "schema.sql", source, source_script_tables, err) ||
        !put_script(output, "seed.sql", source, source_script_rows, err))
        return false;
    char *path = mem_printf("%s/changes.sql", output->settings->arguments[0]);
    source->script = fopen(path, "we");
    bool ok = source->script ||
              FAIL(err, ERROR_FAILED, NULL, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return ok;
}

static bool put_expected(Output *output, Error *err)
{
    char *text = json_dumps(output->expected, JSON_INDENT(1));
    bool ok =
        output->directory.put(output->directory.context, "expected.json", slice_of(text), err);

    free(text);
    return ok;
}

static bool after_link(void *context, Source *source, const char *id, bool is_last, Error *err)
{
    Output *output = context;
    const Settings *settings = output->settings;
    bool is_first = output->links++ == 0;

    if (is_first && settings->sql && !start_scripts(output, source, err))
        return false;
    if (is_last || settings->each_link)
        json_array_append_new(output->expected, json_pack("{ssssso}", "backup_id", id, "note",
                                                          is_first ? "full backup" : "changes",
                                                          "tables", expected_tables(source)));
    if (is_last || settings->every_ms)
        printf("wrote %.8s: %" PRIu64 " changes so far\n", id, source->changes);
    fflush(stdout);
    return !is_last || put_expected(output, err);
}

bool command_write(const Settings *settings, Error *err)
{
    Output output = {.settings = settings,
                     .directory = synth_directory(settings->arguments[0]),
                     .expected = json_array()};
    char *store = mem_printf("%s/store", settings->arguments[0]);
    SynthOptions options = settings->writer;

    options.write_only = settings->workload != NULL;
    options.clock = settings->every_ms ? clock_system() : NULL;
    Source source = {.writer = synth_new(synth_directory(store), &options)};
    bool ok = access(store, F_OK) != 0 ||
              FAIL(err, ERROR_USAGE, "name a new directory", "%s exists already", store);

    ok = ok && play(settings, &source, after_link, &output, err);
    if (source.script && fclose(source.script) != 0 && ok)
        ok = FAIL(err, ERROR_FAILED, NULL, "cannot write changes.sql: %s", strerror(errno));
    source_free(&source);
    synth_free(source.writer);
    json_decref(output.expected);
    free(store);
    return ok;
}
