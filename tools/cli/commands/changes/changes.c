#include "base/log.h"
#include "base/text.h"
#include "broker/progress.h"
#include "chain/gap.h"
#include "replay/history.h"
#include "tools/cli/commands/changes/search.h"
#include "tools/cli/commands/changes/undo.h"
#include "tools/cli/options/point.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

typedef struct {
    const Options *options;
    const Chain *chain;
    Search search;
    Progress progress;
    /* Of the last change shown: its table, and the --until for the commit before it. */
    Buffer table, until;
    bool shown;
} Listing;

static const char *op_name(RecordKind kind)
{
    static const char *const names[] = {"insert", "update", "delete", "truncate"};

    return names[kind - RECORD_INSERT];
}

static void note_json(const Record *record, Values values, Buffer *note)
{
    buffer_printf(note, "\"op\":\"%s\",\"schema\":", op_name(record->kind));
    jsonout_write(jsonout_text(record->schema), false, note);
    buffer_puts(note, ",\"table\":");
    jsonout_write(jsonout_text(record->table), false, note);
    buffer_puts(note, ",\"before\":");
    image_write_json(values, false, note);
    buffer_puts(note, ",\"after\":");
    image_write_json(values, true, note);
}

/* The table's name, a NUL, and the line's end. */
static void note_text(const Record *record, Values values, bool has_schemas, Buffer *note)
{
    const char *schema = has_schemas ? record->schema : "";

    link_table_name(schema, record->table, note);
    buffer_putc(note, '\0');
    buffer_printf(note, "%s  ", op_name(record->kind));
    link_table_name(schema, record->table, note);
    buffer_puts(note, values.count ? "  " : "");
    image_describe(values, note);
}

static void keep(void *context, size_t link, const Record *record, Buffer *note)
{
    Listing *listing = context;
    Arena arena = {0};
    Values values;

    if (search_takes(&listing->search, link, record, &arena, &values)) {
        if (listing->options->json)
            note_json(record, values, note);
        else
            note_text(record, values,
                      listing->chain->links[link]->schema->dialect == DIALECT_POSTGRES, note);
    }
    arena_free(&arena);
}

static void print_json(const Listing *listing, const Happening *happening)
{
    Buffer line = {0};

    buffer_printf(&line,
                  "{\"link\":\"%s\",\"position\":", listing->chain->links[happening->link]->id);
    jsonout_write(link_position_to_json(happening->position), false, &line);
    buffer_puts(&line, ",\"previous_commit\":");
    jsonout_write(link_position_to_json(happening->previous), false, &line);
    buffer_printf(&line, ",%s}", happening->note.data);
    output_written_json(&line);
}

static void remember(Listing *listing, const Happening *happening)
{
    Position oldest = listing->chain->links[0]->end;

    buffer_truncate(&listing->table, 0);
    buffer_puts(&listing->table, happening->note.data);
    buffer_truncate(&listing->until, 0);
    if (position_compare(happening->previous, oldest) == ORDER_BEFORE)
        return;
    if (happening->previous_link)
        buffer_printf(&listing->until, "%.8s", happening->previous_link->id);
    else
        buffer_puts(&listing->until, position_format(happening->previous).text);
}

static void print_text(const Listing *listing, const Happening *happening)
{
    const Chain *chain = listing->chain;
    int64_t closed_ms = chain_closed_ms(chain, happening->link);
    int64_t opened_ms = chain->links[happening->link]->created_ns / NS_PER_MS;
    /* A copied store's last link seems to close when the copy was made. */
    bool another_day = closed_ms - opened_ms >= INT64_C(24) * 3600 * 1000;
    Buffer window = {0}, rest = {0};

    buffer_printf(&window, "%s-%s", link_clock_time(opened_ms, links_span_days(chain)).text,
                  closed_ms ? link_clock_time(closed_ms, another_day).text : "?");
    buffer_printf(&rest, "%s  %s", position_format(happening->position).text,
                  happening->note.data + strlen(happening->note.data) + 1);
    output_labelled(TONE_PLAIN, window.data, window.size + 2, rest.data);
    buffer_free(&window);
    buffer_free(&rest);
}

static bool tell(void *context, const Happening *happening)
{
    Listing *listing = context;

    log_progress_end();
    listing->shown = true;
    if (listing->options->json) {
        print_json(listing, happening);
    } else {
        print_text(listing, happening);
        remember(listing, happening);
    }
    return !output_ended();
}

static void show_progress(void *context, uint64_t records, uint64_t total)
{
    progress_log(&((Listing *)context)->progress, "searching", records, total);
}

static void warn_of_caveats(const Chain *chain, const HistoryCaveats *caveats)
{
    for (size_t i = caveats->first; i < caveats->end; i++) {
        Buffer text = {0};

        if (chain->links[i]->gap == GAP_NONE)
            continue;
        gap_describe(chain, i, &text);
        log_warn("%s", text.data);
        buffer_free(&text);
    }
    if (caveats->reordered)
        log_warn("smart compaction merged some of these, so values in between are lost");
    if (caveats->unfinished)
        log_warn("the last link ends inside a transaction, which is not shown");
    if (caveats->taken_for_repeat)
        log_info("not shown: the transaction at %s, begun in the link before %.8s",
                 position_format(chain->links[caveats->first]->start).text,
                 chain->links[caveats->first]->id);
}

static void print_ending(const Listing *listing, const HistoryCaveats *caveats)
{
    size_t links = 0;
    Buffer command = {0};

    for (size_t i = caveats->first; i < caveats->end; i++)
        links += !listing->chain->links[i]->is_full;
    if (!listing->shown) {
        log_info("no changes found in %zu link%s", links, text_plural(links));
    } else if (listing->until.size) {
        undo_command(listing->options, buffer_text(&listing->table), listing->until.data, &command);
        output_line("before the last: %s", command.data);
    } else if (!listing->options->json) {
        output_line("before the last: no full that old is kept");
    }
    buffer_free(&command);
}

bool changes_run(Run *run, Error *err)
{
    Options *options = &run->options;
    Listing listing = {.options = options,
                       .progress = {.clock = run->parts.clock, .unit = "records"}};
    HistoryCaveats caveats;

    if (!search_start(&listing.search, options, err) ||
        !point_settle(&options->since, run->parts.cache, err) ||
        !point_settle(&options->until, run->parts.cache, err))
        return false;
    listing.search.chain = listing.chain = run_load_chain(run, &(Anchor){.kind = FROM_START}, err);
    if (!listing.chain)
        return false;

    const HistoryReader reader = {options->since, options->until, run_read_ahead_bytes(run),
                                  &listing,       keep,           tell,
                                  show_progress};
    bool ok =
        history_read(&run->parts, listing.chain, &reader, &caveats, err) && output_finish(err);
    log_progress_end();
    if (ok && !output_ended()) {
        warn_of_caveats(listing.chain, &caveats);
        ok = search_end(&listing.search, err);
        if (ok)
            print_ending(&listing, &caveats);
    }
    buffer_free(&listing.table);
    buffer_free(&listing.until);
    return ok;
}
