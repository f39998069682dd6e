#include "replay/query/export.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/query/describe.h"
#include "tools/cli/commands/rows/querying.h"
#include "tools/cli/output/output.h"

/* A table's name comes from the chain, so whatever could lead out of the directory, hide the file
 * or look like a flag is written as %XX. */
static const char *file_name(const Table *table, RowFormat format, Arena *arena)
{
    static const char *const endings[] = {
        [FORMAT_CSV] = "csv", [FORMAT_JSONL] = "jsonl", [FORMAT_SQL] = "sql"};
    Buffer name = {0}, file = {0};

    describe_table_name(table->dialect, table->schema, table->name, &name);
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = (unsigned char)name.data[i];

        if (c < ' ' || c == 0x7f || strchr(i ? "/\\%" : "/\\%.-", c))
            buffer_printf(&file, "%%%02X", c);
        else
            buffer_putc(&file, (char)c);
    }
    buffer_printf(&file, ".%s", endings[format]);
    buffer_free(&name);
    return arena_take(arena, &file);
}

static bool fail_to_write(const char *path, Error *err)
{
    return FAIL(err, ERROR_FAILED, "check --output, and the room on its disk",
                "cannot write %s: %s", path, strerror(errno));
}

typedef struct {
    FILE *stream;
    const char *path;
} OutputFile;

static bool write_file(void *context, Slice lines, Error *err)
{
    const OutputFile *file = context;

    return fwrite(lines.data, 1, lines.size, file->stream) == lines.size ||
           fail_to_write(file->path, err);
}

/* The file gets its name only once it is whole. */
static bool export_file(Export *export, size_t index, const char *directory, const char *path,
                        Error *err)
{
    const char *partial =
        arena_printf(&export->query->arena, "%s/.tailrace-%d.partial", directory, (int)getpid());
    OutputFile file = {.stream = fopen(partial, "wxe"), .path = path};
    Sink sink = {.write = write_file, .context = &file};

    if (!file.stream)
        return fail_to_write(path, err);
    bool ok = export_write(export, index, 1, &sink, err);
    bool closed = fclose(file.stream) == 0;
    ok = ok && ((closed && rename(partial, path) == 0) || fail_to_write(path, err));
    if (!ok)
        unlink(partial);
    buffer_free(&sink.text);
    return ok;
}

static bool make_directory(const char *directory, Arena *arena, Error *err)
{
    char *path = arena_printf(arena, "%s/", directory);

    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return access(path, W_OK) == 0 ||
           FAIL(err, ERROR_USAGE, "name a directory that you may write to", "--output %s: %s",
                directory, strerror(errno));
}

static bool export_files(Export *export, const Options *options, Error *err)
{
    Arena *arena = &export->query->arena;
    json_t *tables = json_array();
    bool ok = true;

    for (size_t i = 0; ok && i < export->table_count; i++) {
        const ExportedTable *exported = &export->tables[i];
        const char *path = arena_printf(arena, "%s%s%s", options->output,
                                        text_ends_with(options->output, "/") ? "" : "/",
                                        file_name(exported->table, export->format, arena));

        ok = export_file(export, i, options->output, path, err);
        log_progress_end();
        if (ok && !options->json)
            output_line("%s: %" PRIu64 " row%s", path, exported->rows, text_plural(exported->rows));
        json_array_append_new(
            tables, json_pack("{s:o,s:o,s:I,s:o}", "schema", jsonout_text(exported->table->schema),
                              "name", jsonout_text(exported->table->name), "rows",
                              (json_int_t)exported->rows, "path", jsonout_text(path)));
    }
    if (ok && options->json)
        output_json(json_pack("{s:b,s:O}", "ok", true, "tables", tables));
    json_decref(tables);
    return ok;
}

bool export_run(Run *run, Error *err)
{
    static const RowFormat formats[] = {FORMAT_CSV, FORMAT_JSONL, FORMAT_SQL};
    Options *options = &run->options;
    Export export = {.csv.for_spreadsheet = options->spreadsheet};
    Querying q;
    Until until;

    if (!querying_format(run, formats, &export.format, err))
        return false;
    if (options->json && !options->output && !options->format)
        export.format = FORMAT_JSONL;
    if (options->spreadsheet && export.format != FORMAT_CSV)
        return FAIL(err, ERROR_USAGE, "leave one of them out", "--spreadsheet is for --format csv");

    bool ok = querying_start(&q, run, err) &&
              point_resolve(&options->until, run->parts.cache, &until, err) &&
              (!options->output || make_directory(options->output, &options->arena, err)) &&
              export_open(&export, &q.query, &until, &q.search,
                          !options->output && export.format != FORMAT_SQL, err) &&
              (options->output ? export_files(&export, options, err)
                               : export_write(&export, 0, export.table_count, &q.out, err));
    uint64_t formulas = export.csv.formulas;
    if (ok && formulas && !options->spreadsheet)
        log_warn("%" PRIu64 " value%s like a formula, which a spreadsheet would run; to open the "
                 "CSV in one, export it with --spreadsheet",
                 formulas, formulas == 1 ? " starts" : "s start");
    export_close(&export);
    return querying_end(&q, ok, err);
}
