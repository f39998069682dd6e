#include "replay/target/mysql/computed.h"

#include "replay/target/expr/formula.h"
#include "replay/target/mysql/layout.h"

typedef struct {
    MydbBatch *batch;
    const RowSet *set;
    Arena *arena;
    const Formula **formulas; /* by place */
    bool *missing;            /* by place: a formula reads it, and the set does not hold it */
    bool lacks_any;
    Cell *row;
} Work;

/* An update that touches nothing that a formula reads leaves its column as it is. */
static void add_formula(Work *work, size_t place)
{
    const Table *table = work->set->table;
    const Column *column = &table->columns[place];
    const Formula *formula = layout_column(&mydb_abilities, table, column, work->arena).formula;
    bool touched = work->set->op == ROWS_INSERT;

    for (size_t i = 0; formula && i < work->set->set.count; i++)
        touched |= formula_reads(formula, work->set->set.places[i]);
    if (!formula || !touched)
        return;
    work->formulas[place] = formula;
    for (size_t i = 0; i < table->column_count; i++)
        if (formula_reads(formula, i) && column_list_find(work->set->set, i) < 0)
            work->missing[i] = work->lacks_any = true;
}

static bool keep_missing(void *context, const Cell *row, Error *err)
{
    Work *work = context;

    (void)err;
    for (size_t i = 0; i < work->set->table->column_count; i++) {
        if (!work->missing[i])
            continue;
        work->row[i] = row[i];
        if (row[i].state == CELL_SET)
            work->row[i].data = arena_strndup(work->arena, row[i].data, row[i].size);
    }
    return true;
}

/* A row that is not there is left to the update to report. */
static bool find_missing(Work *work, const RowChange *change, Error *err)
{
    const Table *table = work->set->table;

    for (size_t i = 0; i < table->column_count; i++) {
        if (!work->missing[i])
            continue;
        work->row[i] = (Cell){0};
        if (work->set->op == ROWS_INSERT &&
            !cell_from_default(&table->columns[i], table->dialect, work->arena, &work->row[i], err))
            return false;
    }
    if (work->set->op == ROWS_INSERT)
        return true;
    return mydb_batch_flush(work->batch, err) &&
           mydb_read_rows(work->batch->db, table, work->set->match, change->before,
                          set_matching(work->set), 1, keep_missing, work, err);
}

static bool compute_row(Work *work, RowChange *change, Error *err)
{
    size_t count = work->set->table->column_count;

    work->row = arena_copy(work->arena, change->after, count, sizeof(Cell));
    change->after = work->row;
    if (work->lacks_any && !find_missing(work, change, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (work->formulas[i] &&
            !formula_evaluate(work->formulas[i], work->row, work->arena, &work->row[i], err))
            return false;
    return true;
}

bool mydb_add_computed(MydbBatch *batch, const RowSet *set, Arena *arena, RowSet *out, Error *err)
{
    size_t count = set->table->column_count, written = 0;
    bool has_generated = false;

    *out = *set;
    for (size_t i = 0; i < count; i++)
        has_generated |= *set->table->columns[i].generated != '\0';
    if (!has_generated || set->count == 0 || !set_has_values(set))
        return true;

    Work work = {.batch = batch,
                 .set = set,
                 .arena = arena,
                 .formulas = arena_alloc(arena, count, sizeof(Formula *)),
                 .missing = arena_alloc(arena, count, sizeof(bool))};
    uint16_t *places = arena_alloc(arena, count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        if (*set->table->columns[i].generated)
            add_formula(&work, i);
        if (work.formulas[i] || column_list_find(set->set, i) >= 0)
            places[written++] = (uint16_t)i;
    }
    if (written == set->set.count)
        return true;

    RowChange *changes = arena_copy(arena, set->changes, set->count, sizeof *changes);
    out->set = (ColumnList){places, written};
    out->changes = changes;
    for (size_t i = 0; i < set->count; i++)
        if (!compute_row(&work, &changes[i], err))
            return false;
    return true;
}
