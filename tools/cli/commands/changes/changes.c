#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "broker/ticker.h"
#include "tools/cli/commands/changes/listing.h"
#include "tools/cli/output/output.h"
#include "tools/cli/signals.h"

static bool end_link(void *context, size_t link, RestorePoint before_drops)
{
    Listing *listing = context;

    summary_flush(listing);
    lines_print_schema_changes(listing, link, before_drops);
    if (listing->options->follow)
        output_finish(&(Error){0});
    return !output_ended();
}

/* A name that the links in range lack may still be right, so the whole chain is asked then. */
static bool check_names(Listing *listing, Error *err)
{
    Query *query = &listing->querying.query;
    Search *search = &listing->querying.search;

    search->chain = query->chain;
    if (listing->has_checked_names || search_check_names(search, err))
        return listing->has_checked_names = true;
    search->chain = query->chain =
        chain_cache_load(query->parts.cache, &(Anchor){.kind = FROM_START}, err);
    return listing->has_checked_names = query->chain && search_check_names(search, err);
}

static bool catch_up(void *context, bool *done, Error *err)
{
    Listing *listing = context;
    HistoryCaveats caveats;
    bool ok = history_read(listing->history, &caveats, err);

    log_progress_end();
    if (ok)
        summary_flush(listing);
    *done = caveats.is_complete || output_ended();
    if (caveats.reordered)
        log_warn("smart compaction merged some of these, so values in between are lost");
    search_warn(&listing->querying.search);
    return ok && check_names(listing, err);
}

static void print_ending(const Listing *listing, const HistoryCaveats *caveats)
{
    const Chain *chain = listing->querying.query.chain;
    const Suggestion *suggestion = &listing->suggestion;
    const Options *options = listing->options;
    size_t links = 0;
    Buffer command = {0};

    for (size_t i = caveats->first; i < caveats->end; i++)
        links += !chain->links[i]->is_full;
    if (!listing->shown)
        log_info("no changes found in %zu link%s", links, text_plural(links));
    if (options->json)
        return;
    for (size_t i = 0; options->summary && i < listing->drop_lines.count; i++)
        output_line("%s", listing->drop_lines.items[i]);
    if (!options->summary && suggestion->table.size) {
        suggestion_describe(suggestion, chain, options, &command);
        output_line("before the last: %s", command.data);
    }
    if (*listing->summing.largest.text) {
        buffer_truncate(&command, 0);
        suggestion_describe_undo(listing->summing.largest.text, options, &command);
        output_line("largest: %s", command.data);
    }
    buffer_free(&command);
}

static bool list_once(Listing *listing, Error *err)
{
    Query *query = &listing->querying.query;
    HistoryCaveats caveats;
    bool ok = history_read(listing->history, &caveats, err);

    /* A range that ends inside a link leaves its last transaction to print. */
    if (ok || err->kind == ERROR_GAP)
        summary_flush(listing);
    /* What lies on either side of a gap has been shown, and may be just what was sought. */
    bool is_partial = !ok && err->kind == ERROR_GAP && listing->shown;

    log_progress_end();
    output_finish(&(Error){0});
    if ((!ok && !is_partial) || output_ended())
        return ok;
    if (caveats.reordered)
        log_warn("smart compaction merged some of these, so values in between are lost");
    if (caveats.unfinished)
        log_warn("the last link ends inside a transaction, which is not shown");
    if (caveats.taken_for_repeat)
        log_info("not shown: the transaction at %s, begun in the link before %.8s",
                 position_format(query->chain->links[caveats.first]->start).text,
                 query->chain->links[caveats.first]->id);
    if (ok && !check_names(listing, err))
        return false;
    search_warn(&listing->querying.search);
    print_ending(listing, &caveats);
    return ok;
}

static bool read_bounds(Run *run, Bounds *bounds, Error *err)
{
    const Options *options = &run->options;

    bounds->after = options->after.until.kind != UNTIL_END;
    if (bounds->after && options->since.until.kind != UNTIL_END)
        return FAIL(err, ERROR_USAGE, "give one of them",
                    "--since starts at a point, and --after just past one");
    return point_resolve(bounds->after ? &options->after : &options->since, run->parts.cache,
                         &bounds->since, err) &&
           point_resolve(&options->until, run->parts.cache, &bounds->until, err);
}

bool changes_run(Run *run, Error *err)
{
    const Options *options = &run->options;
    Listing listing = {.options = options};
    HistoryReader reader = {.context = &listing,
                            .keep = options->summary ? summary_keep : lines_keep,
                            .tell = options->summary ? summary_tell : lines_tell,
                            .end_link = end_link};
    const Ticker ticker = {.pace = {.interval_ms = options->interval_ms,
                                    .min_ms = options->min_interval_ms,
                                    .max_ms = options->max_interval_ms},
                           .wake_fd = signals_wake_fd(),
                           .out_fd = STDOUT_FILENO,
                           .context = &listing,
                           .catch_up = catch_up};
    bool ok = querying_start(&listing.querying, run, err) && read_bounds(run, &reader.bounds, err);

    listing.querying.progress.unit = "records";
    reader.is_feed = options->follow || reader.bounds.after;
    listing.history = history_new(&listing.querying.query, &reader);
    ok = ok && (options->follow ? ticker_run(&ticker, &run->parts, err) : list_once(&listing, err));
    history_free(listing.history);
    suggestion_free(&listing.suggestion);
    summary_free(&listing.summing);
    return querying_end(&listing.querying, ok, err);
}
