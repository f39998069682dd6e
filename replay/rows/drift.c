#include "replay/rows/drift.h"

#include "replay/hints.h"

/* Whether the set that conflicted did so on the primary key. */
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
    /* The fault undid the sets before it, and one of them may have freed the key. */
    if (failed > 0 && !target->ops->write(target, plan->sets, failed, &fault, err))
        return false;
    return target->ops->read(target, mapped->table, key, change->after, 1, row_note_found, taken,
                             err);
}

static const char *op_in_words(RowOp op)
{
    if (op == ROWS_INSERT)
        return "an insert into";
    return op == ROWS_UPDATE ? "an update of" : "a delete from";
}

/* NULL if the fault is a constraint's. */
static const char *what_was_found(const Fault *fault, bool taken)
{
    if (taken)
        return "a row already there";
    if (fault->kind == FAULT_MISSING)
        return "no row";
    return fault->kind == FAULT_SURPLUS ? "several rows" : NULL;
}

static bool key_may_be_shared(const Table *table)
{
    return table->primary_key && table->primary_key->deferrable;
}

Drift drift_explain(Target *target, const Mapped *mapped, const Plan *plan, const Fault *fault,
                    Error *err)
{
    const RowSet *set = &plan->sets[fault->set];
    const Identity *identity = &mapped->identity;
    bool taken = false;
    Buffer key = {0};

    if (fault->kind == FAULT_CONFLICT &&
        !key_is_taken(target, mapped, plan, fault->set, &taken, err))
        return DRIFT_UNEXPLAINED;
    if (taken || set->op == ROWS_INSERT)
        row_describe(mapped->table, set->changes->after,
                     identity->primary.count ? identity->primary : identity->stored, &key);
    else if (set->count)
        row_describe(mapped->table, set->changes->before, set->match, &key);

    const char *found = what_was_found(fault, taken);
    if (found && fault->kind != FAULT_MISSING && key_may_be_shared(mapped->table))
        error_set(err, ERROR_DIVERGED,
                  HINT_RESEED "; or, if tailrace audit finds drift, repair the row",
                  "%s %s finds %s with %s; its primary key is deferrable, so rows may have shared "
                  "that key in passing, and then no record says which one it means",
                  op_in_words(set->op), mapped->name, found, buffer_text(&key));
    else if (found)
        error_set(err, ERROR_DIVERGED, HINT_DRIFT, "drift: %s %s finds %s with %s",
                  op_in_words(set->op), mapped->name, found, buffer_text(&key));
    else
        error_set(err, ERROR_DIVERGED, HINT_DRIFT, "drift: %s %s (%s) breaks a constraint: %s",
                  op_in_words(set->op), mapped->name, buffer_text(&key), fault->detail);
    buffer_free(&key);
    return found ? DRIFT_IN_ROW : DRIFT_IN_CONSTRAINT;
}
