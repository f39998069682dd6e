#include "replay/proof/audit_table.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/rows/identity.h"

enum { ROWS_BETWEEN_REPORTS = 4096, BUCKETS = 4096 };

typedef struct {
    Target *expected;
    const Table *table;
    ColumnList stored;
    ColumnList key; /* all that is stored, if there is no primary key */
    bool keyed;
    const ReplayObserver *observer;
    Arena *arena;
    TableAudit *result;
    uint64_t rows_seen;

    /* For each side, one sum for each bucket of keys. Only rows whose sums differ are looked up. */
    RowSum *wanted, *held, *summing;
    Buffer encoded;

    const Cell *actual_row;
    bool found, differs;
} Comparison;

static void count_row(Comparison *c)
{
    if (++c->rows_seen % ROWS_BETWEEN_REPORTS == 0 && c->observer->progress)
        c->observer->progress(c->observer->context, c->table->name, c->rows_seen, c->result->rows);
}

static bool read_all(Comparison *c, Target *target, RowVisitor visit, Error *err)
{
    c->rows_seen = 0;
    return target_read_all(target, c->table, visit, c, err);
}

static size_t bucket_of(const Comparison *c, const Cell *row)
{
    return row_hash(row, c->key) % BUCKETS;
}

static bool is_in_doubt(const Comparison *c, const Cell *row)
{
    size_t bucket = bucket_of(c, row);

    return !row_sums_equal(&c->wanted[bucket], &c->held[bucket]);
}

static bool add_to_sum(void *context, const Cell *row, Error *err)
{
    Comparison *c = context;

    (void)err;
    row_sum_add(&c->summing[bucket_of(c, row)], row, c->stored, &c->encoded);
    count_row(c);
    return true;
}

static bool sum_rows(Comparison *c, Target *target, RowSum *sums, Error *err)
{
    c->summing = sums;
    return read_all(c, target, add_to_sum, err);
}

static void add_example(Comparison *c, const Cell *row)
{
    TableAudit *result = c->result;
    Buffer text = {0};

    if (!c->keyed || result->example_count == AUDIT_MOST_EXAMPLES)
        return;
    row_describe(c->table, row, c->key, &text);
    result->examples[result->example_count++] = arena_strdup(c->arena, buffer_text(&text));
    buffer_free(&text);
}

static bool compare_with_actual(void *context, const Cell *expected, Error *err)
{
    Comparison *c = context;

    (void)err;
    c->found = true;
    for (size_t i = 0; i < c->stored.count; i++) {
        size_t place = c->stored.places[i];

        c->differs |= expected[place].state != CELL_ABSENT &&
                      !cell_equal(expected[place], c->actual_row[place]);
    }
    return true;
}

/* Takes the row's counterpart out of the expected table, so that what stays there is missing. */
static bool strike_out(void *context, const Cell *row, Error *err)
{
    Comparison *c = context;
    Target *expected = c->expected;
    const RowSet deletion = {.table = c->table,
                             .op = ROWS_DELETE,
                             .match = c->key,
                             .by_key = c->keyed,
                             .changes = &(RowChange){.before = row},
                             .count = 1};
    Fault fault = {0};

    count_row(c);
    if (!is_in_doubt(c, row))
        return true;
    c->actual_row = row;
    c->found = !c->keyed;
    c->differs = false;
    if (c->keyed && row_has_key(row, c->key) &&
        !expected->ops->read(expected, c->table, c->key, row, 1, compare_with_actual, c, err))
        return false;
    if (c->found && !expected->ops->write(expected, &deletion, 1, &fault, err))
        return false;

    bool extra = !c->found || fault.kind != FAULT_NONE;
    c->result->extra += extra;
    c->result->different += c->differs;
    if (extra || c->differs)
        add_example(c, row);
    return true;
}

static bool count_missing(void *context, const Cell *row, Error *err)
{
    Comparison *c = context;

    (void)err;
    if (!is_in_doubt(c, row))
        return true;
    c->result->missing++;
    add_example(c, row);
    return true;
}

static bool find_differences(Comparison *c, Target *actual, Error *err)
{
    Target *expected = c->expected;
    bool ok = expected->ops->begin(expected, TX_WRITE, err) &&
              read_all(c, actual, strike_out, err) && read_all(c, expected, count_missing, err) &&
              expected->ops->commit(expected, err);

    if (!ok)
        expected->ops->rollback(expected);
    return ok;
}

/* Equal sums settle the usual case in one pass over each side. */
static bool compare(Comparison *c, Target *actual, Error *err)
{
    const Table *table = c->table, *found;

    if (!sum_rows(c, c->expected, c->wanted, err) ||
        !actual->ops->describe(actual, table->schema, table->name, table->dialect, c->arena, &found,
                               err))
        return false;
    c->result->rows = c->rows_seen;
    if (!found) {
        c->result->absent = true;
        c->result->missing = c->result->rows;
        return true;
    }
    if (!sum_rows(c, actual, c->held, err))
        return false;
    return memcmp(c->wanted, c->held, BUCKETS * sizeof(RowSum)) == 0 ||
           find_differences(c, actual, err);
}

bool audit_table(Target *actual, Target *expected, const ReplayObserver *observer, Arena *arena,
                 TableAudit *out, Error *err)
{
    Identity identity = identity_of(out->table, arena);
    Comparison c = {.expected = expected,
                    .table = out->table,
                    .stored = identity.stored,
                    .key = identity.primary.count ? identity.primary : identity.stored,
                    .keyed = identity.primary.count > 0,
                    .observer = observer,
                    .arena = arena,
                    .result = out,
                    .wanted = mem_alloc(BUCKETS, sizeof(RowSum)),
                    .held = mem_alloc(BUCKETS, sizeof(RowSum))};
    bool ok = compare(&c, actual, err);

    free(c.wanted);
    free(c.held);
    buffer_free(&c.encoded);
    return ok;
}
