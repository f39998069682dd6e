#include "replay/proof/audit.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "broker/progress.h"
#include "replay/query/describe.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

static void show_progress(void *progress, const char *what, uint64_t done, uint64_t total)
{
    progress_log(progress, what, done, total);
}

static void add_name(const Table *table, Buffer *out)
{
    describe_table_name(table->dialect, table->schema, table->name, out);
}

static json_t *table_to_json(const TableAudit *result)
{
    json_t *out = json_object(), *examples = json_array();
    Buffer name = {0};

    add_name(result->table, &name);
    for (size_t i = 0; !result->absent && i < result->difference.example_count; i++)
        json_array_append_new(examples, jsonout_text(result->difference.examples[i]));
    json_object_set_new(out, "name", jsonout_text(name.data));
    json_object_set_new(out, "rows", jsonout_count((int64_t)result->difference.rows));
    json_object_set_new(out, "missing", jsonout_count((int64_t)result->difference.missing));
    json_object_set_new(out, "extra", jsonout_count((int64_t)result->difference.extra));
    json_object_set_new(out, "different", jsonout_count((int64_t)result->difference.different));
    json_object_set_new(out, "exists", json_boolean(!result->absent));
    json_object_set_new(out, "examples", examples);
    json_object_set_new(out, "repaired", json_boolean(result->repaired));
    buffer_free(&name);
    return out;
}

static void print_json(const Audit *audit)
{
    json_t *tables = json_array();

    for (size_t i = 0; i < audit->table_count; i++)
        json_array_append_new(tables, table_to_json(&audit->tables[i]));
    output_json(json_pack("{s:b,s:o,s:o}", "ok", audit->equal, "applied",
                          format_cursor_json(&audit->cursor), "tables", tables));
}

static void add_table(const TableAudit *result, Grid *grid)
{
    Buffer name = {0}, outcome = {0};

    add_name(result->table, &name);
    if (result->absent)
        buffer_puts(&outcome, result->repaired ? "the table was missing" : "the table is missing");
    else if (audit_table_is_equal(result))
        buffer_puts(&outcome, "equal");
    else
        difference_describe(&result->difference, result->table, &outcome);
    grid_add(grid, "%s", buffer_text(&name));
    grid_add(grid, "%" PRIu64 " row%s", result->difference.rows,
             text_plural(result->difference.rows));
    grid_add(grid, "%s%s", result->repaired ? "repaired: " : "", outcome.data);
    buffer_free(&name);
    buffer_free(&outcome);
}

static void print_text(const Audit *audit)
{
    Grid grid = {.columns = 3};

    for (size_t i = 0; i < audit->table_count; i++)
        add_table(&audit->tables[i], &grid);
    grid_print(&grid);
    output_toned(audit->equal ? TONE_GOOD : TONE_BAD, "%s at cursor %.8s",
                 audit->equal ? "equal" : "diverged", audit->cursor.place.link_id);
}

bool audit_run(Run *run, Error *err)
{
    Progress progress = {.clock = run->parts.clock, .unit = "rows"};
    const AuditOptions options = {.filter = run->options.filter,
                                  .repair = run->options.repair,
                                  .memory_bytes = (size_t)run->options.memory_bytes,
                                  .observer = {.context = &progress, .progress = show_progress}};
    Audit audit;
    bool ok = audit_target(&run->parts, &options, &audit, err);

    log_progress_end();
    if (ok) {
        audit_log_caveats(&audit);
        if (run->options.json)
            print_json(&audit);
        else
            print_text(&audit);
        run->exit_code = audit.equal ? 0 : error_exit_code(ERROR_DIVERGED);
    }
    audit_free(&audit);
    return ok;
}
