/* Compaction and prune. Both write the catalog before they delete. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/random.h"
#include "base/text.h"
#include "tools/synth/misuse.h"
#include "tools/synth/writer/state.h"

static void retire(Synth *w, WrittenSegment *segment)
{
    for (size_t i = 0; i < segment->link_count; i++) {
        const WrittenLink *link = &segment->links[i];
        for (size_t k = 0; k < link->chunks.count; k++)
            writer_remove(w, segment->dir, link->chunks.items[k].file);
        /* The root's full manifest outlives its segment. */
        if (*segment->dir || !link->is_full)
            writer_remove(w, segment->dir, link->path);
    }
    writer_segment_free(segment);
}

/* Puts merged, unless it is NULL, in the place of count segments. */
static void replace_segments(Synth *w, size_t first, size_t count, const WrittenSegment *merged)
{
    WrittenSegment *old = w->segments;
    size_t old_count = w->segment_count;

    w->segments = NULL;
    w->segment_count = 0;
    for (size_t i = 0; i < old_count; i++) {
        if (i == first && merged)
            ARRAY_PUSH(w->segments, w->segment_count, *merged);
        if (i < first || i >= first + count)
            ARRAY_PUSH(w->segments, w->segment_count, old[i]);
    }
    synth_catalog(w);
    for (size_t i = first; i < first + count; i++)
        retire(w, &old[i]);
    free(old);
}

void synth_prune(Synth *w, size_t count)
{
    if (count >= w->segment_count)
        synth_misuse("a prune must leave a segment");
    writer_tick(w);
    replace_segments(w, 0, count, NULL);
}

/* How many segments from first on follow each other with no gap. most is 0 for no limit. */
static size_t count_joined(const Synth *w, size_t first, size_t most)
{
    size_t count = 1;

    for (; count != most && first + count < w->segment_count; count++) {
        const WrittenSegment *next = &w->segments[first + count], *previous = next - 1;
        if (!place_equal(w->options.engine, previous->links[previous->link_count - 1].end,
                         writer_coverage(next)))
            break;
    }
    return count;
}

static void copy_chunks(const Chunks *chunks, Chunks *out)
{
    for (size_t i = 0; i < chunks->count; i++) {
        Chunk copy = chunks->items[i];
        copy.stored = (Buffer){0};
        buffer_append(&copy.stored, chunks->items[i].stored.data, chunks->items[i].stored.size);
        ARRAY_PUSH(out->items, out->count, copy);
    }
}

static bool take_link(Synth *w, WrittenSegment *merged, const WrittenLink *link, bool smart)
{
    WrittenLink copy = *link;

    copy.chunks = (Chunks){0};
    if (!smart || link->is_full)
        copy_chunks(&link->chunks, &copy.chunks);
    else if (!writer_collapse(w, link, &copy.chunks))
        return false;
    for (size_t i = 0; i < copy.chunks.count; i++)
        copy.rewritten |=
            !text_equal(copy.chunks.items[i].sha256.text, link->chunks.items[i].sha256.text);
    if (merged->link_count > 0) {
        copy.parent = merged->links[merged->link_count - 1].id;
        copy.path = writer_text(w, "manifests/incr-%05zu-%s.json", merged->link_count - 1, copy.id);
    }
    ARRAY_PUSH(merged->links, merged->link_count, copy);
    return true;
}

static void put_segment(Synth *w, const WrittenSegment *segment)
{
    for (size_t i = 0; i < segment->link_count; i++) {
        const Chunks *chunks = &segment->links[i].chunks;
        for (size_t k = 0; k < chunks->count; k++)
            writer_put(w, segment->dir, chunks->items[k].file,
                       buffer_slice(&chunks->items[k].stored));
        writer_put_manifest(w, segment->dir, &segment->links[i]);
    }
}

bool synth_compact(Synth *w, size_t first, size_t count, bool smart)
{
    WrittenSegment merged = {.capped_ns = writer_tick(w), .cap_reason = "compacted"};
    Random random = {(uint64_t)merged.capped_ns};
    uint64_t high = random_next(&random), low = random_next(&random);

    if (first >= w->segment_count || w->options.write_only)
        synth_misuse("there is no copy of segment %zu to compact", first);
    count = count_joined(w, first, count);
    merged.id = writer_text(w, "%016" PRIx64 "%016" PRIx64, high, low);
    merged.dir = writer_text(w, "seg-merged-%s", merged.id);
    for (size_t i = first; i < first + count; i++) {
        /* Only the first segment keeps its full. */
        for (size_t k = i == first ? 0 : 1; k < w->segments[i].link_count; k++) {
            if (!take_link(w, &merged, &w->segments[i].links[k], smart)) {
                writer_segment_free(&merged);
                return false;
            }
        }
    }
    put_segment(w, &merged);
    replace_segments(w, first, count, &merged);
    return true;
}
