/* Smart compaction of one link: the records for each primary key become their net effect, and are
 * held back until a key move, a full memory or the link's last commit sends them out. */
#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/state.h"

#define RECORD_OVERHEAD_BYTES 64

/* The members of a record's line, as JSON. */
typedef struct {
    Slice kind, schema, table, before, after, position;
} RecordParts;

/* What is held back for one key. */
typedef struct {
    Slice key;
    const SynthTable *table;
    RecordParts *records;
    size_t count;
    bool settled; /* the last of records may not merge with a later one */
    size_t seen;  /* how many records went into them; 0 once it is released */
    size_t size_bytes;
} Held;

typedef struct {
    Synth *w;
    TableSet schema;
    Arena arena;
    Map by_key;
    Held **order; /* oldest first */
    size_t count;
    size_t size_bytes;
    Slice commit; /* the latest, while nothing has followed it */
    Buffer out, scratch;
} Collapser;

static bool has_kind(const RecordParts *parts, const char *kind)
{
    return parts->kind.size > 2 &&
           slice_is((Slice){parts->kind.data + 1, parts->kind.size - 2}, kind);
}

static RecordParts record_split(Slice line)
{
    RecordParts parts = {0};
    Slice name, value;

    while (wire_next_member(&line, &name, &value)) {
        if (slice_is(name, "\"_t\""))
            parts.kind = value;
        else if (slice_is(name, "\"schema\""))
            parts.schema = value;
        else if (slice_is(name, "\"table\""))
            parts.table = value;
        else if (slice_is(name, "\"before\""))
            parts.before = value;
        else if (slice_is(name, "\"after\"") || slice_is(name, "\"row\""))
            parts.after = value;
        else if (slice_is(name, "\"position\""))
            parts.position = value;
    }
    return parts;
}

static void append_part(const char *opening, Slice value, Buffer *out)
{
    if (value.size == 0)
        return;
    buffer_puts(out, opening);
    buffer_append(out, value.data, value.size);
}

static void record_join(const RecordParts *parts, Buffer *out)
{
    append_part("{\"_t\":", parts->kind, out);
    append_part(",\"schema\":", parts->schema, out);
    append_part(",\"table\":", parts->table, out);
    append_part(",\"before\":", parts->before, out);
    append_part(has_kind(parts, "insert") ? ",\"row\":" : ",\"after\":", parts->after, out);
    append_part(",\"position\":", parts->position, out);
    buffer_puts(out, "}\n");
}

/* Lasts until the next call. */
static Slice quoted(Collapser *c, const char *name)
{
    buffer_truncate(&c->scratch, 0);
    wire_string(name, &c->scratch);
    return buffer_slice(&c->scratch);
}

static Slice keep(Collapser *c, Buffer *text)
{
    return slice_of(arena_take(&c->arena, text));
}

static const SynthTable *table_of(Collapser *c, const RecordParts *parts)
{
    for (size_t i = 0; i < c->schema.count; i++) {
        const SynthTable *table = c->schema.tables[i];
        if (slice_equal(quoted(c, table->name), parts->table) &&
            (c->w->engine->database || slice_equal(quoted(c, table->schema), parts->schema)))
            return table;
    }
    return NULL;
}

/* Empty if the image lacks a column of the primary key. */
static Slice key_of(Collapser *c, const SynthTable *table, Slice image)
{
    SynthNames columns = synth_table_primary_key(table)->columns;
    Buffer key = {0};

    buffer_printf(&key, "%p", (const void *)table);
    for (size_t i = 0; i < columns.count; i++) {
        Slice value = wire_find(image, quoted(c, columns.items[i]));
        append_part(",", value, &key);
        if (value.size == 0) {
            buffer_truncate(&key, 0);
            break;
        }
    }
    return keep(c, &key);
}

static void append_members(Slice image, Slice unless_in, Buffer *out)
{
    Slice name, value;

    while (wire_next_member(&image, &name, &value)) {
        if (wire_find(unless_in, name).size == 0) {
            append_part(out->size ? "," : "{", name, out);
            append_part(":", value, out);
        }
    }
}

/* The later image, with the earlier one's values for the columns that it lacks. */
static Slice overlay(Collapser *c, Slice earlier, Slice later)
{
    Buffer merged = {0};

    append_members(later, slice_of(""), &merged);
    append_members(earlier, later, &merged);
    buffer_putc(&merged, '}');
    return keep(c, &merged);
}

static void merge(Collapser *c, Held *held, const RecordParts *next)
{
    RecordParts *net = held->count > 0 && !held->settled ? &held->records[held->count - 1] : NULL;

    held->settled = false;
    if (!net || has_kind(next, "insert") || (has_kind(next, "update") && has_kind(net, "delete"))) {
        ARRAY_PUSH(held->records, held->count, *next);
    } else if (has_kind(next, "update")) {
        net->after = overlay(c, net->after, next->after);
    } else if (has_kind(net, "insert")) {
        held->count--;
        held->settled = true;
    } else if (has_kind(net, "update")) {
        *net = *next;
    }
}

static void forget(Collapser *c, Held *held)
{
    if (held->seen == 0)
        return;
    map_put(&c->by_key, held->key, NULL);
    c->size_bytes -= held->size_bytes;
    free(held->records);
    *held = (Held){0};
}

/* Accepts NULL. */
static void release(Collapser *c, Held *held)
{
    if (!held)
        return;
    for (size_t i = 0; i < held->count; i++)
        record_join(&held->records[i], &c->out);
    forget(c, held);
}

/* Keys that were changed once go first, the oldest first; then the largest. */
static void make_room(Collapser *c, size_t size_bytes)
{
    size_t limit = c->w->options.smart_bytes;

    if (c->size_bytes + size_bytes <= limit)
        return;
    for (size_t i = 0; i < c->count && c->size_bytes + size_bytes > limit / 2; i++)
        if (c->order[i]->seen == 1)
            release(c, c->order[i]);
    while (c->size_bytes > 0 && c->size_bytes + size_bytes > limit / 2) {
        Held *largest = NULL;
        for (size_t i = 0; i < c->count; i++)
            if (!largest || c->order[i]->size_bytes > largest->size_bytes)
                largest = c->order[i];
        release(c, largest);
    }
}

static void hold(Collapser *c, const SynthTable *table, Slice key, const RecordParts *parts)
{
    size_t size_bytes = RECORD_OVERHEAD_BYTES + parts->before.size + parts->after.size;

    make_room(c, size_bytes);
    Held *held = map_get(&c->by_key, key);
    if (!held) {
        held = arena_alloc(&c->arena, 1, sizeof *held);
        *held = (Held){.key = key, .table = table};
        map_put(&c->by_key, key, held);
        ARRAY_PUSH(c->order, c->count, held);
    }
    merge(c, held, parts);
    held->seen++;
    held->size_bytes += size_bytes;
    c->size_bytes += size_bytes;
}

/* A commit waits for the next line, so that the link's last can follow all that is held back. */
static void pass_on(Collapser *c, const RecordParts *parts, Slice line)
{
    append_part("", c->commit, &c->out);
    c->commit = (Slice){0};
    if (has_kind(parts, "tx_commit"))
        c->commit = line;
    else
        append_part("", line, &c->out);
}

static bool take_change(Collapser *c, const SynthTable *table, const RecordParts *parts, Slice line)
{
    Slice key = key_of(c, table, has_kind(parts, "delete") ? parts->before : parts->after);
    Slice old_key = has_kind(parts, "update") ? key_of(c, table, parts->before) : key;

    if (key.size == 0)
        return false;
    if (old_key.size == 0 || slice_equal(old_key, key)) {
        hold(c, table, key, parts);
    } else {
        release(c, map_get(&c->by_key, old_key));
        release(c, map_get(&c->by_key, key));
        pass_on(c, parts, line);
    }
    return true;
}

static bool take_line(Collapser *c, Slice line)
{
    RecordParts parts = record_split(line);
    const SynthTable *table = parts.table.size ? table_of(c, &parts) : NULL;

    if (table && has_kind(&parts, "truncate")) {
        for (size_t i = 0; i < c->count; i++)
            if (c->order[i]->table == table)
                forget(c, c->order[i]);
    } else if (table && synth_table_primary_key(table)) {
        return take_change(c, table, &parts, line);
    }
    pass_on(c, &parts, line);
    return true;
}

/* The chunks keep their number and names: the first takes all that fits. */
static void refill(Synth *w, Slice lines, const Chunks *old, Chunks *out)
{
    Chunker chunker = {.codec = w->options.codec, .header = CHANGES_HEADER};

    chunker_add(&chunker, lines);
    while (chunker.done.count < old->count)
        chunker_cut(&chunker);
    chunker_drain(&chunker, out);
    for (size_t i = 0; i < old->count; i++)
        out->items[i].file = old->items[i].file;
}

bool writer_collapse(Synth *w, const WrittenLink *link, Chunks *out)
{
    Collapser c = {.w = w, .schema = link->schema};
    Buffer lines = {0};
    bool ok = true;

    for (size_t i = 0; i < link->chunks.count; i++)
        chunk_lines(w->options.codec, &link->chunks.items[i], &lines);
    for (size_t at = 0, size; ok && at < lines.size; at += size) {
        size = strcspn(lines.data + at, "\n") + 1;
        ok = take_line(&c, (Slice){lines.data + at, size});
    }
    for (size_t i = 0; i < c.count; i++)
        release(&c, c.order[i]);
    append_part("", c.commit, &c.out);
    if (ok)
        refill(w, buffer_slice(&c.out), &link->chunks, out);
    free(c.order);
    map_free(&c.by_key);
    arena_free(&c.arena);
    buffer_free(&c.scratch);
    buffer_free(&c.out);
    buffer_free(&lines);
    return ok;
}
