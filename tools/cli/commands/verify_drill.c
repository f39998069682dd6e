#include "tools/cli/commands/verify_drill.h"

#include <inttypes.h>

#include "replay/query/describe.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"

enum { LABEL_WIDTH = 10 };

json_t *verify_drill_json(const Drill *drill, const Store *store)
{
    json_t *legs = json_array(), *tables = json_array(), *reached = json_null();

    for (const DrillLeg *leg = drill->legs; leg < drill->legs + drill->leg_count; leg++) {
        json_t *notes = json_array();

        for (size_t i = 0; i < leg->notes.count; i++)
            json_array_append_new(notes, jsonout_text(leg->notes.items[i]));
        json_array_append_new(legs, json_pack("{s:s,s:o,s:s,s:o}", "from", leg->from, "to",
                                              jsonout_text(leg->to), "result",
                                              leg_result_name(leg->result), "notes", notes));
    }
    for (const DrillTable *t = drill->tables; t < drill->tables + drill->table_count; t++)
        json_array_append_new(tables,
                              json_pack("{s:o,s:o,s:I}", "schema", jsonout_text(t->schema), "name",
                                        jsonout_text(t->name), "rows", (json_int_t)t->rows));
    if (drill->link_id)
        reached = json_pack("{s:s,s:o}", "id", drill->link_id, "position",
                            format_position_json(drill->position));
    return json_pack("{s:b,s:o,s:o,s:s,s:o,s:o,s:o,s:o}", "ok", !drill->failure, "store",
                     jsonout_text(store->name), "started_at",
                     jsonout_time(drill->started_ms * NS_PER_MS), "version", TAILRACE_VERSION,
                     "seconds", jsonout_seconds(drill->took_ms), "reached", reached, "segments",
                     legs, "tables", tables);
}

static void print_tables(const Drill *drill)
{
    Grid grid = {.columns = 2};

    grid_add(&grid, "TABLE");
    grid_add(&grid, "ROWS");
    for (const DrillTable *t = drill->tables; t < drill->tables + drill->table_count; t++) {
        Buffer name = {0};

        describe_table_name(drill->dialect, t->schema, t->name, &name);
        grid_add(&grid, "%s", buffer_text(&name));
        grid_add(&grid, "%" PRIu64, t->rows);
        buffer_free(&name);
    }
    output_blank_line();
    grid_print(&grid);
}

void verify_drill_print(const Drill *drill, const Store *store)
{
    output_blank_line();
    output_line("%-*s%s", LABEL_WIDTH, "store", store->name);
    output_line("%-*s%s, by tailrace %s", LABEL_WIDTH, "drilled",
                format_time(drill->started_ms).text, TAILRACE_VERSION);
    for (const DrillLeg *leg = drill->legs; leg < drill->legs + drill->leg_count; leg++) {
        output_line("%-*sfull %.8s to %s%.8s", LABEL_WIDTH, leg_result_name(leg->result), leg->from,
                    leg->to ? "full " : "the tail", leg->to ? leg->to : "");
        for (size_t i = 0; i < leg->notes.count; i++)
            output_labelled(TONE_PLAIN, "", LABEL_WIDTH, leg->notes.items[i]);
    }
    if (drill->link_id) {
        output_line("%-*s%.8s at %s", LABEL_WIDTH, "reached", drill->link_id,
                    position_format(drill->position).text);
        print_tables(drill);
        output_blank_line();
    }
    output_toned(drill->failure ? TONE_BAD : TONE_GOOD, "the drill %s in %s",
                 drill->failure ? "failed" : "passed", duration_format(drill->took_ms).text);
}
