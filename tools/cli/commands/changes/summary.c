#include "tools/cli/commands/changes/listing.h"

#include <inttypes.h>

#include "base/log.h"
#include "replay/names.h"
#include "replay/query/describe.h"
#include "tools/cli/output/output.h"

/* A note is the record's kind, and then strings that each end in a NUL: the schema, the table, and
 * the tables that it may cascade into. A change that only cascades into a wanted table counts. */
void summary_keep(void *context, size_t link, const Record *record, Buffer *note)
{
    Listing *listing = context;
    Search *search = &listing->querying.search;
    Arena arena = {0};

    search->chain = listing->querying.query.chain;
    Names cascades = search_note_cascades(search, link, record, &arena);
    if (search_takes(search, link, record, &arena, NULL) ||
        (cascades.count && !search->condition_count)) {
        buffer_putc(note, (char)record->kind);
        buffer_append(note, record->schema, strlen(record->schema) + 1);
        buffer_append(note, record->table, strlen(record->table) + 1);
        for (size_t i = 0; i < cascades.count; i++)
            buffer_append(note, cascades.items[i], strlen(cascades.items[i]) + 1);
    }
    arena_free(&arena);
}

bool summary_tell(void *context, const Happening *happening)
{
    Listing *listing = context;
    Summing *s = &listing->summing;
    const char *schema = happening->note.data + 1, *table = schema + strlen(schema) + 1;
    const char *end = happening->note.data + happening->note.size;

    /* What is left of a smart-compacted link's transactions makes one line. */
    if (!position_equal(happening->position, held_position(&s->position)) &&
        !(happening->was_merged && s->was_merged))
        summary_flush(listing);
    if (s->tallies.count == 0 || happening->link != s->link) {
        held_position_set(&s->position, happening->position);
        held_position_set(&s->previous, happening->previous.position);
        s->link = happening->link;
        s->was_merged = happening->was_merged;
    }
    tallies_find(&s->tallies, schema, table)->by_kind[(unsigned char)happening->note.data[0]]++;
    for (const char *name = table + strlen(table) + 1; name < end; name += strlen(name) + 1)
        s->cascades = names_with(s->cascades, name, &s->arena);
    return !output_ended();
}

static void print_json(const Summing *s, const Chain *chain, uint64_t rows)
{
    json_t *tables = json_array(), *cascades = json_array();
    Buffer line = {0};

    for (size_t i = 0; i < s->tallies.count; i++)
        json_array_append_new(tables, describe_tally_json(s->tallies.items[i], false));
    for (size_t i = 0; i < s->cascades.count; i++)
        json_array_append_new(cascades, jsonout_text(s->cascades.items[i]));
    lines_open_json(chain, s->link,
                    s->was_merged ? chain->links[s->link]->end : held_position(&s->position),
                    held_position(&s->previous), &line);
    buffer_printf(&line, "\"op\":\"%s\",\"rows\":%" PRIu64 ",\"tables\":",
                  s->was_merged ? "merged_transactions" : "transaction", rows);
    jsonout_write(tables, false, &line);
    buffer_puts(&line, ",\"may_cascade_into\":");
    jsonout_write(cascades, false, &line);
    lines_print_json(chain, s->link, &line);
}

static void print_text(Listing *listing)
{
    Summing *s = &listing->summing;
    const Link *link = listing->querying.query.chain->links[s->link];
    Buffer text = {0};

    describe_tallies(link->schema->dialect, &s->tallies, &text);
    for (size_t i = 0; i < s->cascades.count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "; may cascade into ", s->cascades.items[i]);
    buffer_puts(&text, s->was_merged ? " (merged by smart compaction)" : "");
    lines_print_text(listing, s->link,
                     s->was_merged ? arena_printf(&s->arena, "link %.8s", link->id)
                                   : position_format(held_position(&s->position)).text,
                     text.data);
    buffer_free(&text);
}

void summary_flush(Listing *listing)
{
    Summing *s = &listing->summing;
    Position position = held_position(&s->position);
    uint64_t rows = 0, truncates = 0;

    if (s->tallies.count == 0)
        return;
    for (size_t i = 0; i < s->tallies.count; i++) {
        rows += tally_rows(s->tallies.items[i]);
        truncates += s->tallies.items[i]->by_kind[RECORD_TRUNCATE];
    }
    log_progress_end();
    listing->shown = true;
    if (listing->options->json)
        print_json(s, listing->querying.query.chain, rows);
    else
        print_text(listing);

    /* The log does not say how many rows a truncate took, so it counts for more than any number.
     * Of equals the last is taken. Only what undo can reverse is a candidate. */
    uint64_t weight = truncates ? UINT64_MAX : rows;
    if (weight >= s->largest_rows && !s->was_merged &&
        !style_is_unmarked(position_style(position))) {
        s->largest_rows = weight;
        s->largest = position_format(position);
    }
    tallies_free(&s->tallies);
    arena_free(&s->arena);
    s->cascades = (Names){0};
    s->was_merged = false;
}

void summary_free(Summing *s)
{
    tallies_free(&s->tallies);
    arena_free(&s->arena);
    held_position_free(&s->position);
    held_position_free(&s->previous);
}
