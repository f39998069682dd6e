#include "tools/cli/commands/changes/listing.h"

#include "base/log.h"
#include "replay/names.h"
#include "replay/query/describe.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"

/* The members of the JSON object that do not depend on the commit. */
static void note_json(const Record *record, Values values, Buffer *note)
{
    format_json_subject(record->kind, record->schema, record->table, note);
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
    buffer_printf(note, "%s  ", format_op(record->kind));
    describe_table_name(source, record->schema, record->table, note);
    buffer_puts(note, values.count ? "  " : "");
    image_describe(values, note);
}

static const char *next_string(const char *text)
{
    return text + strlen(text) + 1;
}

void lines_keep(void *context, size_t link, const Record *record, Buffer *note)
{
    Listing *listing = context;
    const Chain *chain = listing->querying.query.chain;
    Search *search = &listing->querying.search;
    Arena arena = {0};
    Values values;

    search->chain = chain;
    search_note_cascades(search, link, record, &arena);
    if (search_takes(search, link, record, &arena, &values)) {
        if (listing->options->json)
            note_json(record, values, note);
        else
            note_text(record, values, chain->links[link]->schema->dialect, note);
    }
    arena_free(&arena);
}

void lines_open_json(const Chain *chain, size_t link, Position position, Position previous,
                     Buffer *out)
{
    buffer_printf(out, "{\"link\":\"%s\",\"position\":", chain->links[link]->id);
    jsonout_write(format_position_json(position), false, out);
    buffer_puts(out, ",\"previous_commit\":");
    jsonout_write(format_position_json(previous), false, out);
    buffer_putc(out, ',');
}

void lines_print_json(const Chain *chain, size_t link, Buffer *line)
{
    int64_t closed_ms = chain_closed_ms(chain, link);

    buffer_printf(line, ",\"link_created_at\":\"%s\",\"link_closed_at\":",
                  time_format(chain->links[link]->created_ns).text);
    if (closed_ms)
        buffer_printf(line, "\"%s\"}", time_format(closed_ms * NS_PER_MS).text);
    else
        buffer_puts(line, "null}");
    output_written_json(line);
}

void lines_print_text(const Listing *listing, size_t link, const char *where, const char *what)
{
    const Chain *chain = listing->querying.query.chain;
    int64_t closed_ms = chain_closed_ms(chain, link);
    int64_t opened_ms = chain->links[link]->created_ns / NS_PER_MS;
    /* A copied store's last link seems to close when the copy was made. */
    ClockForm closed_form = closed_ms - opened_ms >= FORMAT_DAY_MS ? CLOCK_WITH_DAY : CLOCK_ONLY;
    Buffer window = {0}, rest = {0};

    buffer_puts(&window, format_clock(opened_ms, CLOCK_WITH_DATE).text);
    if (!listing->options->summary)
        buffer_printf(&window, "-%s", closed_ms ? format_clock(closed_ms, closed_form).text : "?");
    buffer_printf(&rest, "%s  %s", where, what);
    output_labelled(TONE_PLAIN, window.data, window.size + 2, rest.data);
    buffer_free(&window);
    buffer_free(&rest);
}

bool lines_tell(void *context, const Happening *happening)
{
    Listing *listing = context;
    const Chain *chain = listing->querying.query.chain;
    Buffer line = {0};

    log_progress_end();
    listing->shown = true;
    if (listing->options->json) {
        lines_open_json(chain, happening->link, happening->position, happening->previous.position,
                        &line);
        buffer_printf(&line, "%s,\"last_in_transaction\":%s", happening->note.data,
                      happening->is_last ? "true" : "false");
        lines_print_json(chain, happening->link, &line);
    } else {
        const char *schema = happening->note.data, *table = next_string(schema);

        lines_print_text(listing, happening->link, position_format(happening->position).text,
                         next_string(table));
        suggestion_note(&listing->suggestion, chain, happening->link, happening->previous, schema,
                        table);
    }
    return !output_ended();
}

static void print_delta_json(const Chain *chain, size_t link, const Delta *delta, Position previous,
                             const char *text)
{
    static const char *const ops[] = {[DELTA_DROP_TABLE] = "drop_table",
                                      [DELTA_ADD_TABLE] = "add_table",
                                      [DELTA_ALTER_TABLE] = "alter_table"};
    Buffer line = {0};

    lines_open_json(chain, link, POSITION_NONE, previous, &line);
    buffer_printf(&line, "\"op\":\"%s\",\"schema\":", ops[delta->kind]);
    jsonout_write(jsonout_text(delta->schema), false, &line);
    buffer_puts(&line, ",\"table\":");
    format_json_string(slice_of(delta->table), &line);
    buffer_puts(&line, ",\"schema_change\":");
    format_json_string(slice_of(text), &line);
    lines_print_json(chain, link, &line);
}

static void note_drop(Listing *listing, size_t link, const Delta *drop, RestorePoint before)
{
    Query *query = &listing->querying.query;
    Buffer line = {0};

    suggestion_note(&listing->suggestion, query->chain, link, before, drop->schema, drop->table);
    buffer_printf(&line, "before %s was dropped: ", drop->table);
    suggestion_describe(&listing->suggestion, query->chain, listing->options, &line);
    listing->drop_lines = names_with(listing->drop_lines, line.data, &query->arena);
    buffer_free(&line);
}

void lines_print_schema_changes(Listing *listing, size_t index, RestorePoint before_drops)
{
    const Options *options = listing->options;
    const Chain *chain = listing->querying.query.chain;
    const Link *link = chain->links[index];
    Arena arena = {0};

    /* A reader of the plain JSON lines takes each for a change to a row. */
    if (options->where.count || (options->json && !options->summary))
        return;
    for (const Delta *delta = link->deltas; delta < link->deltas + link->delta_count; delta++) {
        Buffer text = {0};

        if (!filter_takes(&options->filter, delta->schema, delta->table))
            continue;
        log_progress_end();
        listing->shown = true;
        describe_delta(link->schema->dialect, delta, &text);
        if (options->json)
            print_delta_json(
                chain, index, delta,
                delta->kind == DELTA_DROP_TABLE ? before_drops.position : POSITION_NONE, text.data);
        else
            lines_print_text(listing, index, arena_printf(&arena, "link %.8s", link->id),
                             text.data);
        if (delta->kind == DELTA_DROP_TABLE && !options->follow)
            note_drop(listing, index, delta, before_drops);
        buffer_free(&text);
    }
    arena_free(&arena);
}
