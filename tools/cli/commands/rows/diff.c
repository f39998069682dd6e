#include <inttypes.h>

#include "base/log.h"
#include "base/mem.h"
#include "replay/query/describe.h"
#include "tools/cli/commands/rows/querying.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"

static void print_json(const DiffReport *report, Query *query)
{
    json_t *tables = json_array(), *changes = json_array();

    for (size_t i = 0; i < report->tallies.count; i++)
        json_array_append_new(tables, describe_tally_json(report->tallies.items[i], false));
    for (size_t i = 0; i < report->schema_changes.count; i++)
        json_array_append_new(changes, jsonout_text(report->schema_changes.items[i]));
    output_json(json_pack("{s:o,s:o,s:o,s:o}", "from",
                          jsonout_text(point_name(query, &report->points[SIDE_OLD])), "to",
                          jsonout_text(point_name(query, &report->points[SIDE_NEW])), "tables",
                          tables, "schema_changes", changes));
}

static void print_text(const DiffReport *report, Query *query)
{
    static const char *const headings[] = {"TABLE", "INSERTS", "UPDATES", "DELETES"};
    Grid grid = {.columns = ARRAY_LEN(headings)};

    for (size_t i = 0; report->tallies.count && i < ARRAY_LEN(headings); i++)
        grid_add(&grid, "%s", headings[i]);
    for (size_t i = 0; i < report->tallies.count; i++) {
        const Tally *tally = report->tallies.items[i];
        Buffer name = {0};

        describe_table_name(report->dialect, tally->schema, tally->name, &name);
        grid_add(&grid, "%s", buffer_text(&name));
        for (RecordKind kind = RECORD_INSERT; kind <= RECORD_DELETE; kind++)
            grid_add(&grid, "%" PRIu64, tally->by_kind[kind]);
        buffer_free(&name);
    }
    if (report->tallies.count)
        grid_print(&grid);
    else
        output_line("no row differs between %s and %s",
                    point_describe(query, &report->points[SIDE_OLD]),
                    point_describe(query, &report->points[SIDE_NEW]));
    for (size_t i = 0; i < report->schema_changes.count; i++)
        output_line("%s", report->schema_changes.items[i]);
}

static bool read_point(Run *run, const char *name, const char *text, Until *out, Error *err)
{
    Point point = {0};

    return ((!text || point_parse(text, run->parts.clock, &run->options.arena, &point, err)) &&
            point_resolve(&point, run->parts.cache, out, err)) ||
           WRAP(err, "%s", name);
}

bool diff_run(Run *run, Error *err)
{
    static const RowFormat formats[] = {FORMAT_SUMMARY, FORMAT_JSONL, FORMAT_SQL};
    const Options *options = &run->options;
    DiffReport report = {0};
    RowFormat format;
    Querying q;
    bool ok = querying_start(&q, run, err) && querying_format(run, formats, &format, err) &&
              read_point(run, "FROM", options->subject, &report.points[SIDE_OLD].until, err) &&
              read_point(run, "TO", options->second_subject, &report.points[SIDE_NEW].until, err) &&
              diff_points(&q.query, &q.search, format, &q.out, &report, err);

    log_progress_end();
    if (ok && format == FORMAT_SUMMARY)
        (options->json ? print_json : print_text)(&report, &q.query);
    tallies_free(&report.tallies);
    return querying_end(&q, ok, err);
}
