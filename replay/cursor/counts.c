#include "replay/cursor/counts.h"

/* The place of table, or where it would go. */
static size_t place_of(const RowCounts *counts, const char *table, bool *found)
{
    size_t low = 0, high = counts->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strcmp(counts->items[middle].table, table) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *found = low < counts->count && strcmp(counts->items[low].table, table) == 0;
    return low;
}

RowCount *row_counts_find(const RowCounts *counts, const char *table)
{
    bool found = false;
    size_t place = counts ? place_of(counts, table, &found) : 0;

    return found && counts->items[place].rows >= 0 ? &counts->items[place] : NULL;
}

void row_counts_set(RowCounts *counts, const char *table, int64_t rows, Arena *arena)
{
    bool found;
    size_t place = place_of(counts, table, &found);

    if (!found) {
        if (counts->count == counts->capacity) {
            const RowCount *old = counts->items;

            counts->capacity = 2 * counts->capacity + 8;
            counts->items = arena_alloc(arena, counts->capacity, sizeof *old);
            if (old)
                memcpy(counts->items, old, counts->count * sizeof *old);
        }
        memmove(counts->items + place + 1, counts->items + place,
                (counts->count++ - place) * sizeof *counts->items);
        counts->items[place] = (RowCount){.table = arena_strdup(arena, table),
                                          .at_savepoint = COUNT_UNKNOWN,
                                          .committed = COUNT_UNKNOWN};
    }
    counts->items[place].rows = rows;
}

void row_counts_commit(RowCounts *counts)
{
    for (size_t i = 0; counts && i < counts->count; i++)
        counts->items[i].committed = counts->items[i].rows;
}

void row_counts_rollback(RowCounts *counts)
{
    for (size_t i = 0; counts && i < counts->count; i++)
        counts->items[i].rows = counts->items[i].committed;
}

void row_counts_savepoint(RowCounts *counts)
{
    for (size_t i = 0; counts && i < counts->count; i++)
        counts->items[i].at_savepoint = counts->items[i].rows;
}

void row_counts_rollback_to_savepoint(RowCounts *counts)
{
    for (size_t i = 0; counts && i < counts->count; i++)
        counts->items[i].rows = counts->items[i].at_savepoint;
}
