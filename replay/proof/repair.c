/* The comparison's findings are set aside first, and then written in three rounds: deletes, updates
 * and inserts. In that order a unique value is free by the time a right row takes it. */
#include "replay/proof/repair.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/rows/plan.h"
#include "replay/rows/spool.h"

/* With no key, a database may scan the table for each row that it deletes. */
enum { MOST_KEYLESS_DELETES = 1000 };

typedef enum { ROUND_DELETE, ROUND_UPDATE, ROUND_INSERT, ROUND_COUNT } Round;

typedef struct {
    Target *target;
    const Table *table;
    Identity identity;
    size_t batch_bytes;
    Spool *spool; /* a part for each round; an update is the held row, then the right one */
    Buffer packed;
    bool cannot_find; /* the target could not single out a wrong row */

    /* The batch that is being gathered. */
    Round round;
    Plan plan;
    Planner planner;
    Arena cells;
} Repair;

static bool set_aside(void *context, const Cell *held, const Cell *right, Error *err)
{
    Repair *r = context;
    Round round = ROUND_UPDATE;

    if (!held || !right)
        round = held ? ROUND_DELETE : ROUND_INSERT;
    buffer_truncate(&r->packed, 0);
    if (held)
        row_pack(held, r->identity.stored, &r->packed);
    if (right)
        row_pack(right, r->identity.stored, &r->packed);
    return spool_add(r->spool, round, buffer_slice(&r->packed), err);
}

static const ColumnList *key_of(const Repair *r)
{
    return r->identity.primary.count ? &r->identity.primary : NULL;
}

static bool write_set(Repair *r, const RowSet *set, Fault *fault, Error *err)
{
    *fault = (Fault){0};
    return r->target->ops->write(r->target, set, 1, fault, err);
}

static bool refuse_rows(const Fault *fault, Error *err)
{
    return FAIL(err, ERROR_DIVERGED,
                "drop the index or constraint that objects; the source's table does not have it",
                "the right rows break a constraint of the target: %s", fault->detail);
}

static bool write_deletes(Repair *r, RowSet set, Error *err)
{
    Fault fault;

    if (!write_set(r, &set, &fault, err)) {
        /* SQLite holds any value in any column, even one that we could not send it again. */
        r->cannot_find = err->kind == ERROR_REFUSED;
        return false;
    }
    /* Where the target does not enforce the key, it may not tell the rows apart. */
    if (fault.kind != FAULT_NONE && set.by_key) {
        set.by_key = false;
        set.match = r->identity.stored;
        if (!write_set(r, &set, &fault, err))
            return false;
    }
    r->cannot_find = fault.kind != FAULT_NONE;
    return !r->cannot_find ||
           FAIL(err, ERROR_DIVERGED, NULL, "a row that was just read cannot be found again");
}

/* Rows whose unique values trade places cannot be updated one by one. They are deleted now, and
 * inserted in the last round. */
static bool write_updates(Repair *r, const RowSet *set, Error *err)
{
    Fault fault;

    if (!write_set(r, set, &fault, err))
        return false;
    if (fault.kind == FAULT_NONE)
        return true;
    if (fault.kind == FAULT_CONSTRAINT)
        return refuse_rows(&fault, err);

    RowSet deletes = *set;
    deletes.op = ROWS_DELETE;
    deletes.set = (ColumnList){0};
    if (!write_deletes(r, deletes, err))
        return false;

    Cell *row = arena_alloc(&r->cells, r->table->column_count, sizeof *row);
    for (const RowChange *change = set->changes; change < set->changes + set->count; change++) {
        for (size_t i = 0; i < r->table->column_count; i++)
            row[i] = change->after[i].state == CELL_ABSENT ? change->before[i] : change->after[i];
        if (!set_aside(r, NULL, row, err))
            return false;
    }
    return true;
}

static void forget_batch(Repair *r)
{
    planner_end_sets(&r->planner, key_of(r));
    planner_free(&r->planner);
    plan_free(&r->plan);
    arena_free(&r->cells);
    r->planner = planner_of(&r->plan, r->table, &r->identity);
}

static bool write_batch(Repair *r, Error *err)
{
    bool ok = true;
    Fault fault;

    planner_end_sets(&r->planner, key_of(r));
    for (const RowSet *set = r->plan.sets; ok && set < r->plan.sets + r->plan.count; set++) {
        if (set->op == ROWS_DELETE)
            ok = write_deletes(r, *set, err);
        else if (set->op == ROWS_UPDATE)
            ok = write_updates(r, set, err);
        else
            ok = write_set(r, set, &fault, err) &&
                 (fault.kind == FAULT_NONE || refuse_rows(&fault, err));
    }
    forget_batch(r);
    return ok;
}

static bool add_to_batch(void *context, Slice record, Error *err)
{
    static const RowOp ops[] = {ROWS_DELETE, ROWS_UPDATE, ROWS_INSERT};
    Repair *r = context;
    size_t count = r->table->column_count;
    Cell *before = arena_alloc(&r->cells, count, sizeof *before), *after = before;
    Slice rest = row_unpack(arena_slice(&r->cells, record), r->identity.stored, before);
    const ColumnList *key = key_of(r);

    if (r->round == ROUND_UPDATE) {
        after = arena_alloc(&r->cells, count, sizeof *after);
        row_unpack(rest, r->identity.stored, after);
        for (size_t i = 0; i < count; i++)
            if (cell_equal(before[i], after[i]))
                after[i] = (Cell){0};
    }
    if (key && !row_has_key(before, *key)) {
        /* A held row has NULL in its key, or a right one leaves its key to the column's default. */
        planner_add_alone(&r->planner, ops[r->round],
                          (RowChange){r->round == ROUND_INSERT ? NULL : before,
                                      r->round == ROUND_DELETE ? NULL : after});
    } else {
        planner_add(&r->planner, key, ops[r->round], (RowChange){before, after});
    }
    return r->cells.size_bytes < r->batch_bytes || write_batch(r, err);
}

static bool write_round(Repair *r, Round round, Error *err)
{
    r->round = round;
    return spool_take(r->spool, round, add_to_batch, r, err) && write_batch(r, err);
}

static bool clear_table(Repair *r, Error *err)
{
    Fault fault;

    return write_set(r, &(RowSet){.table = r->table, .op = ROWS_CLEAR}, &fault, err) &&
           (fault.kind == FAULT_NONE || refuse_rows(&fault, err));
}

static bool insert_now(void *context, const Cell *held, const Cell *right, Error *err)
{
    Repair *r = context;

    assert(!held);
    buffer_truncate(&r->packed, 0);
    row_pack(right, r->identity.stored, &r->packed);
    return add_to_batch(r, buffer_slice(&r->packed), err);
}

static bool load_table(Repair *r, const RowSource *right, CompareOptions options, Difference *out,
                       Error *err)
{
    r->round = ROUND_INSERT;
    options.visit = insert_now;
    return compare_with_empty(r->table, right, &options, out, err) && write_batch(r, err);
}

static bool write_differences(Repair *r, const RowSource *right, const CompareOptions *options,
                              const Difference *found, Error *err)
{
    Difference loaded;
    Error later;

    if (found->extra == found->held_rows)
        return clear_table(r, err) && write_round(r, ROUND_INSERT, err);
    if (!key_of(r) && found->extra > MOST_KEYLESS_DELETES && found->extra > found->held_rows / 2)
        return clear_table(r, err) && load_table(r, right, *options, &loaded, err);
    if (write_round(r, ROUND_DELETE, err) && write_round(r, ROUND_UPDATE, err))
        return write_round(r, ROUND_INSERT, err);
    /* If the failure ended the transaction, the table cannot be emptied, and the failure stands. */
    return r->cannot_find && clear_table(r, &later) && load_table(r, right, *options, &loaded, err);
}

bool repair_table(Target *target, const Table *table, const RowSource *right,
                  const CompareOptions *options, Difference *out, Error *err)
{
    size_t share_bytes = proof_share_bytes(options->memory_bytes);
    const RowSource held = source_of_target(target, table);
    Arena arena = {0};
    Repair r = {.target = target,
                .table = table,
                .identity = identity_of(table, &arena),
                .batch_bytes = share_bytes,
                .spool = spool_new(ROUND_COUNT, share_bytes)};
    CompareOptions comparing = *options;
    bool has_rows = false;

    assert(!options->visit);
    *out = (Difference){0};
    r.planner = planner_of(&r.plan, table, &r.identity);
    comparing.visit = set_aside;
    comparing.visit_context = &r;
    bool ok =
        target->ops->read(target, table, (ColumnList){0}, NULL, 1, row_note_found, &has_rows, err);
    if (ok && has_rows)
        ok = compare_rows(&held, right, &comparing, out, err) &&
             (difference_rows(out) == 0 || write_differences(&r, right, &comparing, out, err));
    else if (ok)
        ok = load_table(&r, right, comparing, out, err);

    forget_batch(&r);
    planner_free(&r.planner);
    spool_free(r.spool);
    buffer_free(&r.packed);
    arena_free(&arena);
    return ok || WRAP(err, "repairing %s", table->name);
}
