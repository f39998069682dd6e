#include "replay/rows/plan.h"

#include <stdlib.h>

#include "base/mem.h"

/* A list of columns that rows of this table have. */
typedef struct {
    ColumnList columns;
    uint32_t number;
} Shape;

struct Unsorted {
    uint64_t group; /* the op's turn in the high half, the shape's number in the low */
    uint64_t rank;  /* orders by the key, as far as 64 bits can */
    RowChange change;
    const Shape *shape; /* of what it sets, or NULL */
};

/* Rows leave before others arrive, so that a unique value is free when it is taken. */
static const RowOp turns[] = {ROWS_ABSENT, ROWS_DELETE, ROWS_DISCARD, ROWS_UPDATE, ROWS_INSERT};

void plan_free(Plan *plan)
{
    free(plan->sets);
    arena_free(&plan->arena);
    *plan = (Plan){0};
}

Planner planner_of(Plan *plan, const Table *table, const Identity *identity)
{
    return (Planner){.plan = plan,
                     .table = table,
                     .identity = identity,
                     .places = mem_alloc(table->column_count, sizeof(uint16_t))};
}

void planner_free(Planner *planner)
{
    map_free(&planner->shapes);
    free(planner->places);
}

static const Shape *shape_for(Planner *p, ColumnList columns)
{
    Slice name = {(const char *)columns.places, columns.count * sizeof *columns.places};
    Shape *shape = map_get(&p->shapes, name);
    Arena *arena = &p->plan->arena;

    if (shape)
        return shape;
    columns.places = arena_copy(arena, columns.places, columns.count, sizeof *columns.places);
    shape = arena_alloc(arena, 1, sizeof *shape);
    *shape = (Shape){columns, (uint32_t)p->shapes.count};
    map_put(&p->shapes, name, shape);
    return shape;
}

/* The columns that row has, less those of except if that leaves any. */
static const Shape *shape_of(Planner *p, const Cell *row, ColumnList except)
{
    ColumnList stored = p->identity->stored;
    size_t count = 0;

    for (size_t i = 0; i < stored.count; i++)
        if (row[stored.places[i]].state != CELL_ABSENT &&
            column_list_find(except, stored.places[i]) < 0)
            p->places[count++] = stored.places[i];
    return shape_for(p, count || !except.count ? (ColumnList){p->places, count} : except);
}

static ColumnList columns_of(Planner *p, const Cell *row)
{
    return shape_of(p, row, (ColumnList){0})->columns;
}

static uint64_t rank_of(const Table *table, uint16_t place, const Cell *row)
{
    uint64_t rank = 0;

    /* Flipping the sign bit puts negative numbers first. */
    if (table->columns[place].type.kind == TYPE_INTEGER)
        return (uint64_t)strtoll(row[place].data, NULL, 10) ^ UINT64_C(1) << 63;
    for (size_t i = 0; i < sizeof rank; i++)
        rank = rank << 8 | (i < row[place].size ? (unsigned char)row[place].data[i] : 0);
    return rank;
}

void planner_add(Planner *p, const ColumnList *key, RowOp op, RowChange change)
{
    Unsorted row = {.change = change};
    uint64_t turn = 0;

    while (turns[turn] != op)
        turn++;
    if (op == ROWS_INSERT || op == ROWS_UPDATE)
        row.shape = shape_of(p, change.after, op == ROWS_UPDATE && key ? *key : (ColumnList){0});
    row.group = turn << 32 | (row.shape ? row.shape->number : 0);
    if (key)
        row.rank = rank_of(p->table, key->places[0], change.before);
    ARRAY_PUSH(p->rows, p->row_count, row);
}

static int compare_rows(const void *left, const void *right)
{
    const Unsorted *a = left, *b = right;

    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

void planner_end_sets(Planner *p, const ColumnList *key)
{
    if (p->row_count == 0)
        return;

    RowChange *changes = arena_alloc(&p->plan->arena, p->row_count, sizeof *changes);
    qsort(p->rows, p->row_count, sizeof *p->rows, compare_rows);
    for (size_t first = 0, end = 0; first < p->row_count; first = end) {
        const Unsorted *row = &p->rows[first];
        for (; end < p->row_count && p->rows[end].group == row->group; end++)
            changes[end] = p->rows[end].change;

        RowSet set = {.table = p->table,
                      .op = turns[row->group >> 32],
                      .by_key = key != NULL,
                      .changes = changes + first,
                      .count = end - first};
        if (set.op != ROWS_INSERT)
            set.match = key ? *key : p->identity->stored;
        if (row->shape)
            set.set = row->shape->columns;
        ARRAY_PUSH(p->plan->sets, p->plan->count, set);
    }
    free(p->rows);
    p->rows = NULL;
    p->row_count = 0;
}

void planner_add_alone(Planner *p, RowOp op, RowChange change)
{
    const ColumnList *key = change.before ? identity_key(p->identity, change.before) : NULL;
    RowSet set = {.table = p->table, .op = op, .by_key = key != NULL, .count = op != ROWS_CLEAR};

    if (change.before)
        set.match = key ? *key : columns_of(p, change.before);
    if (change.after)
        set.set = columns_of(p, change.after);
    /* An update that sets nothing must still find its row. */
    if (op == ROWS_UPDATE && set.set.count == 0) {
        change.after = change.before;
        set.set = set.match;
    }
    set.changes = arena_copy(&p->plan->arena, &change, 1, sizeof change);
    ARRAY_PUSH(p->plan->sets, p->plan->count, set);
}
