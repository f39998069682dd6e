#include <sys/param.h>

#include "base/log.h"
#include "base/mem.h"
#include "chain/inventory.h"
#include "replay/cursor/status.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

/* -1 if the time is unknown. */
static int64_t age_ms(int64_t then_ms, int64_t now_ms)
{
    return then_ms ? MAX(now_ms - then_ms, 0) : -1;
}

static void print_json(const Inventory *inventory, bool ok, int64_t now_ms)
{
    json_t *chains = json_array();

    for (const FoundChain *c = inventory->chains; c < inventory->chains + inventory->count; c++)
        json_array_append_new(
            chains,
            json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "path", jsonout_text(c->path),
                      "source_engine", jsonout_text(c->source_engine), "tail",
                      jsonout_text(c->tail), "tail_age_seconds",
                      jsonout_seconds(age_ms(c->tail_closed_ms, now_ms)), "writer_age_seconds",
                      jsonout_seconds(age_ms(c->writer.beat_ms, now_ms)), "restorable_from",
                      jsonout_time(c->restorable_from_ms * NS_PER_MS), "problem",
                      jsonout_text(c->problem.message)));
    output_json(json_pack("{s:b,s:o}", "ok", ok, "chains", chains));
}

static void add_row(Grid *grid, const FoundChain *chain, int64_t now_ms)
{
    const Status status = {.writer = chain->writer};
    Buffer writer = {0};
    bool alive = status_describe_writer(&status, now_ms, &writer);

    grid_add(grid, "%s", chain->path);
    grid_add(grid, "%s", *chain->source_engine ? chain->source_engine : "-");
    if (chain->tail_closed_ms)
        grid_add(grid, "%s ago", duration_format(age_ms(chain->tail_closed_ms, now_ms)).text);
    else
        grid_add(grid, "-");
    if (chain->problem.kind != ERROR_NONE) {
        grid_add(grid, "-");
        grid_add(grid, "problem: %s", chain->problem.message);
    } else {
        grid_add(grid, "%s",
                 alive                   ? "alive"
                 : chain->writer.beat_ms ? writer.data
                                         : "no heartbeat");
        grid_add(grid, "%.16s", format_clock(chain->restorable_from_ms, CLOCK_WITH_DATE).text);
    }
    buffer_free(&writer);
}

static void print_text(const Inventory *inventory, int64_t now_ms)
{
    static const char *const headings[] = {"CHAIN", "SOURCE", "LAST LINK", "WRITER",
                                           "RESTORABLE FROM"};
    Grid grid = {.columns = ARRAY_LEN(headings)};

    for (size_t i = 0; i < ARRAY_LEN(headings); i++)
        grid_add(&grid, "%s", headings[i]);
    for (size_t i = 0; i < inventory->count; i++)
        add_row(&grid, &inventory->chains[i], now_ms);
    grid_print(&grid);
}

/* What cannot be shown to be within the threshold has passed it. */
static bool writer_is_within(const FoundChain *chain, int64_t most_ms, int64_t now_ms)
{
    int64_t writer_ms = age_ms(chain->writer.beat_ms, now_ms);

    if (writer_ms < 0)
        log_warn("%s: --max-writer-age is not met: there is no heartbeat", chain->path);
    else if (writer_ms > most_ms)
        log_warn("%s: the heartbeat is %s old, more than --max-writer-age %s", chain->path,
                 duration_format(writer_ms).text, duration_format(most_ms).text);
    return writer_ms >= 0 && writer_ms <= most_ms;
}

bool list_run(Run *run, Error *err)
{
    int64_t most_ms = run->options.max_writer_age_ms;
    Inventory inventory;
    bool ok = inventory_take(run->parts.store, &inventory, err);
    int64_t now_ms = run->parts.clock->unix_ms(run->parts.clock);

    for (size_t i = 0; ok && i < inventory.count; i++) {
        const FoundChain *chain = &inventory.chains[i];

        if (chain->problem.kind != ERROR_NONE)
            run->exit_code = error_exit_code(ERROR_DAMAGED);
        else if (most_ms >= 0 && !writer_is_within(chain, most_ms, now_ms) && !run->exit_code)
            run->exit_code = error_exit_code(ERROR_FAILED);
    }
    if (ok && run->options.json)
        print_json(&inventory, run->exit_code == 0, now_ms);
    else if (ok)
        print_text(&inventory, now_ms);
    inventory_free(&inventory);
    return ok;
}
