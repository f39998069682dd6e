#include "tools/cli/commands/inspect/inspect.h"

#include <inttypes.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/gap.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"

enum { SHORT_LIST = 20, NOTE_WIDTH = 24 };

typedef struct {
    const Chain *chain;
    const LinkSize *sizes; /* for each link */
    uint64_t size_bytes;
} Listing;

static json_t *gaps_to_json(const Chain *chain)
{
    static const char *const kinds[] = {
        [GAP_POSSIBLE] = "possible", [GAP_REAL] = "real", [GAP_ROTATION] = "rotation"};
    json_t *gaps = json_array();

    for (size_t i = 0; i < chain->link_count; i++) {
        const Link *link = chain->links[i];

        if (link->gap != GAP_NONE)
            json_array_append_new(gaps, json_pack("{s:s,s:s,s:o,s:o}", "kind", kinds[link->gap],
                                                  "link", link->id, "from",
                                                  format_position_json(gap_start(chain, i)), "to",
                                                  format_position_json(link->start)));
    }
    return gaps;
}

static void print_json(const Listing *listing)
{
    const Chain *chain = listing->chain;
    json_t *report = json_object(), *segments = json_array(), *links = json_array();

    for (size_t i = 0; i < chain->segment_count; i++) {
        const Segment *segment = &chain->segments[i];

        json_array_append_new(segments, json_pack("{s:o,s:o,s:s}", "id", jsonout_text(segment->id),
                                                  "dir", jsonout_slice(slice_of(segment->dir)),
                                                  "codec", codec_name(segment->codec)));
    }
    for (size_t i = 0; i < chain->link_count; i++)
        json_array_append_new(links, inspect_link_json(chain, i, listing->sizes[i].total_bytes));
    json_object_set_new(report, "source_engine", jsonout_text(chain->source_engine));
    json_object_set_new(report, "encrypted", json_boolean(chain->encrypted));
    json_object_set_new(report, "signed", json_boolean(chain->is_signed));
    json_object_set_new(report, "bytes", jsonout_count((int64_t)listing->size_bytes));
    json_object_set_new(report, "tail", jsonout_text(chain->links[chain->link_count - 1]->id));
    json_object_set_new(report, "gaps", gaps_to_json(chain));
    json_object_set_new(report, "segments", segments);
    json_object_set_new(report, "links", links);
    output_json(report);
}

static void print_summary(const Listing *listing)
{
    const Chain *chain = listing->chain;
    bool named[CODEC_SNIFF + 1] = {[CODEC_SNIFF] = true};
    Buffer line = {0};

    buffer_puts(&line, chain->source_engine);
    for (size_t i = 0; i < chain->segment_count; i++) {
        Codec codec = chain->segments[i].codec;

        if (!named[codec])
            buffer_printf(&line, ", %s", codec == CODEC_NONE ? "uncompressed" : codec_name(codec));
        named[codec] = true;
    }
    buffer_printf(&line, "%s, %s; %zu segment%s, %zu link%s, ",
                  chain->encrypted ? ", encrypted" : "", chain->is_signed ? "signed" : "unsigned",
                  chain->segment_count, text_plural(chain->segment_count), chain->link_count,
                  text_plural(chain->link_count));
    text_byte_size(listing->size_bytes, &line);
    output_line("%s", line.data);
    output_line("restorable from %s", format_time(chain->links[0]->created_ns / NS_PER_MS).text);
    buffer_free(&line);
}

static void add_note(const Link *link, const LinkSize *size, Grid *grid)
{
    json_t *changes = describe_schema_changes(link);
    size_t count = json_array_size(changes);
    Buffer note = {0};

    if (link->gap != GAP_NONE)
        buffer_printf(&note, "%s before ", gap_name(link->gap));
    if (size->missing_chunks)
        buffer_printf(&note, "%zu chunk%s missing ", size->missing_chunks,
                      text_plural(size->missing_chunks));
    buffer_puts(&note, link->redacted ? "redacted " : "");
    for (size_t i = 0; i < count; i++) {
        const char *change = json_string_value(json_array_get(changes, i));

        if (i > 0 && note.size + strlen(change) > NOTE_WIDTH) {
            buffer_printf(&note, "(+%zu) ", count - i);
            break;
        }
        buffer_printf(&note, "%s ", change);
    }
    grid_add(grid, "%.*s", note.size ? (int)note.size - 1 : 0, buffer_text(&note));
    buffer_free(&note);
    json_decref(changes);
}

static void print_links(const Listing *listing, size_t first)
{
    static const char *const headings[] = {"ID", "KIND", "OPENED", "END", "ROWS", "SIZE", "NOTE"};
    const Chain *chain = listing->chain;
    Grid grid = {.columns = ARRAY_LEN(headings)};

    for (size_t i = 0; i < ARRAY_LEN(headings); i++)
        grid_add(&grid, "%s", headings[i]);
    for (size_t i = first; i < chain->link_count; i++) {
        const Link *link = chain->links[i];

        grid_add(&grid, "%.8s", link->id);
        grid_add(&grid, "%s", link->is_full ? "full" : "incr");
        grid_add(&grid, "%s",
                 format_clock(link->created_ns / NS_PER_MS, format_clock_form(chain)).text);
        grid_add(&grid, "%s", position_format(link->end).text);
        grid_add(&grid, "%" PRIu64, link->record_count);
        grid_add_bytes(&grid, listing->sizes[i].total_bytes);
        add_note(link, &listing->sizes[i], &grid);
    }
    grid_print(&grid);
}

/* Also those of links that the list leaves out. */
static void print_faults(const Listing *listing)
{
    const Chain *chain = listing->chain;
    size_t missing = 0;

    for (size_t i = 0; i < chain->link_count; i++) {
        Gap gap = chain->links[i]->gap;
        Buffer text = {0};

        missing += listing->sizes[i].missing_chunks;
        if (gap == GAP_NONE)
            continue;
        gap_describe(chain, i, &text);
        output_toned(gap == GAP_REAL ? TONE_BAD : TONE_WARN, "%s", text.data);
        buffer_free(&text);
    }
    if (missing)
        output_toned(TONE_BAD, "%zu chunk%s missing; tailrace verify says what is restorable",
                     missing, text_plural(missing));
}

static void print_text(const Listing *listing, size_t most_links)
{
    size_t count = listing->chain->link_count;
    size_t first = count > most_links ? count - most_links : 0;

    print_summary(listing);
    inspect_print_timeline(listing->chain);
    print_links(listing, first);
    if (first)
        output_line("%zu earlier link%s not shown; --all lists every one", first,
                    text_plural(first));
    print_faults(listing);
}

static bool list_chain(Run *run, const Chain *chain, Error *err)
{
    Arena arena = {0};
    Listing listing = {
        .chain = chain,
        .sizes = sizes_measure(run->parts.store, chain, 0, chain->link_count, &arena, err)};

    if (listing.sizes) {
        for (size_t i = 0; i < chain->link_count; i++)
            listing.size_bytes += listing.sizes[i].total_bytes;
        if (run->options.json)
            print_json(&listing);
        else
            print_text(&listing, run->options.all ? chain->link_count : SHORT_LIST);
    }
    arena_free(&arena);
    return listing.sizes != NULL;
}

bool inspect_run(Run *run, Error *err)
{
    const char *id = run->options.subject;
    size_t index;

    if (id && !point_read_id(id, &run->options.arena, &id, err))
        return false;
    const Chain *chain =
        run_load_chain(run, &(Anchor){.kind = id ? FROM_PREFIX : FROM_START, .id = id}, err);
    if (!chain)
        return false;
    if (!id)
        return list_chain(run, chain, err);
    return chain_find(chain, id, &index, err) && inspect_link(run, chain, index, err);
}
