#include "replay/mend.h"

#include "base/log.h"
#include "replay/rows/batch.h"

/* A sum over the rows, so that their order does not count and their number does. */
typedef struct {
    const Mapped *mapped;
    uint64_t rows, sum;
} Tally;

typedef struct {
    Mapped *mapped;
    Batch batch;
    size_t limit_bytes;
} Copy;

static bool tally_row(void *context, const Cell *row, Error *err)
{
    Tally *tally = context;
    ColumnList stored = tally->mapped->identity.stored;
    uint64_t hash = 0;

    (void)err;
    for (size_t i = 0; i < stored.count; i++)
        hash = digest_quick(cell_slice(row[stored.places[i]]), hash + row[stored.places[i]].state);
    tally->rows++;
    tally->sum += hash;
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

    batch_add(&copy->batch, copy->mapped,
              (Change){NULL, row_copy(copy->mapped->table, row, &copy->batch.cells), ROWS_INSERT});
    return batch_size_bytes(&copy->batch) <= copy->limit_bytes || write_copied(copy, err);
}

static bool read_all(Target *target, const Mapped *mapped, RowVisitor visit, void *context,
                     Error *err)
{
    return target->ops->read(target, mapped->table, (ColumnList){0}, NULL, 0, visit, context, err);
}

static bool mend_table(Job *job, Target *scratch, Mapped *mapped, Error *err)
{
    Target *target = job->parts.target;
    Tally have = {mapped}, want = {mapped};
    Copy copy = {mapped, {target}, job_batch_bytes(job)};

    if (!read_all(target, mapped, tally_row, &have, err) ||
        !read_all(scratch, mapped, tally_row, &want, err))
        return false;
    if (have.rows == want.rows && have.sum == want.sum)
        return true;
    log_warn("table %s differs from the chain (%llu rows for %llu), and is rewritten from it",
             mapped->name, (unsigned long long)have.rows, (unsigned long long)want.rows);
    batch_add(&copy.batch, mapped, (Change){.op = ROWS_CLEAR});
    bool ok = read_all(scratch, mapped, copy_row, &copy, err) && write_copied(&copy, err);
    batch_clear(&copy.batch);
    return ok;
}

bool mend_tables(Job *job, Cursor *cursor, const Schema *schema, Names names, Error *err)
{
    if (names.count == 0)
        return true;

    Tables tables = {schema, NULL, job->parts.target, cursor, &job->arena};
    ReplayParts parts = job->parts;
    parts.target = target_open_scratch(err);

    bool ok = parts.target && replay_rebuild(&parts, cursor, &(TableFilter){names},
                                             job->options->memory_bytes, NULL, err);
    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        Mapped *mapped;
        ok = !names_contain(names, table->name) ||
             (tables_find(&tables, table->schema, table->name, &mapped, err) &&
              mend_table(job, parts.target, mapped, err));
    }
    tables_free(&tables);
    target_close(parts.target);
    return ok || WRAP(err, "checking the tables that sluice may have run ahead in");
}
