#include "tools/synth/writer/state.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "tools/synth/misuse.h"

#define START_OF_2026_MS INT64_C(1767225600000)
#define LINK_SPACING_MS 60000

Synth *synth_new(SynthSink sink, const SynthOptions *options)
{
    Synth *w = mem_alloc(1, sizeof *w);

    w->sink = sink;
    if (options)
        w->options = *options;
    if (!w->options.chunk_lines)
        w->options.chunk_lines = 100000;
    if (!w->options.start_ms)
        w->options.start_ms = START_OF_2026_MS;
    if (!w->options.smart_bytes)
        w->options.smart_bytes = 32 * MIB;
    w->engine = engine_of(w->options.engine);
    w->here = w->engine->first_place;
    w->pending = writer_chunker(w, CHANGES_HEADER);
    synth_set_system(w, w->options.system_id ? w->options.system_id : w->engine->system);
    return w;
}

void writer_segment_free(WrittenSegment *segment)
{
    for (size_t i = 0; i < segment->link_count; i++)
        chunks_free(&segment->links[i].chunks);
    free(segment->links);
}

void writer_unstage(Synth *w)
{
    Chunks unused = {0};

    for (size_t i = 0; i < w->staged_count; i++)
        chunker_drain(&w->staged[i].chunker, &unused);
    chunks_free(&unused);
    free(w->staged);
    w->staged = NULL;
    w->staged_count = 0;
}

void synth_free(Synth *w)
{
    if (!w)
        return;
    synth_lose(w);
    writer_unstage(w);
    for (size_t i = 0; i < w->segment_count; i++)
        writer_segment_free(&w->segments[i]);
    free(w->segments);
    free(w->edits);
    buffer_free(&w->place_text);
    buffer_free(&w->line);
    buffer_free(&w->printed);
    buffer_free(&w->open.lines);
    buffer_free(&w->committed.lines);
    buffer_free(&w->fragment);
    arena_free(&w->arena);
    free(w);
}

bool synth_check(const Synth *w, Error *err)
{
    if (w->failure.kind != ERROR_NONE)
        *err = w->failure;
    return w->failure.kind == ERROR_NONE;
}

const char *writer_text(Synth *w, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *text = arena_vprintf(&w->arena, fmt, args);
    va_end(args);
    return text;
}

void writer_note(Synth *w, Edit edit)
{
    if (w->options.write_only)
        return;
    edit.before = edit.before ? arena_strdup(&w->arena, edit.before) : NULL;
    edit.after = edit.after ? arena_strdup(&w->arena, edit.after) : NULL;
    ARRAY_PUSH(w->edits, w->edit_count, edit);
}

int64_t writer_tick(Synth *w)
{
    Clock *clock = w->options.clock;
    int64_t latest_ms = w->latest_ns / NS_PER_MS;
    int64_t now_ms = latest_ms ? latest_ms + LINK_SPACING_MS : w->options.start_ms;

    if (clock)
        now_ms = clock->unix_ms(clock);
    w->latest_ns = (now_ms > latest_ms ? now_ms : latest_ms + 1) * NS_PER_MS;
    if (!w->first_ns)
        w->first_ns = w->latest_ns;
    return w->latest_ns;
}

Chunker writer_chunker(const Synth *w, const char *header)
{
    return (Chunker){
        .codec = w->options.codec, .line_limit = w->options.chunk_lines, .header = header};
}

static char *key_of(const char *dir, const char *path)
{
    return mem_printf("%s%s%s", dir, *dir ? "/" : "", path);
}

void writer_put(Synth *w, const char *dir, const char *path, Slice content)
{
    char *key = key_of(dir, path);

    if (w->failure.kind == ERROR_NONE)
        w->sink.put(w->sink.context, key, content, &w->failure);
    free(key);
}

void writer_remove(Synth *w, const char *dir, const char *path)
{
    char *key = key_of(dir, path);

    if (w->failure.kind == ERROR_NONE)
        w->sink.remove(w->sink.context, key, &w->failure);
    free(key);
}

WrittenLink *writer_tail(Synth *w)
{
    if (w->segment_count == 0)
        synth_misuse("a chain starts with a full");
    WrittenSegment *segment = &w->segments[w->segment_count - 1];
    return &segment->links[segment->link_count - 1];
}

size_t synth_segment_count(const Synth *w)
{
    return w->segment_count;
}

size_t synth_link_count(const Synth *w)
{
    size_t count = 0;

    for (size_t i = 0; i < w->segment_count; i++)
        count += w->segments[i].link_count;
    return count;
}

static const WrittenLink *find_link(const Synth *w, size_t index, size_t *segment)
{
    for (*segment = 0; *segment < w->segment_count; ++*segment) {
        if (index < w->segments[*segment].link_count)
            return &w->segments[*segment].links[index];
        index -= w->segments[*segment].link_count;
    }
    synth_misuse("the chain has fewer links");
}

static const char *lasting_key(Synth *w, size_t segment, const char *path)
{
    char *key = key_of(w->segments[segment].dir, path);
    const char *copy = arena_strdup(&w->arena, key);

    free(key);
    return copy;
}

SynthLink synth_link_at(Synth *w, size_t index)
{
    size_t segment;
    const WrittenLink *link = find_link(w, index, &segment);

    return (SynthLink){.id = link->id,
                       .key = lasting_key(w, segment, link->path),
                       .serial = link->serial,
                       .segment = segment,
                       .is_full = link->is_full,
                       .merged = text_starts_with(w->segments[segment].dir, "seg-merged-"),
                       .rewritten = link->rewritten,
                       .chunk_count = link->chunks.count};
}

const char *synth_chunk_key(Synth *w, size_t index, size_t chunk)
{
    size_t segment;
    const WrittenLink *link = find_link(w, index, &segment);

    if (chunk >= link->chunks.count)
        synth_misuse("link %s has fewer chunks", link->id);
    return lasting_key(w, segment, link->chunks.items[chunk].file);
}
