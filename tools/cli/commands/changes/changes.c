#include "base/log.h"
#include "base/text.h"
#include "broker/progress.h"
#include "chain/gap.h"
#include "replay/query/describe.h"
#include "replay/query/history.h"
#include "replay/query/search.h"
#include "tools/cli/commands/changes/suggestion.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

typedef struct {
    const Options *options;
    const Chain *chain;
    Search search;
    Progress progress;
    Suggestion suggestion; /* of the last change shown as text */
    bool shown;
} Listing;

static const char *op_name(RecordKind kind)
{
    static const char *const names[] = {"insert", "update", "delete", "truncate"};

    return names[kind - RECORD_INSERT];
}

/* The members of the JSON object that do not depend on the commit. */
static void note_json(const Record *record, Values values, Buffer *note)
{
    buffer_printf(note, "\"op\":\"%s\",\"schema\":", op_name(record->kind));
    jsonout_write(jsonout_text(record->schema), false, note);
    buffer_puts(note, ",\"table\":");
    jsonout_write(jsonout_text(record->table), false, note);
    buffer_puts(note, ",\"before\":");
    image_write_json(values, IMAGE_BEFORE, note);
    buffer_puts(note, ",\"after\":");
    image_write_json(values, IMAGE_AFTER, note);
}

/* Three strings, each ended by a NUL: the schema, the table, and the end of the line. */
static void note_text(const Record *record, Values values, Dialect source, Buffer *note)
{
    buffer_append(note, record->schema, strlen(record->schema) + 1);
    buffer_append(note, record->table, strlen(record->table) + 1);
    buffer_printf(note, "%s  ", op_name(record->kind));
    describe_table_name(source, record->schema, record->table, note);
    buffer_puts(note, values.count ? "  " : "");
    image_describe(values, note);
}

static const char *next_string(const char *text)
{
    return text + strlen(text) + 1;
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
            note_text(record, values, listing->chain->links[link]->schema->dialect, note);
    }
    arena_free(&arena);
}

static void print_json(const Listing *listing, const Happening *happening)
{
    Buffer line = {0};

    buffer_printf(&line,
                  "{\"link\":\"%s\",\"position\":", listing->chain->links[happening->link]->id);
    jsonout_write(format_position_json(happening->position), false, &line);
    buffer_puts(&line, ",\"previous_commit\":");
    jsonout_write(format_position_json(happening->previous), false, &line);
    buffer_printf(&line, ",%s}", happening->note.data);
    output_written_json(&line);
}

static void print_text(const Chain *chain, const Happening *happening, const char *change)
{
    int64_t closed_ms = chain_closed_ms(chain, happening->link);
    int64_t opened_ms = chain->links[happening->link]->created_ns / NS_PER_MS;
    /* A copied store's last link seems to close when the copy was made. */
    ClockForm closed_form = closed_ms - opened_ms >= FORMAT_DAY_MS ? CLOCK_WITH_DAY : CLOCK_ONLY;
    Buffer window = {0}, rest = {0};

    buffer_printf(&window, "%s-%s", format_clock(opened_ms, format_clock_form(chain)).text,
                  closed_ms ? format_clock(closed_ms, closed_form).text : "?");
    buffer_printf(&rest, "%s  %s", position_format(happening->position).text, change);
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
        const char *schema = happening->note.data, *table = next_string(schema);

        print_text(listing->chain, happening, next_string(table));
        suggestion_note(&listing->suggestion, listing->chain, happening, schema, table);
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
    } else if (!listing->options->json) {
        suggestion_describe(&listing->suggestion, listing->chain, listing->options, &command);
        output_line("before the last: %s", command.data);
    }
    buffer_free(&command);
}

bool changes_run(Run *run, Error *err)
{
    Options *options = &run->options;
    Listing listing = {.options = options,
                       .progress = {.clock = run->parts.clock, .unit = "records"}};
    HistoryReader reader = {.budget_bytes = run_read_ahead_bytes(run),
                            .context = &listing,
                            .keep = keep,
                            .tell = tell,
                            .progress = show_progress};
    HistoryCaveats caveats;

    if (!search_start(&listing.search, &options->filter, options->where, &options->arena, err) ||
        !point_resolve(&options->since, run->parts.cache, &reader.since, err) ||
        !point_resolve(&options->until, run->parts.cache, &reader.until, err))
        return false;
    listing.search.chain = listing.chain = run_load_chain(run, &(Anchor){.kind = FROM_START}, err);
    if (!listing.chain)
        return false;

    bool ok =
        history_read(&run->parts, listing.chain, &reader, &caveats, err) && output_finish(err);
    log_progress_end();
    if (ok && !output_ended()) {
        warn_of_caveats(listing.chain, &caveats);
        ok = search_end(&listing.search, err);
        if (ok)
            print_ending(&listing, &caveats);
    }
    suggestion_free(&listing.suggestion);
    return ok;
}
