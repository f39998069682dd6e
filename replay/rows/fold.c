#include "replay/rows/fold.h"

#include <stdlib.h>

#include "base/mem.h"

/* What the changes require of a key's row in the target, before the first of them. */
typedef enum { WAS_THERE, WAS_ABSENT, WAS_EITHER } Precondition;

/* What has become of one key, or in a table with no key of one row value. */
typedef struct {
    const Cell *key;
    const Cell *after;
    uint32_t inserts, deletes; /* with no key: how many copies come and go */
    Precondition was;
    enum { NOW_GONE, NOW_UPDATED, NOW_NEW } now;
} Entry;

/* A run of changes that all find their rows by the same columns. */
typedef struct {
    const Table *table;
    const Identity *identity;
    FoldMode mode;
    Planner planner;
    const ColumnList *key; /* &identity->stored when rows are matched whole */
    Entry *entries;
    size_t entry_count;
    uint32_t *slots; /* a hash table: an entry's place plus one, or 0 */
    size_t slot_count;
} Fold;

static bool is_keyed(const Fold *fold)
{
    return fold->key != &fold->identity->stored;
}

/* later, with what it leaves out taken from earlier. */
static const Cell *merged(Fold *fold, const Cell *earlier, const Cell *later)
{
    if (row_has(later, fold->identity->stored))
        return later;

    size_t count = fold->table->column_count;
    Cell *row = arena_copy(&fold->planner.plan->arena, later, count, sizeof *row);
    for (size_t i = 0; i < count; i++)
        if (row[i].state == CELL_ABSENT)
            row[i] = earlier[i];
    return row;
}

static uint32_t *find_slot(const Fold *fold, const Cell *row)
{
    for (uint64_t hash = row_hash(row, *fold->key);; hash++) {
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

static void grow_slots(Fold *fold)
{
    free(fold->slots);
    fold->slot_count = fold->slot_count ? fold->slot_count * 4 : 16;
    fold->slots = mem_alloc(fold->slot_count, sizeof *fold->slots);
    fold->entries = mem_resize(fold->entries, fold->slot_count / 2, sizeof *fold->entries);
    for (size_t i = 0; i < fold->entry_count; i++)
        *find_slot(fold, fold->entries[i].key) = (uint32_t)i + 1;
}

/* A new entry stands as was says. The pointer lasts until the next call. */
static Entry *entry_for(Fold *fold, const Cell *row, Precondition was)
{
    if (!fold->entries || fold->entry_count * 2 >= fold->slot_count)
        grow_slots(fold);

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

static const ColumnList *key_or_null(const Fold *fold)
{
    return is_keyed(fold) ? fold->key : NULL;
}

static void plan_row(Fold *fold, RowOp op, const Entry *entry)
{
    planner_add(&fold->planner, key_or_null(fold), op, (RowChange){entry->key, entry->after});
}

static void plan_keyed(Fold *fold, const Entry *entry)
{
    bool replaces = fold->mode == FOLD_REINSERT || entry->was == WAS_EITHER;

    if (entry->now == NOW_UPDATED && !(replaces && row_has(entry->after, fold->identity->stored))) {
        plan_row(fold, ROWS_UPDATE, entry);
        return;
    }
    if (entry->was != WAS_ABSENT)
        plan_row(fold, entry->was == WAS_THERE ? ROWS_DELETE : ROWS_DISCARD, entry);
    else if (entry->now == NOW_GONE)
        plan_row(fold, ROWS_ABSENT, entry);
    if (entry->now != NOW_GONE)
        plan_row(fold, ROWS_INSERT, entry);
}

static void plan_keyless(Fold *fold, const Entry *entry)
{
    for (uint32_t i = 0; i < entry->deletes; i++)
        plan_row(fold, ROWS_DELETE, entry);
    for (uint32_t i = 0; i < entry->inserts; i++)
        plan_row(fold, ROWS_INSERT, entry);
}

/* Plans the net changes so far, and starts afresh. */
static void end_run(Fold *fold)
{
    for (size_t i = 0; i < fold->entry_count; i++)
        (is_keyed(fold) ? plan_keyed : plan_keyless)(fold, &fold->entries[i]);
    free(fold->entries);
    free(fold->slots);
    fold->entries = NULL;
    fold->slots = NULL;
    fold->entry_count = fold->slot_count = 0;
    planner_end_sets(&fold->planner, key_or_null(fold));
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
    Fold fold = {.table = table,
                 .identity = identity,
                 .mode = mode,
                 .planner = planner_of(plan, table, identity),
                 .key = &identity->stored};

    for (const Change *change = changes; change < changes + count; change++) {
        if (fold_change(&fold, change))
            continue;
        end_run(&fold);
        planner_add_alone(&fold.planner, change->op, (RowChange){change->before, change->after});
    }
    end_run(&fold);
    planner_free(&fold.planner);
}
