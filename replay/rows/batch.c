#include "replay/rows/batch.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/hints.h"
#include "replay/rows/drift.h"
#include "replay/schema/unenforced.h"

/* Part of the log, sorted by table. Tables are independent, since no foreign key acts. */
typedef struct {
    Mapped **tables;
    size_t table_count;
    Change *changes;
} Sorted;

void batch_add(Batch *batch, Mapped *mapped, Change change)
{
    ARRAY_PUSH(batch->log, batch->count, (TableChange){mapped, change});
}

size_t batch_size_bytes(const Batch *batch)
{
    return batch->cells.size_bytes + batch->count * sizeof *batch->log;
}

void batch_clear(Batch *batch)
{
    arena_free(&batch->cells);
    free(batch->log);
    batch->log = NULL;
    batch->count = batch->written = 0;
}

static Sorted sort_by_table(const TableChange *log, size_t count)
{
    Sorted sorted = {.changes = mem_resize(NULL, count, sizeof(Change))};
    size_t next = 0;

    for (size_t i = 0; i < count; i++)
        log[i].mapped->change_count = 0;
    for (size_t i = 0; i < count; i++)
        if (log[i].mapped->change_count++ == 0)
            ARRAY_PUSH(sorted.tables, sorted.table_count, log[i].mapped);
    for (size_t i = 0; i < sorted.table_count; i++) {
        sorted.tables[i]->first_change = next;
        next += sorted.tables[i]->change_count;
        sorted.tables[i]->change_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        Mapped *mapped = log[i].mapped;
        sorted.changes[mapped->first_change + mapped->change_count++] = log[i].change;
    }
    return sorted;
}

static void sorted_free(Sorted *sorted)
{
    free(sorted->tables);
    free(sorted->changes);
}

static void plan_table(const Sorted *sorted, const Mapped *mapped, FoldMode mode, Plan *plan)
{
    fold_table(mapped->table, &mapped->identity, sorted->changes + mapped->first_change,
               mapped->change_count, mode, plan);
}

static bool write_plan(Target *target, const Plan *plan, Fault *fault, Error *err)
{
    return plan->count == 0 || target->ops->write(target, plan->sets, plan->count, fault, err);
}

/* How to fold a table after mode met that fault. */
static FoldMode more_careful(FoldMode mode, const Fault *fault)
{
    return mode == FOLD_NET && fault->kind == FAULT_CONFLICT ? FOLD_REINSERT : FOLD_NONE;
}

/* Tries ever more careful plans. Only a fault in source order is drift. */
static bool write_table(Batch *batch, const Sorted *sorted, Mapped *mapped, FoldMode mode,
                        Error *err)
{
    assert(mapped->table);
    for (;;) {
        Plan plan = {0};
        Fault fault = {0};

        plan_table(sorted, mapped, mode, &plan);
        bool ok = write_plan(batch->target, &plan, &fault, err);
        if (ok && fault.kind != FAULT_NONE && mode == FOLD_NONE) {
            batch->constraint_objected =
                drift_explain(batch->target, mapped, &plan, &fault, err) == DRIFT_IN_CONSTRAINT;
            batch->drifted = mapped;
            batch->may_be_unenforced =
                fault.kind == FAULT_CONSTRAINT &&
                unenforced_named_in(mapped->table, fault.detail,
                                    mapped->table->dialect == DIALECT_POSTGRES, &batch->cells);
            ok = false;
        }
        plan_free(&plan);
        if (!ok || fault.kind == FAULT_NONE) {
            /* A table whose values traded places once will likely do so again. */
            if (mode == FOLD_REINSERT)
                mapped->mode = mode;
            return ok;
        }
        mode = more_careful(mode, &fault);
    }
}

/* One call for all the tables. If the rows do not fit it writes nothing, and names the table. */
static bool write_together(Batch *batch, const Sorted *sorted, const Table **faulty, Fault *fault,
                           Error *err)
{
    Plan plan = {0};

    for (size_t i = 0; i < sorted->table_count; i++)
        plan_table(sorted, sorted->tables[i], sorted->tables[i]->mode, &plan);
    bool ok = write_plan(batch->target, &plan, fault, err);
    if (ok && fault->kind != FAULT_NONE && plan.sets)
        *faulty = plan.sets[fault->set].table;
    plan_free(&plan);
    return ok;
}

static bool write_sorted(Batch *batch, const Sorted *sorted, Error *err)
{
    const Table *faulty = NULL;
    Fault fault = {0};

    if (!batch->in_source_order) {
        if (!write_together(batch, sorted, &faulty, &fault, err))
            return false;
        if (!faulty)
            return true;
    }
    for (size_t i = 0; i < sorted->table_count; i++) {
        Mapped *mapped = sorted->tables[i];
        FoldMode mode = batch->in_source_order ? FOLD_NONE : mapped->mode;

        if (mapped->table == faulty)
            mode = more_careful(mode, &fault);
        if (!write_table(batch, sorted, mapped, mode, err))
            return false;
    }
    return true;
}

static void count_rows(RowCounts *counts, const Sorted *sorted)
{
    for (size_t i = 0; i < sorted->table_count; i++) {
        const Mapped *mapped = sorted->tables[i];
        const Change *first = sorted->changes + mapped->first_change;
        RowCount *count = row_counts_find(counts, mapped->name);
        bool known = true;

        for (const Change *change = first; count && change < first + mapped->change_count;
             change++) {
            /* A lenient change does not say whether it found its row. */
            known = change->op == ROWS_CLEAR || (known && !change->lenient);
            count->rows += (change->op == ROWS_INSERT) - (change->op == ROWS_DELETE);
            if (change->op == ROWS_CLEAR)
                count->rows = 0;
        }
        if (count && !known)
            count->rows = COUNT_UNKNOWN;
    }
}

bool batch_write(Batch *batch, size_t end, Error *err)
{
    if (end <= batch->written)
        return true;

    Sorted sorted = sort_by_table(batch->log + batch->written, end - batch->written);
    bool ok = write_sorted(batch, &sorted, err);

    if (ok)
        count_rows(batch->counts, &sorted);

    batch->written = end;
    sorted_free(&sorted);
    return ok;
}

void batch_truncate(Batch *batch, size_t end)
{
    batch->count = end;
    if (batch->written > end)
        batch->written = end;
}

/* Halves what does not fit, and widens again after what does, so few misses cost few calls. */
static bool write_found(Target *target, const RowSet *set, Error *err)
{
    size_t span = set->count;

    for (size_t done = 0; done < set->count;) {
        RowSet part = *set;
        Fault fault = {0};

        part.changes += done;
        part.count = span < set->count - done ? span : set->count - done;
        if (!target->ops->write(target, &part, 1, &fault, err))
            return false;
        if (fault.kind != FAULT_NONE && fault.kind != FAULT_MISSING)
            return FAIL(err, ERROR_DIVERGED, HINT_DRIFT, "filling a new column of %s fails: %s",
                        set->table->name, fault.detail);
        bool settled = fault.kind == FAULT_NONE || part.count == 1;
        done += settled ? part.count : 0;
        span = settled ? part.count * 2 : part.count / 2;
    }
    return true;
}

bool batch_write_where_found(Batch *batch, Error *err)
{
    if (batch->written == batch->count)
        return true;

    Sorted sorted = sort_by_table(batch->log + batch->written, batch->count - batch->written);
    Plan plan = {0};
    bool ok = true;

    for (size_t i = 0; i < sorted.table_count; i++)
        plan_table(&sorted, sorted.tables[i], FOLD_NET, &plan);
    for (size_t i = 0; ok && i < plan.count; i++)
        ok = write_found(batch->target, &plan.sets[i], err);
    batch->written = batch->count;
    plan_free(&plan);
    sorted_free(&sorted);
    return ok;
}
