#include "replay/proof/comparer.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/task.h"
#include "replay/names.h"
#include "replay/preflight.h"

enum { LOOK_EVERY_MS = 10 };

struct Comparer {
    ReplayParts parts; /* its target and its cache are the comparer's own */
    Names uncounted;
    size_t memory_bytes;
    Task task;
    _Atomic bool cancelled, ended;
    ComparerReport report;
    Arena arena;

    pthread_mutex_t lock; /* guards progress */
    struct {
        char what[128];
        uint64_t done, total;
    } progress;
};

static bool count_row(void *count, const Cell *row, Error *err)
{
    (void)row, (void)err;
    ++*(uint64_t *)count;
    return true;
}

bool comparer_count_agrees(Target *target, const Table *table, const RowSource *right, bool *out,
                           Error *err)
{
    Table no_columns = *table;
    uint64_t count = 0;

    no_columns.column_count = 0;
    if (!target_read_all(target, &no_columns, count_row, &count, err))
        return false;
    *out = count == right->row_count;
    return true;
}

static void note_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    Comparer *c = context;

    pthread_mutex_lock(&c->lock);
    snprintf(c->progress.what, sizeof c->progress.what, "%s", what);
    c->progress.done = done;
    c->progress.total = total;
    pthread_mutex_unlock(&c->lock);
}

static bool compare_table(Comparer *c, const Expected *expected, const Table *table,
                          TableResult *result, Error *err)
{
    const RowSource held = source_of_target(c->parts.target, table);
    const RowSource right = expected_rows(expected, table);
    const CompareOptions options = {.memory_bytes = c->memory_bytes,
                                    .cancelled = &c->cancelled,
                                    .progress = note_progress,
                                    .progress_context = c};
    bool equal = false;

    if (!expected->scratch && names_contain(c->uncounted, result->table)
            ? !comparer_count_agrees(c->parts.target, table, &right, &equal, err)
            : !compare_sums(&held, &right, &options, &equal, err))
        return false;
    if (!equal)
        result->outcome = TABLE_DIFFERS;
    else if (expected_unproven(expected, result->table))
        result->outcome = TABLE_EQUAL_AS_INFERRED;
    return true;
}

static bool compare_tables(Comparer *c, Error *err)
{
    ComparerReport *report = &c->report;
    const Cursor *cursor = &report->cursor;
    Names due = cursor->proof.due;
    Anchor anchor = cursor_anchor(cursor);
    const Schema *schema = cursor_schema(cursor, &c->arena, err);
    /* The follower's own chain lasts only until its next tick. */
    const Chain *chain = schema ? chain_cache_load(c->parts.cache, &anchor, err) : NULL;
    Expected expected = {0};
    const ExpectedOptions options = {.parts = &c->parts,
                                     .chain = chain,
                                     .cursor = cursor,
                                     .tables = due,
                                     .memory_bytes = c->memory_bytes,
                                     .observer = {.context = c, .progress = note_progress},
                                     .needs_passed_full = true};
    bool ok =
        chain && preflight_trust(chain, cursor, err) && expected_open(&options, &expected, err);

    report->tables = arena_alloc(&c->arena, due.count, sizeof *report->tables);
    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const char *name = names_of_table(&schema->tables[i], &c->arena);

        if (!names_contain(due, name))
            continue;

        TableResult *result = &report->tables[report->table_count++];
        result->table = name;
        if (compare_table(c, &expected, &schema->tables[i], result, err))
            continue;
        result->outcome = TABLE_FAILED;
        result->failure = arena_copy(&c->arena, err, 1, sizeof *err);
        /* A fault of the full's spoils only this table; the database's ends the snapshot. */
        ok = error_exit_code(err->kind) == error_exit_code(ERROR_DAMAGED);
    }
    expected_close(&expected);
    return ok;
}

static bool run(void *context, Error *err)
{
    Comparer *c = context;
    bool ok = compare_tables(c, err);

    /* An open snapshot keeps the database from cleaning up, so it does not wait for the follower.
     */
    c->parts.target->ops->disconnect(c->parts.target);
    chain_cache_drop(c->parts.cache);
    c->ended = true;
    return ok;
}

Comparer *comparer_start(const ReplayParts *parts, Names uncounted, size_t memory_bytes, Error *err)
{
    Comparer *c = mem_alloc(1, sizeof *c);
    Target *target = parts->target->ops->open_another(parts->target);

    c->parts = *parts;
    c->parts.target = target;
    c->parts.cache = chain_cache_new(parts->store, parts->keyring);
    c->uncounted = names_with_all((Names){0}, uncounted, &c->arena);
    c->memory_bytes = memory_bytes;
    pthread_mutex_init(&c->lock, NULL);
    if (!target)
        error_set(err, ERROR_FAILED, NULL, "%s takes no second connection", parts->target->name);
    if (!target || !target->ops->connect(target, err) ||
        !target->ops->begin(target, TX_SNAPSHOT, err) ||
        !cursor_read(target, true, &c->arena, &c->report.cursor, err)) {
        comparer_free(c);
        return NULL;
    }
    task_start(&c->task, true, run, c);
    return c;
}

bool comparer_has_ended(const Comparer *c)
{
    return c->ended;
}

bool comparer_wait(Comparer *c, const ReplayObserver *observer, ComparerReport *out, Error *err)
{
    while (observer->progress && !c->ended) {
        pthread_mutex_lock(&c->lock);
        if (*c->progress.what)
            observer->progress(observer->context, c->progress.what, c->progress.done,
                               c->progress.total);
        c->progress.what[0] = '\0';
        pthread_mutex_unlock(&c->lock);
        poll(NULL, 0, LOOK_EVERY_MS);
    }

    bool ok = task_wait(&c->task, err);
    *out = c->report;
    return ok;
}

void comparer_free(Comparer *c)
{
    Error ignored;

    if (!c)
        return;
    c->cancelled = true;
    task_wait(&c->task, &ignored);
    target_close(c->parts.target);
    chain_cache_free(c->parts.cache);
    pthread_mutex_destroy(&c->lock);
    arena_free(&c->arena);
    free(c);
}
