#include "replay/rows/fold.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/map.h"
#include "base/mem.h"

/* What has become of one key, or in a table with no key of one row value. */
typedef struct {
    const Cell *key;
    const Cell *after;
    uint32_t inserts, deletes; /* with no key: how many copies come and go */
    enum { WAS_THERE, WAS_ABSENT, WAS_EITHER } was;
    enum { NOW_GONE, NOW_UPDATED, NOW_NEW } now;
} Entry;

/* A list of columns that rows of this table have. */
typedef struct {
    ColumnList columns;
    uint32_t number;
} Shape;

/* One row of a set that is not formed yet. */
typedef struct {
    uint64_t group; /* the op's turn, then the shape */
    uint64_t rank;  /* orders by the key, as far as 64 bits can */
    RowChange change;
    const Shape *shape; /* of what it sets, or NULL */
} Item;

/* A run of changes that all find their rows by the same columns. */
typedef struct {
    const Table *table;
    const Identity *identity;
    FoldMode mode;
    Plan *plan;
    const ColumnList *key; /* &identity->stored when rows are matched whole */
    Entry *entries;
    size_t entry_count;
    uint32_t *slots; /* an entry's place plus one */
    size_t slot_count;
    Item *items;
    size_t item_count;
    Map shapes;
    uint16_t *places; /* room to work out a shape */
} Fold;

/* Rows leave before others arrive, so that a unique value is free when it is taken. */
static const RowOp turns[] = {ROWS_ABSENT, ROWS_DELETE, ROWS_DISCARD, ROWS_UPDATE, ROWS_INSERT};

static bool is_keyed(const Fold *fold)
{
    return fold->key != &fold->identity->stored;
}

static bool lists(ColumnList columns, uint16_t place)
{
    for (size_t i = 0; i < columns.count; i++)
        if (columns.places[i] == place)
            return true;
    return false;
}

/* The list of columns that row has, less those of except if that leaves any. */
static const Shape *shape_of(Fold *fold, const Cell *row, ColumnList except)
{
    ColumnList stored = fold->identity->stored;
    size_t count = 0;

    for (size_t i = 0; i < stored.count; i++)
        if (row[stored.places[i]].state != CELL_ABSENT && !lists(except, stored.places[i]))
            fold->places[count++] = stored.places[i];
    for (size_t i = 0; count == i && i < except.count; i++)
        fold->places[count++] = except.places[i];

    Slice name = {(const char *)fold->places, count * sizeof *fold->places};
    Shape *shape = map_get(&fold->shapes, name);
    if (!shape) {
        Arena *arena = &fold->plan->arena;
        shape = arena_alloc(arena, 1, sizeof *shape);
        *shape = (Shape){{arena_copy(arena, fold->places, count, sizeof(uint16_t)), count},
                         (uint32_t)fold->shapes.count};
        map_put(&fold->shapes, name, shape);
    }
    return shape;
}

static ColumnList columns_of(Fold *fold, const Cell *row)
{
    return shape_of(fold, row, (ColumnList){0})->columns;
}

static const Cell *merged(Fold *fold, const Cell *earlier, const Cell *later)
{
    if (row_has(later, fold->identity->stored))
        return later;

    size_t count = fold->table->column_count;
    Cell *row = arena_copy(&fold->plan->arena, later, count, sizeof *row);
    for (size_t i = 0; i < count; i++)
        if (row[i].state == CELL_ABSENT)
            row[i] = earlier[i];
    return row;
}

static uint32_t *find_slot(const Fold *fold, const Cell *row)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < fold->key->count; i++)
        hash = digest_quick(cell_slice(row[fold->key->places[i]]), hash);
    for (;; hash++) {
        uint32_t *slot = &fold->slots[hash & (fold->slot_count - 1)];
        if (!*slot || rows_agree(fold->entries[*slot - 1].key, row, *fold->key))
            return slot;
    }
}

static Entry *find_entry(const Fold *fold, const Cell *row)
{
    uint32_t slot = fold->entries ? *find_slot(fold, row) : 0;

    return slot ? &fold->entries[slot - 1] : NULL;
}

/* A new entry stands as was says. The pointer lasts until the next call. */
static Entry *entry_for(Fold *fold, const Cell *row, int was)
{
    if (!fold->entries || fold->entry_count * 2 >= fold->slot_count) {
        free(fold->slots);
        fold->slot_count = fold->slot_count ? fold->slot_count * 4 : 16;
        fold->slots = mem_alloc(fold->slot_count, sizeof *fold->slots);
        fold->entries = mem_resize(fold->entries, fold->slot_count / 2, sizeof *fold->entries);
        for (size_t i = 0; i < fold->entry_count; i++)
            *find_slot(fold, fold->entries[i].key) = (uint32_t)i + 1;
    }
    uint32_t *slot = find_slot(fold, row);
    if (!*slot) {
        fold->entries[fold->entry_count++] =
            (Entry){.key = row,
                    .after = row,
                    .was = was,
                    .now = was == WAS_ABSENT ? NOW_GONE : NOW_UPDATED};
        *slot = (uint32_t)fold->entry_count;
    }
    return &fold->entries[*slot - 1];
}

/* Each fold_ function says whether it took the change. One that it leaves goes to the target on
 * its own, which then applies or refuses it. */

static bool fold_insert(Fold *fold, const Cell *row, bool lenient)
{
    Entry *entry = entry_for(fold, row, lenient ? WAS_EITHER : WAS_ABSENT);

    if (entry->now != NOW_GONE && !lenient)
        return false;
    entry->now = NOW_NEW;
    entry->after = row;
    return true;
}

static bool fold_delete(Fold *fold, const Cell *before, bool lenient)
{
    Entry *entry = entry_for(fold, before, lenient ? WAS_EITHER : WAS_THERE);

    if (entry->now == NOW_GONE && !lenient)
        return false;
    entry->now = NOW_GONE;
    return true;
}

/* A row that is known whole moves as a delete and an insert. */
static bool fold_move(Fold *fold, const Change *change)
{
    const Entry *from = find_entry(fold, change->before);
    const Cell *row = merged(fold, from ? from->after : change->before, change->after);

    if ((from && from->now == NOW_GONE) || !row_has(row, fold->identity->stored) ||
        !row_has_key(row, *fold->key))
        return false;
    const Entry *to = find_entry(fold, row);
    if (to && to->now != NOW_GONE && !change->lenient)
        return false;
    return fold_delete(fold, change->before, change->lenient) &&
           fold_insert(fold, row, change->lenient);
}

static bool fold_update(Fold *fold, const Change *change)
{
    if (row_changes(change->before, change->after, *fold->key))
        return fold_move(fold, change);

    Entry *entry = entry_for(fold, change->before, change->lenient ? WAS_EITHER : WAS_THERE);
    if (entry->now == NOW_GONE)
        return false;
    entry->after = merged(fold, entry->after, change->after);
    return true;
}

/* Equal rows cannot be told apart, so only their number matters. */
static bool fold_keyless(Fold *fold, const Change *change)
{
    if (change->before) {
        Entry *entry = entry_for(fold, change->before, WAS_THERE);
        if (entry->inserts)
            entry->inserts--;
        else
            entry->deletes++;
    }
    if (change->after) {
        const Cell *row =
            change->before ? merged(fold, change->before, change->after) : change->after;
        entry_for(fold, row, WAS_THERE)->inserts++;
    }
    return true;
}

static uint64_t rank_of(const Fold *fold, const Cell *row)
{
    if (!is_keyed(fold))
        return 0;

    uint16_t place = fold->key->places[0];
    uint64_t rank = 0;
    if (fold->table->columns[place].type.kind == TYPE_INTEGER)
        return (uint64_t)strtoll(row[place].data, NULL, 10) ^ UINT64_C(1) << 63;
    for (size_t i = 0; i < sizeof rank; i++)
        rank = rank << 8 | (i < row[place].size ? (unsigned char)row[place].data[i] : 0);
    return rank;
}

static void add_item(Fold *fold, RowOp op, const Entry *entry)
{
    const Shape *shape = NULL;
    uint64_t turn = 0;

    while (turns[turn] != op)
        turn++;
    if (op == ROWS_INSERT || op == ROWS_UPDATE)
        shape = shape_of(fold, entry->after, op == ROWS_UPDATE ? *fold->key : (ColumnList){0});
    ARRAY_PUSH(fold->items, fold->item_count,
               (Item){turn << 32 | (shape ? shape->number : 0),
                      rank_of(fold, entry->key),
                      {entry->key, entry->after},
                      shape});
}

static void add_keyed_items(Fold *fold, const Entry *entry)
{
    bool replaces = fold->mode == FOLD_LIFTED || entry->was == WAS_EITHER;

    if (entry->now == NOW_UPDATED && !(replaces && row_has(entry->after, fold->identity->stored))) {
        add_item(fold, ROWS_UPDATE, entry);
        return;
    }
    if (entry->was != WAS_ABSENT)
        add_item(fold, entry->was == WAS_THERE ? ROWS_DELETE : ROWS_DISCARD, entry);
    else if (entry->now == NOW_GONE)
        add_item(fold, ROWS_ABSENT, entry);
    if (entry->now != NOW_GONE)
        add_item(fold, ROWS_INSERT, entry);
}

static int compare_items(const void *left, const void *right)
{
    const Item *a = left, *b = right;

    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void add_sets(Fold *fold)
{
    RowChange *changes = arena_alloc(&fold->plan->arena, fold->item_count, sizeof *changes);

    qsort(fold->items, fold->item_count, sizeof *fold->items, compare_items);
    for (size_t first = 0, end = 0; first < fold->item_count; first = end) {
        uint64_t group = fold->items[first].group;
        for (; end < fold->item_count && fold->items[end].group == group; end++)
            changes[end] = fold->items[end].change;

        RowSet set = {fold->table, turns[group >> 32], .by_key = is_keyed(fold),
                      .changes = changes + first, .count = end - first};
        if (set.op != ROWS_INSERT)
            set.match = *fold->key;
        if (fold->items[first].shape)
            set.set = fold->items[first].shape->columns;
        ARRAY_PUSH(fold->plan->sets, fold->plan->count, set);
    }
}

static void end_run(Fold *fold)
{
    for (size_t i = 0; i < fold->entry_count; i++) {
        const Entry *entry = &fold->entries[i];
        if (is_keyed(fold))
            add_keyed_items(fold, entry);
        for (uint32_t copy = 0; copy < entry->deletes + entry->inserts; copy++)
            add_item(fold, copy < entry->deletes ? ROWS_DELETE : ROWS_INSERT, entry);
    }
    free(fold->entries);
    free(fold->slots);
    fold->entries = NULL;
    fold->slots = NULL;
    fold->entry_count = fold->slot_count = 0;
    if (fold->item_count)
        add_sets(fold);
    free(fold->items);
    fold->items = NULL;
    fold->item_count = 0;
}

static void add_alone(Fold *fold, const Change *change)
{
    const ColumnList *key = change->before ? identity_key(fold->identity, change->before) : NULL;
    RowChange rows = {change->before, change->after};
    RowSet set = {fold->table, change->op, .by_key = key, .count = change->op != ROWS_CLEAR,
                  .changes = arena_copy(&fold->plan->arena, &rows, 1, sizeof rows)};

    if (change->before)
        set.match = key ? *key : columns_of(fold, change->before);
    if (change->after)
        set.set = columns_of(fold, change->after);
    if (change->op == ROWS_UPDATE && set.set.count == 0) {
        rows.after = change->before;
        set.changes = arena_copy(&fold->plan->arena, &rows, 1, sizeof rows);
        set.set = set.match;
    }
    ARRAY_PUSH(fold->plan->sets, fold->plan->count, set);
}

/* The columns to fold change by, or NULL if it cannot be folded. */
static const ColumnList *key_for(const Fold *fold, const Change *change)
{
    const Identity *identity = fold->identity;

    if (change->op == ROWS_CLEAR || (fold->mode == FOLD_NONE && !change->lenient))
        return NULL;
    if (change->op == ROWS_INSERT && !change->lenient && is_keyed(fold) &&
        row_has_key(change->after, *fold->key))
        return fold->key;

    const Cell *row = change->before ? change->before : change->after;
    const ColumnList *key = identity_key(identity, row);
    /* Where whole rows are matched, a unique key that may be NULL would only break up the run. */
    bool whole = change->op == ROWS_INSERT || row_has(row, identity->stored);
    if (whole && (!key || (key != &identity->primary && !is_keyed(fold) && fold->entry_count)))
        return &identity->stored;
    return key;
}

static bool fold_change(Fold *fold, const Change *change)
{
    const ColumnList *key = key_for(fold, change);

    if (!key)
        return false;
    if (key != fold->key || fold->mode == FOLD_NONE)
        end_run(fold);
    fold->key = key;
    if (!is_keyed(fold))
        return fold_keyless(fold, change);
    if (!change->before)
        return fold_insert(fold, change->after, change->lenient);
    if (!change->after)
        return fold_delete(fold, change->before, change->lenient);
    return fold_update(fold, change);
}

void fold_table(const Table *table, const Identity *identity, const Change *changes, size_t count,
                FoldMode mode, Plan *plan)
{
    Fold fold = {table,
                 identity,
                 mode,
                 plan,
                 .key = &identity->stored,
                 .places = mem_alloc(table->column_count, sizeof(uint16_t))};

    for (size_t i = 0; i < count; i++) {
        if (!fold_change(&fold, &changes[i])) {
            end_run(&fold);
            add_alone(&fold, &changes[i]);
        }
    }
    end_run(&fold);
    map_free(&fold.shapes);
    free(fold.places);
}

void plan_free(Plan *plan)
{
    free(plan->sets);
    arena_free(&plan->arena);
    *plan = (Plan){0};
}
