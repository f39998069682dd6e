#include "replay/query/overlay.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/rows/identity.h"

/* One row through its life. Each of its two states is a single allocation, or NULL where the row
 * does not exist. */
typedef struct Row {
    Cell *at_mark, *now;
    bool changed; /* after the mark, and it has not been handed on yet; see at_mark only then */
    struct Row *next_with_key, *next_from_full, *next;
} Row;

/* In a table with a primary key, each list has at most one row. */
typedef struct {
    Row *present;   /* those that have this key now */
    Row *from_full; /* those that had it in the full, and still wait to be found there */
} Slot;

struct Overlay {
    const Table *table;
    ColumnList stored, key;
    bool keyless; /* then key is every stored column */
    const Map *only;
    bool marked;
    Map slots;
    Row *first, **end;
    size_t cell_bytes;
    Buffer encoded;
    Cell *merged; /* room for two rows */
    Arena arena;
};

Overlay *overlay_new(const Table *table, const Map *only)
{
    Overlay *o = mem_alloc(1, sizeof *o);
    Identity identity = identity_of(table, &o->arena);

    o->table = table;
    o->only = only;
    o->stored = identity.stored;
    o->keyless = identity.primary.count == 0;
    o->key = o->keyless ? identity.stored : identity.primary;
    o->end = &o->first;
    o->merged = arena_alloc(&o->arena, 2 * table->column_count + 1, sizeof *o->merged);
    return o;
}

void overlay_free(Overlay *o)
{
    if (!o)
        return;
    for (Row *row = o->first; row; row = row->next) {
        free(row->at_mark);
        free(row->now);
    }
    map_free(&o->slots);
    buffer_free(&o->encoded);
    arena_free(&o->arena);
    free(o);
}

size_t overlay_size_bytes(const Overlay *o)
{
    /* While the map grows, it has its old slots and twice as many new ones. */
    const size_t slot_bytes = 3 * (sizeof(Slice) + sizeof(void *));

    return o->cell_bytes + o->arena.size_bytes + o->slots.keys.size_bytes +
           o->slots.capacity * slot_bytes;
}

/* The cells of row, and for its absent ones those of base, which may be NULL. */
static const Cell *merge(Cell *room, const Table *table, const Cell *row, const Cell *base)
{
    for (size_t i = 0; i < table->column_count; i++)
        room[i] = row[i].state == CELL_ABSENT && base ? base[i] : row[i];
    return room;
}

/* Replaces *state with a copy of row, which may be NULL and may point into it. */
static void set_state(Overlay *o, Cell **state, const Cell *row)
{
    size_t count = o->table->column_count, size_bytes = count * sizeof *row;
    Cell *copy = NULL;

    if (row) {
        for (size_t i = 0; i < count; i++)
            size_bytes += row[i].size + 1;
        copy = mem_resize(NULL, size_bytes + 1, 1);
        char *text = (char *)(copy + count);
        for (size_t i = 0; i < count; text += row[i++].size + 1) {
            copy[i] = (Cell){text, row[i].size, row[i].state};
            if (row[i].size)
                memcpy(text, row[i].data, row[i].size);
            text[row[i].size] = '\0';
        }
    }
    o->cell_bytes += malloc_usable_size(copy) - malloc_usable_size(*state);
    free(*state);
    *state = copy;
}

static Slice encode_key(Overlay *o, const Cell *row)
{
    buffer_truncate(&o->encoded, 0);
    row_pack(row, o->key, &o->encoded);
    return buffer_slice(&o->encoded);
}

static Slot *slot_of(Overlay *o, const Cell *row, bool *is_new)
{
    Slice key = encode_key(o, row);
    Slot *slot = map_get(&o->slots, key);

    *is_new = !slot;
    if (!slot) {
        slot = arena_alloc(&o->arena, 1, sizeof *slot);
        map_put(&o->slots, key, slot);
    }
    return slot;
}

static Row *add_row(Overlay *o)
{
    Row *row = arena_alloc(&o->arena, 1, sizeof *row);

    *o->end = row;
    o->end = &row->next;
    return row;
}

/* The row that before names, taken off its key. NULL if it is known not to exist. */
static Row *take_row(Overlay *o, const Cell *before)
{
    bool is_new;
    Slot *slot = slot_of(o, before, &is_new);
    Row *row = slot->present;

    if (row) {
        slot->present = row->next_with_key;
    } else if (is_new || o->keyless) {
        row = add_row(o);
        set_state(o, &row->now, before);
        row->next_from_full = slot->from_full;
        slot->from_full = row;
    }
    return row;
}

bool overlay_apply(Overlay *o, RowChange change)
{
    const Cell *before = change.before;
    const Cell *after = change.after ? merge(o->merged, o->table, change.after, before) : NULL;

    if (before && !row_has(before, o->key))
        return false;
    /* A row that comes to a wanted key is as good as inserted, and one that leaves it as deleted. A
     * keyless change holds its whole row, and so needs none of the earlier ones. */
    if (o->only && !o->marked) {
        if (before && (o->keyless || !map_get(o->only, encode_key(o, before))))
            before = NULL;
        if (after && (o->keyless || !map_get(o->only, encode_key(o, after))))
            after = NULL;
    }
    if (!before && (!after || !row_has(after, o->stored)))
        return !after;

    Row *row = before ? take_row(o, before) : add_row(o);
    if (!row)
        return false;
    if (after)
        after = merge(o->merged, o->table, change.after, row->now ? row->now : change.before);
    if (o->marked && !row->changed) {
        row->changed = true;
        row->at_mark = row->now;
        row->now = NULL;
    }
    set_state(o, &row->now, after);
    if (!after)
        return true;

    bool is_new;
    Slot *slot = slot_of(o, row->now, &is_new);
    row->next_with_key = slot->present;
    slot->present = row;
    return o->keyless || !row->next_with_key;
}

void overlay_mark(Overlay *o)
{
    o->marked = true;
}

bool overlay_needs_full(const Overlay *o)
{
    /* A row never loses a cell, so its older state lacks whatever the newer does. */
    for (const Row *row = o->first; row; row = row->next)
        if (row->at_mark && !row_has(row->at_mark, o->stored))
            return true;
    return false;
}

FullRow overlay_see_full_row(Overlay *o, const Cell *cells, RowChange *out)
{
    Slot *slot = map_get(&o->slots, encode_key(o, cells));
    Row *row = slot ? slot->from_full : NULL;

    if (!row)
        return slot && !o->keyless ? FULL_ROW_CONFLICT : FULL_ROW_UNTOUCHED;
    slot->from_full = row->next_from_full;
    *out = (RowChange){0};
    if (row->changed && row->at_mark)
        out->before = merge(o->merged, o->table, row->at_mark, cells);
    if (row->changed && row->now)
        out->after = merge(o->merged + o->table->column_count, o->table, row->now, cells);
    row->changed = false;
    return FULL_ROW_TAKEN;
}

const Cell *overlay_missing_row(const Overlay *o)
{
    size_t next = 0;

    for (const Slot *slot; (slot = map_next(&o->slots, &next));)
        for (const Row *row = slot->from_full; row; row = row->next_from_full)
            if (row->changed)
                return row->at_mark;
    return NULL;
}

bool overlay_visit(const Overlay *o, ChangeVisitor visit, void *context, Error *err)
{
    for (const Row *row = o->first; row; row = row->next)
        if ((row->at_mark || row->now) && row->changed &&
            !visit(context, (RowChange){row->at_mark, row->now}, err))
            return false;
    return true;
}
