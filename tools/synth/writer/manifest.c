/* The JSON objects of a chain: manifests, the catalog and the writer's state. */
#include <unistd.h>

#include "base/digest.h"
#include "base/timefmt.h"
#include "tools/synth/misuse.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/state.h"

#define LINK_ID_DIGITS 16
#define BASE_VERSION 1
#define COMMITS_AFTER_ROWS_VERSION 8

static const char *kind_of(const WrittenLink *link)
{
    return link->is_full ? "full" : "incremental";
}

static bool commits_after_rows(const Synth *w, const WrittenLink *link)
{
    return w->options.engine == SYNTH_VITESS && !link->is_full;
}

const char *writer_link_id(Synth *w, const WrittenLink *link)
{
    Buffer lines = {0};

    buffer_printf(&lines,
                  "v=1\ncreated_at=%s\nsource_engine=%s\nkind=%s\nend_position_engine=%s\n"
                  "end_position_token=",
                  time_format(link->created_ns).text, w->engine->name, kind_of(link),
                  link->end.system ? w->engine->position_engine : "");
    place_token(w->options.engine, link->end, &lines);
    if (commits_after_rows(w, link))
        buffer_puts(&lines, "\ncdc_position_commits_after_rows=true");
    DigestText digest = digest_text(buffer_slice(&lines));
    buffer_free(&lines);
    return arena_strndup(&w->arena, digest.text, LINK_ID_DIGITS);
}

static void write_place(const Synth *w, const char *member, SynthPlace place, Buffer *out)
{
    buffer_printf(out, ",\"%s\":", member);
    place_json(w->options.engine, place, out);
}

static void write_chunks(const char *member, const Chunks *chunks, size_t first, size_t end,
                         Buffer *out)
{
    if (first == end)
        return;
    buffer_printf(out, ",\"%s\":", member);
    for (size_t i = first; i < end; i++) {
        wire_item(i - first, out);
        wire_member("{\"file\":", chunks->items[i].file, out);
        buffer_printf(out, ",\"row_count\":%zu,\"sha256\":\"%s\"}", chunks->items[i].lines,
                      chunks->items[i].sha256.text);
    }
    wire_end(end - first, out);
}

static void write_table_entries(const Synth *w, const WrittenLink *link, Buffer *out)
{
    size_t count = link->is_full ? link->schema.count : 0;

    buffer_puts(out, ",\"tables\":");
    for (size_t i = 0; i < count; i++) {
        size_t first = i ? link->table_ends[i - 1] : 0, rows = 0;
        for (size_t k = first; k < link->table_ends[i]; k++)
            rows += link->chunks.items[k].lines;
        wire_item(i, out);
        buffer_putc(out, '{');
        write_table_schema(w->options.engine, link->schema.tables[i], out);
        wire_member("\"name\":", link->schema.tables[i]->name, out);
        buffer_printf(out, ",\"row_count\":%zu", rows);
        write_chunks("chunks", &link->chunks, first, link->table_ends[i], out);
        buffer_putc(out, '}');
    }
    wire_end(count, out);
}

static void write_manifest(const Synth *w, const WrittenLink *link, Buffer *out)
{
    buffer_printf(out,
                  "{\"format_version\":%d,\"sluice_version\":\"dev\",\"created_at\":\"%s\","
                  "\"source_engine\":\"%s\"",
                  commits_after_rows(w, link) ? COMMITS_AFTER_ROWS_VERSION : BASE_VERSION,
                  time_format(link->created_ns).text, w->engine->name);
    write_schema(w->options.engine, link->schema, out);
    write_table_entries(w, link, out);
    buffer_printf(out, ",\"partial_state\":\"%s\",\"backup_id\":\"%s\",\"kind\":\"%s\"",
                  link->in_progress ? "in_progress" : "complete", link->id, kind_of(link));
    if (!link->is_full)
        wire_member(",\"parent_backup_id\":", link->parent, out);
    write_place(w, "start_position", link->start, out);
    write_place(w, "end_position", link->end, out);
    write_schema_hash(w->options.engine, link->schema, out);
    if (!link->is_full) {
        write_schema_delta(w->options.engine, link->parent_schema, link->schema, out);
        write_chunks("change_chunks", &link->chunks, 0, link->chunks.count, out);
    }
    if (commits_after_rows(w, link))
        buffer_puts(out, ",\"cdc_position_commits_after_rows\":true");
    buffer_putc(out, '}');
}

/* Frees json. */
static void put_json(Synth *w, const char *dir, const char *path, Buffer *json)
{
    Buffer indented = {0};

    wire_indent(buffer_slice(json), &indented);
    writer_put(w, dir, path, buffer_slice(&indented));
    buffer_free(&indented);
    buffer_free(json);
}

void writer_put_manifest(Synth *w, const char *dir, const WrittenLink *link)
{
    Buffer json = {0};

    write_manifest(w, link, &json);
    put_json(w, dir, link->path, &json);
}

void synth_tamper(Synth *w, const char *from, const char *to)
{
    const WrittenLink *link = writer_tail(w);
    Buffer json = {0}, edited = {0};

    write_manifest(w, link, &json);
    const char *found = strstr(json.data, from);
    if (!found)
        synth_misuse("%s is not in %s", from, json.data);
    buffer_append(&edited, json.data, (size_t)(found - json.data));
    buffer_printf(&edited, "%s%s", to, found + strlen(from));
    buffer_free(&json);
    put_json(w, w->segments[w->segment_count - 1].dir, link->path, &edited);
}

SynthPlace writer_coverage(const WrittenSegment *segment)
{
    return segment->link_count > 1 && segment->links[1].start.system ? segment->links[1].start
                                                                     : segment->links[0].end;
}

static void write_segment(const Synth *w, const WrittenSegment *segment, Buffer *out)
{
    static const char *const codecs[] = {
        [SYNTH_ZSTD] = "zstd", [SYNTH_GZIP] = "gzip", [SYNTH_PLAIN] = "none"};
    SynthPlace start = segment->links[0].end, coverage = writer_coverage(segment);

    wire_member("{\"segment_id\":", segment->id, out);
    if (*segment->dir)
        wire_member(",\"dir\":", segment->dir, out);
    buffer_puts(out, ",\"full_manifest_path\":\"manifest.json\",\"incrementals\":");
    for (size_t i = 1; i < segment->link_count; i++) {
        wire_item(i - 1, out);
        wire_string(segment->links[i].path, out);
    }
    wire_end(segment->link_count - 1, out);
    write_place(w, "start_position", start, out);
    write_place(w, "end_position", segment->links[segment->link_count - 1].end, out);
    write_place(w, "incremental_coverage_start",
                place_equal(w->options.engine, start, coverage) ? (SynthPlace){0} : coverage, out);
    if (segment->cap_reason)
        buffer_printf(out, ",\"capped_at\":\"%s\",\"cap_reason\":\"%s\"",
                      time_format(segment->capped_ns).text, segment->cap_reason);
    buffer_printf(out, ",\"codec\":\"%s\"}", codecs[w->options.codec]);
}

void synth_catalog(Synth *w)
{
    Buffer json = {0};

    buffer_printf(&json,
                  "{\"format_version\":1,\"sluice_version\":\"dev\",\"source_engine\":\"%s\","
                  "\"created_at\":\"%s\",\"updated_at\":\"%s\",\"segments\":",
                  w->engine->name, time_format(w->first_ns).text, time_format(w->latest_ns).text);
    for (size_t i = 0; i < w->segment_count; i++) {
        wire_item(i, &json);
        write_segment(w, &w->segments[i], &json);
    }
    wire_end(w->segment_count, &json);
    buffer_puts(&json, ",\"restorable_from_segment\":0}");
    put_json(w, "", "lineage.json", &json);
}

void synth_heartbeat(Synth *w)
{
    Clock *clock = w->options.clock;
    int64_t now_ns = clock ? clock->unix_ms(clock) * NS_PER_MS : w->latest_ns;
    Buffer json = {0};

    buffer_printf(
        &json, "{\"pid\":%d,\"host\":\"synth\",\"started_at\":\"%s\",\"last_rollover_at\":\"%s\"}",
        getpid(), time_format(w->first_ns).text, time_format(now_ns).text);
    put_json(w, "", "manifests/stream_state.json", &json);
}
