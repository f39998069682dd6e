#include "replay/rows/batch.h"

#include <stdlib.h>

#include "base/mem.h"

static const char drift_hint[] =
    "find what differs with tailrace audit, then repair the row or add --reseed --yes";

/* Part of the log, sorted by table. Tables are independent, since no foreign key acts. */
typedef struct {
    Mapped **tables;
    size_t table_count;
    Change *changes;
} Sorted;

void batch_add(Batch *batch, Mapped *mapped, Change change)
{
    ARRAY_PUSH(batch->log, batch->count, (Logged){mapped, change});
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

static Sorted sort_by_table(const Logged *log, size_t count)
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

static void plan_table(const Sorted *sorted, const Mapped *mapped, FoldMode mode, Plan *plan)
{
    fold_table(mapped->table, &mapped->identity, sorted->changes + mapped->first_change,
               mapped->change_count, mode, plan);
}

/* Whether the set that conflicted did so on the primary key. Only drift explains that. */
static bool key_is_taken(Target *target, const Mapped *mapped, const Plan *plan, size_t failed,
                         bool *taken, Error *err)
{
    const RowSet *set = &plan->sets[failed];
    const RowChange *change = set->changes;
    ColumnList key = mapped->identity.primary;
    Fault fault = {0};

    if (!key.count || !change->after || !row_has_key(change->after, key) ||
        (set->op == ROWS_UPDATE && !row_changes(change->before, change->after, key)))
        return true;
    return (failed == 0 || target->ops->write(target, plan->sets, failed, &fault, err)) &&
           target->ops->read(target, mapped->table, key, change->after, 1, row_note_found, taken,
                             err);
}

static bool report_drift(Batch *batch, const Mapped *mapped, const Plan *plan, const Fault *fault,
                         Error *err)
{
    const RowSet *set = &plan->sets[fault->set];
    const char *op = set->op == ROWS_INSERT   ? "an insert into"
                     : set->op == ROWS_UPDATE ? "an update of"
                                              : "a delete from";
    const Identity *identity = &mapped->identity;
    bool taken = false;
    Buffer key = {0};

    if (fault->kind == FAULT_CONFLICT &&
        !key_is_taken(batch->target, mapped, plan, fault->set, &taken, err))
        return false;
    if (taken || set->op == ROWS_INSERT)
        row_describe(mapped->table, set->changes->after,
                     identity->primary.count ? identity->primary : identity->stored, &key);
    else if (set->count)
        row_describe(mapped->table, set->changes->before, set->match, &key);

    if (fault->kind == FAULT_MISSING || fault->kind == FAULT_SURPLUS || taken) {
        error_set(err, ERROR_DIVERGED, drift_hint, "drift: %s %s finds %s with %s", op,
                  mapped->name,
                  taken                          ? "a row already there"
                  : fault->kind == FAULT_MISSING ? "no row"
                                                 : "several rows",
                  buffer_text(&key));
    } else {
        error_set(err, ERROR_DIVERGED, drift_hint, "drift: %s %s (%s) breaks a constraint: %s", op,
                  mapped->name, buffer_text(&key), fault->detail);
        batch->blocked = mapped;
    }
    buffer_free(&key);
    return false;
}

/* Tries ever more careful plans. Only a fault in source order is drift. */
static bool write_table(Batch *batch, const Sorted *sorted, Mapped *mapped, FoldMode mode,
                        Error *err)
{
    Target *target = batch->target;

    for (;;) {
        Plan plan = {0};
        Fault fault = {0};

        plan_table(sorted, mapped, mode, &plan);
        bool ok = plan.count == 0 || target->ops->write(target, plan.sets, plan.count, &fault, err);
        if (ok && fault.kind != FAULT_NONE && mode == FOLD_NONE)
            ok = report_drift(batch, mapped, &plan, &fault, err);
        plan_free(&plan);
        if (!ok || fault.kind == FAULT_NONE) {
            /* A table whose values traded places once will likely do so again. */
            if (mode == FOLD_LIFTED)
                mapped->mode = mode;
            return ok;
        }
        mode = mode == FOLD_NET && fault.kind == FAULT_CONFLICT ? FOLD_LIFTED : FOLD_NONE;
    }
}

static bool write_sorted(Batch *batch, const Sorted *sorted, Error *err)
{
    Target *target = batch->target;
    const Table *faulty = NULL;
    Plan plan = {0};
    Fault fault = {0};

    if (!batch->in_source_order) {
        for (size_t i = 0; i < sorted->table_count; i++)
            plan_table(sorted, sorted->tables[i], sorted->tables[i]->mode, &plan);
        bool ok = plan.count == 0 || target->ops->write(target, plan.sets, plan.count, &fault, err);
        if (ok && fault.kind != FAULT_NONE && plan.sets)
            faulty = plan.sets[fault.set].table;
        plan_free(&plan);
        if (!faulty)
            return ok;
    }
    for (size_t i = 0; i < sorted->table_count; i++) {
        Mapped *mapped = sorted->tables[i];
        FoldMode mode = batch->in_source_order ? FOLD_NONE : mapped->mode;

        if (mapped->table == faulty)
            mode = mode == FOLD_NET && fault.kind == FAULT_CONFLICT ? FOLD_LIFTED : FOLD_NONE;
        if (!write_table(batch, sorted, mapped, mode, err))
            return false;
    }
    return true;
}

bool batch_write(Batch *batch, size_t end, Error *err)
{
    if (end <= batch->written)
        return true;

    Sorted sorted = sort_by_table(batch->log + batch->written, end - batch->written);
    bool ok = write_sorted(batch, &sorted, err);

    batch->written = end;
    free(sorted.tables);
    free(sorted.changes);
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
            return FAIL(err, ERROR_DIVERGED, drift_hint, "filling a new column of %s fails: %s",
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
    free(sorted.tables);
    free(sorted.changes);
    return ok;
}
