/* Fulls and incrementals, each put in sluice's order: chunks, manifest, catalog. */
#include <inttypes.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "tools/synth/misuse.h"
#include "tools/synth/writer/state.h"

/* Puts the chunks from first on, as prefix-N. N counts from the chunk at base. */
static void put_chunks(Synth *w, const char *dir, Chunks *chunks, size_t base, size_t first,
                       const char *prefix)
{
    for (size_t i = first; i < chunks->count; i++) {
        Chunk *chunk = &chunks->items[i];
        chunk->file = writer_text(w, "%s-%zu.jsonl.gz", prefix, i - base);
        writer_put(w, dir, chunk->file, buffer_slice(&chunk->stored));
        if (w->options.write_only)
            buffer_free(&chunk->stored);
    }
}

static void put_table(Synth *w, const char *dir, const SynthTable *table, Chunks *chunks)
{
    const char *name = table->name;
    size_t first = chunks->count;

    if (engine_has_schemas(w->options.engine))
        name = writer_text(w, "%s__%s", table->schema, table->name);
    for (size_t i = 0; i < w->staged_count; i++)
        if (text_equal(w->staged[i].table->name, table->name) &&
            text_equal(w->staged[i].table->schema, table->schema))
            chunker_drain(&w->staged[i].chunker, chunks);
    put_chunks(w, dir, chunks, first, first, writer_text(w, "chunks/%s/%s", name, name));
}

static void put_full(Synth *w, const char *dir, WrittenLink *full, unsigned flags)
{
    full->table_ends = arena_alloc(&w->arena, full->schema.count, sizeof(size_t));
    full->in_progress = true;
    writer_put_manifest(w, dir, full);
    for (size_t i = 0; i < full->schema.count; i++) {
        put_table(w, dir, full->schema.tables[i], &full->chunks);
        full->table_ends[i] = full->chunks.count;
    }
    writer_unstage(w);
    full->in_progress = flags & SYNTH_IN_PROGRESS;
    writer_put_manifest(w, dir, full);
}

static const char *announce(Synth *w, unsigned flags)
{
    if (!(flags & SYNTH_UNLISTED))
        synth_catalog(w);
    return writer_tail(w)->id;
}

const char *synth_full(Synth *w, unsigned flags)
{
    WrittenLink full = {.path = "manifest.json",
                        .serial = w->links_written++,
                        .created_ns = writer_tick(w),
                        .is_full = true,
                        .schema = w->schema};
    WrittenSegment segment = {.dir = ""};

    if (w->in_transaction)
        synth_misuse("a full cannot be taken inside a transaction");
    if (!(flags & SYNTH_EMPTY_END))
        full.end = (SynthPlace){.system = w->system, .number = w->here, .is_snapshot = true};
    if (w->segment_count == 0 || flags & SYNTH_NO_OVERLAP) {
        synth_lose(w);
        w->resume = full.end;
    }
    if (w->segment_count > 0) {
        segment.dir = writer_text(w, "seg-%" PRId64, full.created_ns / NS_PER_MS);
        w->segments[w->segment_count - 1].capped_ns = full.created_ns;
        w->segments[w->segment_count - 1].cap_reason = "retain-rotate-at-chain-length";
    }
    writer_note(w, (Edit){EDIT_FULL});
    segment.id = full.id = writer_link_id(w, &full);
    put_full(w, segment.dir, &full, flags);
    ARRAY_PUSH(segment.links, segment.link_count, full);
    ARRAY_PUSH(w->segments, w->segment_count, segment);
    return announce(w, flags);
}

/* Most sources send a transaction again from its begin if a link ends inside it. */
static void keep_fragment(Synth *w)
{
    buffer_truncate(&w->fragment, 0);
    if (w->in_transaction &&
        (w->engine->positions == POSITION_BY_LSN || w->engine->positions == POSITION_BY_GTID))
        buffer_append(&w->fragment, w->open.lines.data, w->open.lines.size);
}

/* Gives the tail the pending records, and writes it. */
static void fill_tail(Synth *w, unsigned flags)
{
    WrittenLink *link = writer_tail(w);
    const char *dir = w->segments[w->segment_count - 1].dir;
    int64_t created_ms = link->created_ns / NS_PER_MS;
    size_t first = 0;

    chunker_drain(&w->pending, &link->chunks);
    while (first < link->chunks.count && link->chunks.items[first].file)
        first++;
    if (first < link->chunks.count)
        link->end = w->last_record;
    if (flags & SYNTH_EMPTY_END)
        link->end = (SynthPlace){0};
    link->schema = w->schema;
    link->in_progress = flags & SYNTH_IN_PROGRESS;
    link->id = writer_link_id(w, link);
    if (!link->path)
        link->path = writer_text(w, "manifests/incr-%" PRId64 "-%.8s.json", created_ms, link->id);
    put_chunks(w, dir, &link->chunks, 0, first,
               writer_text(w, "chunks/_changes/%" PRId64 "/changes", created_ms));
    writer_put_manifest(w, dir, link);
    w->resume = link->end;
    keep_fragment(w);
}

const char *synth_link(Synth *w, unsigned flags)
{
    const WrittenLink *parent = writer_tail(w);
    WrittenSegment *segment = &w->segments[w->segment_count - 1];
    WrittenLink link = {.parent = parent->id,
                        .serial = w->links_written++,
                        .created_ns = writer_tick(w),
                        .start = w->resume,
                        .end = w->resume,
                        .parent_schema = parent->schema};
    Chunker again = writer_chunker(w, CHANGES_HEADER);

    chunker_add(&again, buffer_slice(&w->fragment));
    chunker_drain(&again, &link.chunks);
    ARRAY_PUSH(segment->links, segment->link_count, link);
    fill_tail(w, flags);
    return announce(w, flags);
}

const char *synth_grow(Synth *w, unsigned flags)
{
    WrittenLink *tail = writer_tail(w);

    if (tail->is_full && !tail->in_progress)
        synth_misuse("only an incremental grows");
    if (tail->is_full) {
        tail->in_progress = flags & SYNTH_IN_PROGRESS;
        writer_put_manifest(w, w->segments[w->segment_count - 1].dir, tail);
    } else {
        fill_tail(w, flags);
    }
    return tail->id;
}
