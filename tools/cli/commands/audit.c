#include "replay/audit.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "broker/progress.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

static void show_progress(void *progress, const char *what, uint64_t done, uint64_t total)
{
    progress_log(progress, what, done, total);
}

static json_t *table_to_json(const TableAudit *result)
{
    json_t *examples = json_array();
    Buffer name = {0};

    link_table_name(result->table->schema, result->table->name, &name);
    for (size_t i = 0; i < result->example_count; i++)
        json_array_append_new(examples, jsonout_text(result->examples[i]));
    json_t *out =
        json_pack("{s:o,s:I,s:I,s:I,s:I,s:b,s:o}", "name", jsonout_text(name.data), "rows",
                  (json_int_t)result->rows, "missing", (json_int_t)result->missing, "extra",
                  (json_int_t)result->extra, "different", (json_int_t)result->different, "exists",
                  !result->absent, "examples", examples);
    buffer_free(&name);
    return out;
}

static void print_json(const Audit *audit)
{
    json_t *tables = json_array();

    for (size_t i = 0; i < audit->table_count; i++)
        json_array_append_new(tables, table_to_json(&audit->tables[i]));
    output_json(json_pack("{s:b,s:o,s:o}", "ok", audit->equal, "applied",
                          link_cursor_to_json(&audit->cursor), "tables", tables));
}

/* "id=5, 7, 9" for a key of one column, else "a=1, b=2; a=1, b=3". */
static void describe_examples(const TableAudit *result, Buffer *out)
{
    const Index *key = result->table->primary_key;
    bool one_column = key && key->part_count == 1;

    for (size_t i = 0; i < result->example_count; i++) {
        const char *example = result->examples[i];

        buffer_puts(out, i == 0 ? " (" : one_column ? ", " : "; ");
        buffer_puts(out, i && one_column ? example + strlen(key->parts[0].column) + 1 : example);
    }
    if (result->missing + result->extra + result->different > result->example_count &&
        result->example_count)
        buffer_puts(out, ", ...");
    buffer_puts(out, result->example_count ? ")" : "");
}

static void add_table(const TableAudit *result, Grid *grid)
{
    Buffer name = {0}, outcome = {0};

    link_table_name(result->table->schema, result->table->name, &name);
    if (audit_table_is_equal(result) || result->absent)
        buffer_puts(&outcome, result->absent ? "the table is missing" : "equal");
    else
        buffer_printf(&outcome, "%" PRIu64 " missing, %" PRIu64 " extra, %" PRIu64 " different",
                      result->missing, result->extra, result->different);
    describe_examples(result, &outcome);
    grid_add(grid, "%s", buffer_text(&name));
    grid_add(grid, "%" PRIu64 " row%s", result->rows, text_plural(result->rows));
    grid_add(grid, "%s", outcome.data);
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
                 audit->equal ? "equal" : "diverged", audit->cursor.link_id);
}

static void warn(const Cursor *cursor)
{
    for (size_t i = 0; i < cursor->hand_made.count; i++)
        log_warn("%s is not compared: no manifest describes it", cursor->hand_made.items[i]);
    for (size_t i = 0; i < cursor->warnings.count; i++)
        log_warn("%s", cursor->warnings.items[i]);
    if (cursor->promoted)
        log_warn("the target is promoted, so its own writes show as differences");
}

bool audit_run(Run *run, Error *err)
{
    Progress progress = {.clock = run->parts.clock, .unit = "rows"};
    const AuditOptions options = {.filter = run->options.filter,
                                  .memory_bytes = (size_t)run->options.memory_bytes,
                                  .observer = {.context = &progress, .progress = show_progress}};
    Audit audit;
    bool ok = audit_target(&run->parts, &options, &audit, err);

    log_progress_end();
    if (ok) {
        warn(&audit.cursor);
        (run->options.json ? print_json : print_text)(&audit);
        run->exit_code = audit.equal ? 0 : error_exit_code(ERROR_DIVERGED);
    }
    audit_free(&audit);
    return ok;
}
