#include "tools/cli/commands/rows/querying.h"

#include "base/log.h"
#include "base/text.h"
#include "tools/cli/output/output.h"

static void show_progress(void *progress, const char *what, uint64_t done, uint64_t total)
{
    progress_log(progress, what, done, total);
}

static bool write_stdout(void *context, Slice lines, Error *err)
{
    (void)context;
    output_data(lines);
    return !output_ended() || FAIL(err, ERROR_FAILED, NULL, "stdout is closed");
}

bool querying_start(Querying *q, Run *run, Error *err)
{
    Options *options = &run->options;

    *q = (Querying){.query = {.parts = run->parts,
                              .memory_bytes = (size_t)options->memory_bytes,
                              .observer = {.context = &q->progress, .progress = show_progress}},
                    .out.write = write_stdout,
                    .progress = {.clock = run->parts.clock, .unit = "rows"}};
    return search_start(&q->search, &options->filter, options->where, &options->arena, err);
}

bool querying_end(Querying *q, bool ok, Error *err)
{
    log_progress_end();
    buffer_free(&q->out.text);
    query_free(&q->query);
    return output_ended() ? output_finish(err) : ok;
}

bool querying_format(const Run *run, const RowFormat choices[3], RowFormat *out, Error *err)
{
    static const char *const names[] = {[FORMAT_CSV] = "csv",
                                        [FORMAT_JSONL] = "jsonl",
                                        [FORMAT_SQL] = "sql",
                                        [FORMAT_SUMMARY] = "summary"};
    const char *given = run->options.format;

    for (size_t i = 0; i < 3; i++) {
        *out = choices[i];
        if (!given || text_equal(given, names[*out]))
            return true;
    }
    error_set(err, ERROR_USAGE, NULL, "%s does not write --format %s", run->options.command->name,
              given);
    error_hint(err, "%s, %s or %s", names[choices[0]], names[choices[1]], names[choices[2]]);
    return false;
}
