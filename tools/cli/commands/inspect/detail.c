#include "tools/cli/commands/inspect/inspect.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/gap.h"
#include "chain/tally.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/grid.h"
#include "tools/cli/output/output.h"

enum { LABEL_WIDTH = 9, ROUND_UP_MS = 999 };

typedef struct {
    const Chain *chain;
    size_t index;
    const Link *link;
    const LinkSize *size;
    bool counted; /* an incremental names its tables only in its chunks, which may be sealed */
    Tallies tallies;
    Arena arena;
} Detail;

json_t *inspect_link_json(const Chain *chain, size_t index, uint64_t size_bytes)
{
    const Link *link = chain->links[index];
    json_t *out = json_object();

    json_object_set_new(out, "id", jsonout_text(link->id));
    json_object_set_new(out, "kind", json_string(link->is_full ? "full" : "incremental"));
    json_object_set_new(out, "parent", jsonout_text(link->parent_id));
    json_object_set_new(out, "segment", jsonout_text(chain->segments[link->segment].id));
    json_object_set_new(out, "created_at", jsonout_time(link->created_ns));
    json_object_set_new(out, "closed_at", jsonout_time(chain_closed_ms(chain, index) * NS_PER_MS));
    json_object_set_new(out, "start_position", format_position_json(link->start));
    json_object_set_new(out, "end_position", format_position_json(link->end));
    json_object_set_new(out, "records", jsonout_count((int64_t)link->record_count));
    json_object_set_new(out, "chunks", jsonout_count((int64_t)link->chunk_count));
    json_object_set_new(out, "bytes", jsonout_count((int64_t)size_bytes));
    json_object_set_new(out, "schema_changes", describe_schema_changes(link));
    return out;
}

static void print_json(const Detail *detail)
{
    const Link *link = detail->link;
    json_t *report = inspect_link_json(detail->chain, detail->index, detail->size->total_bytes);
    json_t *tables = detail->counted ? json_array() : json_null(), *files = json_array();

    for (size_t i = 0; detail->counted && i < detail->tallies.count; i++)
        json_array_append_new(tables, describe_tally_json(detail->tallies.items[i], link->is_full));
    for (size_t i = 0; i < link->chunk_count; i++) {
        char sha256[65];

        digest_hex(&link->chunks[i].sha256, sha256);
        json_array_append_new(
            files, json_pack("{s:o,s:I,s:o,s:s}", "path", jsonout_text(link->chunks[i].key),
                             "records", (json_int_t)link->chunks[i].row_count, "bytes",
                             jsonout_count(detail->size->chunk_bytes[i]), "sha256", sha256));
    }
    json_object_set_new(report, "manifest", jsonout_text(link->key));
    json_object_set_new(report, "tables", tables);
    json_object_set_new(report, "files", files);
    output_json(report);
}

static void print_head(const Detail *detail)
{
    const Link *link = detail->link;
    int64_t closed_ms = chain_closed_ms(detail->chain, detail->index);
    json_t *changes = describe_schema_changes(link);
    Buffer size = {0};

    output_line("%-*s%s, %s%s", LABEL_WIDTH, "link", link->id,
                link->is_full ? "full" : "incremental", link->encrypted ? ", encrypted" : "");
    if (*link->parent_id)
        output_line("%-*s%s", LABEL_WIDTH, "parent", link->parent_id);
    output_line("%-*s%s", LABEL_WIDTH, "manifest", link->key);
    output_line("%-*s%s%s%s", LABEL_WIDTH, "opened", format_time(link->created_ns / NS_PER_MS).text,
                closed_ms ? ", closed by " : "",
                closed_ms ? format_time(closed_ms + ROUND_UP_MS).text : "");
    if (!link->is_full)
        output_line("%-*s%s%s%s", LABEL_WIDTH, "start", position_format(link->start).text,
                    link->gap ? ", after a " : "", gap_name(link->gap));
    output_line("%-*s%s", LABEL_WIDTH, "end", position_format(link->end).text);
    text_byte_size(detail->size->total_bytes, &size);
    output_line("%-*s%s", LABEL_WIDTH, "size", size.data);
    for (size_t i = 0; i < json_array_size(changes); i++)
        output_line("%-*s%s", LABEL_WIDTH, i ? "" : "schema",
                    json_string_value(json_array_get(changes, i)));
    buffer_free(&size);
    json_decref(changes);
}

static void print_tables(const Detail *detail)
{
    static const char *const headings[] = {"TABLE",   "ROWS",    "INSERTS",
                                           "UPDATES", "DELETES", "TRUNCATES"};
    bool is_full = detail->link->is_full;
    Grid grid = {.columns = is_full ? 2 : ARRAY_LEN(headings)};

    for (size_t i = 0; i < grid.columns; i++)
        grid_add(&grid, "%s", headings[i]);
    for (size_t i = 0; i < detail->tallies.count; i++) {
        const Tally *tally = detail->tallies.items[i];
        Buffer name = {0};

        describe_table_name(detail->link->schema->dialect, tally->schema, tally->name, &name);
        grid_add(&grid, "%s", buffer_text(&name));
        grid_add(&grid, "%" PRIu64, tally_rows(tally));
        for (RecordKind kind = RECORD_INSERT; !is_full && kind <= RECORD_TRUNCATE; kind++)
            grid_add(&grid, "%" PRIu64, tally->by_kind[kind]);
        buffer_free(&name);
    }
    output_blank_line();
    grid_print(&grid);
}

static void print_chunks(const Detail *detail)
{
    Grid grid = {.columns = 3};

    grid_add(&grid, "RECORDS");
    grid_add(&grid, "SIZE");
    grid_add(&grid, "CHUNK");
    for (size_t i = 0; i < detail->link->chunk_count; i++) {
        grid_add(&grid, "%" PRIu64, detail->link->chunks[i].row_count);
        if (detail->size->chunk_bytes[i] < 0)
            grid_add(&grid, "missing");
        else
            grid_add_bytes(&grid, (uint64_t)detail->size->chunk_bytes[i]);
        grid_add(&grid, "%s", detail->link->chunks[i].key);
    }
    output_blank_line();
    grid_print(&grid);
}

static void print_text(const Detail *detail)
{
    print_head(detail);
    if (detail->counted && detail->tallies.count)
        print_tables(detail);
    if (detail->link->chunk_count)
        print_chunks(detail);
}

bool inspect_link(Run *run, const Chain *chain, size_t index, Error *err)
{
    const Link *link = chain->links[index];
    Detail detail = {.chain = chain, .index = index, .link = link, .counted = true};

    detail.size = sizes_measure(run->parts.store, chain, index, 1, &detail.arena, err);
    if (detail.size && !tallies_of_link(&detail.tallies, run->parts.store, run->parts.keyring, link,
                                        run_read_ahead_bytes(run), err)) {
        detail.counted = false;
        log_failure(LOG_WARN, err, "so the link's tables are not listed");
    }

    bool ok = detail.size && stop_check(err);
    if (ok && run->options.json)
        print_json(&detail);
    else if (ok)
        print_text(&detail);
    tallies_free(&detail.tallies);
    arena_free(&detail.arena);
    return ok;
}
