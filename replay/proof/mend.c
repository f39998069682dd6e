#include "replay/proof/mend.h"

#include <inttypes.h>

#include "base/log.h"
#include "replay/budget.h"
#include "replay/proof/rebuild.h"
#include "replay/rows/batch.h"

typedef struct {
    ColumnList columns;
    RowSum sum;
    Buffer scratch;
} Tally;

typedef struct {
    Mapped *mapped;
    Batch batch;
    size_t limit_bytes;
} Copy;

static bool tally_row(void *context, const Cell *row, Error *err)
{
    Tally *tally = context;

    (void)err;
    row_sum_add(&tally->sum, row, tally->columns, &tally->scratch);
    return true;
}

static bool write_copied(Copy *copy, Error *err)
{
    bool ok = batch_write(&copy->batch, copy->batch.count, err);

    batch_clear(&copy->batch);
    return ok;
}

static bool copy_row(void *context, const Cell *row, Error *err)
{
    Copy *copy = context;
    const Cell *kept = row_copy(copy->mapped->table, row, &copy->batch.cells);

    batch_add(&copy->batch, copy->mapped, (Change){.op = ROWS_INSERT, .after = kept});
    return batch_size_bytes(&copy->batch) <= copy->limit_bytes || write_copied(copy, err);
}

static bool sum_rows(Target *target, const Mapped *mapped, RowSum *out, Error *err)
{
    Tally tally = {.columns = mapped->identity.stored};
    bool ok = target_read_all(target, mapped->table, tally_row, &tally, err);

    *out = tally.sum;
    buffer_free(&tally.scratch);
    return ok;
}

static bool mend_table(Target *target, Target *scratch, Mapped *mapped, size_t memory_bytes,
                       Error *err)
{
    Copy copy = {
        .mapped = mapped, .batch.target = target, .limit_bytes = budget_batch_bytes(memory_bytes)};
    RowSum have, want;

    if (!sum_rows(target, mapped, &have, err) || !sum_rows(scratch, mapped, &want, err))
        return false;
    if (row_sums_equal(&have, &want))
        return true;
    log_warn("table %s differs from the chain (%" PRIu64 " rows for %" PRIu64
             "), and is rewritten from it",
             mapped->name, have.rows, want.rows);
    batch_add(&copy.batch, mapped, (Change){.op = ROWS_CLEAR});
    bool ok =
        target_read_all(scratch, mapped->table, copy_row, &copy, err) && write_copied(&copy, err);
    batch_clear(&copy.batch);
    return ok;
}

bool mend_tables(const ReplayParts *standby, Cursor *cursor, const Schema *schema, Names names,
                 size_t memory_bytes, Error *err)
{
    if (names.count == 0)
        return true;

    Tables tables = tables_of(schema, cursor, NULL);
    ReplayParts parts = *standby;
    parts.target = target_open_scratch(err);

    bool ok = parts.target && replay_rebuild(&parts, cursor, &(TableFilter){.include = names},
                                             memory_bytes, NULL, err);
    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        Mapped *mapped;
        ok = !names_contain(names, table->name) ||
             (tables_find(&tables, table->schema, table->name, &mapped, err) &&
              mend_table(standby->target, parts.target, mapped, memory_bytes, err));
    }
    tables_free(&tables);
    target_close(parts.target);
    return ok || WRAP(err, "checking the tables that sluice may have run ahead in");
}
